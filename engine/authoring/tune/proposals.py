"""What tuning has to tell."""

from dataclasses import dataclass
from typing import NamedTuple

from ...errors import Place
from ..estimates import Heard
from .numbers import Key, RatingKey
from .rewriting import YamlChange


class BeforeAfter(NamedTuple):
    before: float | None
    after: float | None

    def to_dict(self) -> dict[str, float | None]:
        return {name: None if each is None else round(each, 6) for name, each in self._asdict().items()}


def _named(key: Key) -> dict[str, object]:
    return key._asdict() if isinstance(key, RatingKey) else {"stereotype": key[0], "trigger": key.trigger + 1}


def _evidence(heard: Heard) -> dict[str, object]:
    return {"answers": heard.answers, **vars(heard), "balance": round(heard.balance, 6)}


@dataclass(frozen=True)
class ProposedChange:
    change: YamlChange
    place: Place
    was: float | None
    heard: Heard
    earlier: int  # further answers, of which only the record knows
    belief: BeforeAfter  # the mean, for those who answered
    error: BeforeAfter  # the mean error on those answers, each while its person was held out
    withheld: str = ""  # why it cannot be written

    @property
    def action(self) -> str:
        key, number, moves = self.change
        if isinstance(key, RatingKey):
            return "drop" if number is None else "add" if self.was is None else "amend"
        return "move" if moves else "reweigh"

    def __str__(self) -> str:
        key, number, moves = self.change
        was, now = (f"{each or 0:g}" for each in (self.was, number))
        return {
            "amend": f"{key} {was} → {now}",
            "add": f"add {key} {now}",
            "drop": f"drop {key} {was}",
            "reweigh": f"probability of {key} {was} → {now}",
            "move": "; ".join(map(str, moves)),
        }[self.action]

    def to_dict(self) -> dict[str, object]:
        return {
            "action": self.action,
            **_named(self.change.key),
            "change": str(self),
            **({} if self.change.moves else BeforeAfter(self.was, self.change.number).to_dict()),
            "file": self.place.file,
            "line": self.place.line,
            "evidence": _evidence(self.heard)
            | {"earlier_answers": self.earlier, "belief": self.belief.to_dict()},
            "held_out_error": self.error.to_dict(),
        } | ({"reason": self.withheld} if self.withheld else {})


@dataclass(frozen=True)
class UnchangedRating:
    """A rating that has answers, and stays."""

    key: Key
    rating: float
    heard: Heard
    belief: float
    reason: str

    def to_dict(self) -> dict[str, object]:
        evidence = _evidence(self.heard) | {"belief": round(self.belief, 6)}
        return _named(self.key) | {"rating": self.rating, "reason": self.reason, "evidence": evidence}
