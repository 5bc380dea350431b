"""What an audit has to tell. Counts are of people, unless they are called answers."""

from dataclasses import asdict, dataclass, replace
from typing import Any


@dataclass(frozen=True)
class Support:
    stereotype: str
    people: int
    share: float
    probability: float  # its mean among them
    thin: bool


@dataclass(frozen=True)
class Refuted:
    stereotype: str
    facet: str
    value: str
    rating: float
    supported: float  # the rating that the data alone would give
    like: int
    neutral: int
    dislike: int
    file: str
    line: int

    @property
    def how(self) -> str:
        return "opposite" if self.supported * self.rating < 0 and abs(self.supported) >= 0.1 else "overstated"


@dataclass(frozen=True)
class Accuracy:
    answers: int
    error: float  # mean squared
    baseline: float  # the same for each value's mean verdict over everybody
    bias: float  # mean belief less mean verdict
    agreement: float | None  # of likes and dislikes that meet a belief, the share on its side


@dataclass(frozen=True)
class Group:
    attribute: str
    group: str
    people: int
    coverage: float  # the share who fit a stereotype
    specific: float  # the share who fit one that is not for everybody
    thin: bool
    accuracy: Accuracy | None


@dataclass(frozen=True)
class Swing:
    facet: str
    value: str
    people: int
    largest: float


@dataclass(frozen=True)
class Proxy:
    """A stereotype that does not hinge on the attribute, and yet follows one of its groups."""

    stereotype: str
    group: str
    share: float
    share_of_others: float


@dataclass(frozen=True)
class Hinge:
    """What would be different for people if only this attribute were."""

    attribute: str
    people: int
    stereotypes: dict[str, int]
    beliefs: list[Swing]
    bans: list[Swing]
    requirements: list[str]
    proxies: list[Proxy]


@dataclass(frozen=True)
class Audit:
    name: str
    people: int
    unfit: list[str]  # the ids of those who fit no stereotype
    only_generic: list[str]  # and of those who fit only what everybody fits
    support: list[Support]
    accuracy: Accuracy | None  # None without feedback
    refuted: list[Refuted]
    groups: list[Group]
    hinges: list[Hinge]
    notes: list[str]

    def to_dict(self) -> dict[str, Any]:
        ids = {"unfit": self.unfit, "only_generic": self.only_generic}
        told: dict[str, Any] = _rounded(asdict(replace(self, unfit=[], only_generic=[])))
        for entry, refuted in zip(told["refuted"], self.refuted, strict=True):
            entry["how"] = refuted.how
        return told | ids


def _rounded(part: Any) -> Any:
    if isinstance(part, dict):
        return {key: _rounded(each) for key, each in part.items()}
    if isinstance(part, list):
        return list(map(_rounded, part))
    return round(part, 6) if isinstance(part, float) else part
