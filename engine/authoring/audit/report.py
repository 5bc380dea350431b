"""What an audit has to tell. Counts are of people, unless they are called answers."""

from dataclasses import asdict, dataclass, fields, is_dataclass

from ...metrics.comparison import PairedComparison
from ..estimates import RatingEstimate


@dataclass(frozen=True)
class Support:
    stereotype: str
    people: int
    share: float
    probability: float  # its mean among them
    thin: bool


@dataclass(frozen=True)
class RefutedRating(RatingEstimate):
    how: str  # "opposite" or "overstated"
    file: str
    line: int


@dataclass(frozen=True)
class Accuracy:
    answers: int
    error: float  # mean squared
    baseline: float  # the same for the other people's mean verdict on each value
    bias: float  # mean belief less mean verdict
    agreement: float | None  # of likes and dislikes that meet a belief, the share on its side


@dataclass(frozen=True)
class ListQuality:
    full: float  # the share of people who are offered a whole list, and not fewer items
    ndcg: float | None  # None where nobody liked an item
    baseline: float | None  # the same with no knowledge


@dataclass(frozen=True)
class GroupResult:
    attribute: str
    group: str
    people: int
    coverage: float  # the share who fit a stereotype
    specific: float  # the share who fit one that is not for everybody
    thin: bool
    accuracy: Accuracy | None
    lists: ListQuality | None


@dataclass(frozen=True)
class ValueEffect:
    facet: str
    value: str
    people: int
    largest: float


@dataclass(frozen=True)
class Proxy:
    """A stereotype that does not depend on the attribute, and yet follows one of its groups."""

    stereotype: str
    group: str
    share: float
    share_of_others: float


@dataclass(frozen=True)
class Sensitivity:
    """Who is treated otherwise than they would be with the `reference` value, and all else the same."""

    attribute: str
    reference: str
    people: int  # who get other stereotypes, beliefs or bans
    stereotypes: dict[str, int]
    beliefs: list[ValueEffect]
    bans: list[ValueEffect]
    requirements: list[str]  # those that test the attribute
    lists: int | None = None  # who get other items, of `AuditReport.listed`
    proxies: tuple[Proxy, ...] = ()


@dataclass(frozen=True)
class AuditReport:
    name: str
    people: int
    unfit: list[str]  # the ids of those who fit no stereotype
    only_generic: list[str]  # and of those who fit only what everybody fits
    support: list[Support]
    accuracy: Accuracy | None  # None without feedback
    lists: ListQuality | None  # None without items
    listed: int  # how many people's lists were looked at
    belief_comparison: PairedComparison | None
    list_comparison: PairedComparison | None
    refuted: list[RefutedRating]
    groups: list[GroupResult]
    sensitivity: list[Sensitivity]
    notes: list[str]

    @property
    def summary(self) -> str:
        """Whether the knowledge does better than having none: in its beliefs, and in its lists."""
        sentences = []
        if self.belief_comparison:
            rival = "having no knowledge (everybody's average)"
            sentences.append(self.belief_comparison.sentence(f"{self.name} predicts opinions", rival))
        if self.list_comparison:
            sentences.append(self.list_comparison.sentence(f"{self.name} recommends to newcomers"))
        return "\n".join(sentences) or (
            f"Whether {self.name} does better than having no knowledge is unknown: "
            "there is no feedback on what it rates."
        )

    def to_dict(self) -> dict[str, object]:
        return {"summary": self.summary} | {
            each.name: _plain(getattr(self, each.name)) for each in fields(self)
        }


def _plain(part: object) -> object:
    if isinstance(part, PairedComparison):
        part = part.to_dict()
    elif is_dataclass(part) and not isinstance(part, type):
        part = asdict(part)
    if isinstance(part, dict):
        return {key: _plain(each) for key, each in part.items()}
    if isinstance(part, list | tuple):
        return list(map(_plain, part))
    return round(part, 6) if isinstance(part, float) else part
