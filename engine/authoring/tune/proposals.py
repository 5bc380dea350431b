"""What tuning has to tell."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from ...errors import Place
from .numbers import Key, RatingKey
from .rewriting import Change


class Shift(NamedTuple):
    before: float | None
    after: float | None

    def to_dict(self) -> dict[str, float | None]:
        return {name: None if each is None else round(each, 6) for name, each in self._asdict().items()}


class Heard(NamedTuple):
    """The verdicts that bear on a number."""

    like: int
    neutral: int
    dislike: int

    @property
    def answers(self) -> int:
        return self.like + self.neutral + self.dislike

    @property
    def balance(self) -> float:
        """The share who like, less the share who dislike."""
        return (self.like - self.dislike) / max(self.answers, 1)

    def to_dict(self) -> dict[str, Any]:
        return {"answers": self.answers, **self._asdict(), "balance": round(self.balance, 6)}


def named(key: Key) -> dict[str, Any]:
    return key._asdict() if isinstance(key, RatingKey) else {"stereotype": key[0], "trigger": key.trigger + 1}


def _number(number: float | None) -> str:
    return "none" if number is None else f"{number:g}"


@dataclass(frozen=True)
class Proposal:
    action: str  # amend, add, drop, reweigh or move
    change: Change
    place: Place
    was: float | None
    heard: Heard
    earlier: int  # further answers, of which only the record knows
    belief: Shift  # the mean, for those who answered
    error: Shift  # the mean squared error on those of them who were held out
    withheld: str = ""  # why it cannot be written

    def __str__(self) -> str:
        key, number, moves = self.change
        numbers = f"{_number(self.was)} → {_number(number)}"
        wordings = {
            "amend": f"{key} {numbers}",
            "add": f"add {key} {_number(number)}",
            "drop": f"drop {key} {_number(self.was)}",
            "reweigh": f"probability of {key} {numbers}",
            "move": "; ".join(map(str, moves)),
        }
        return wordings[self.action]

    def to_dict(self) -> dict[str, Any]:
        numbers = {} if self.change.moves else Shift(self.was, self.change.number).to_dict()
        return {
            "action": self.action,
            **named(self.change.key),
            "change": str(self),
            **numbers,
            "file": self.place.file,
            "line": self.place.line,
            "evidence": self.heard.to_dict()
            | {"earlier_answers": self.earlier, "belief": self.belief.to_dict()},
            "held_out_error": self.error.to_dict(),
        } | ({"reason": self.withheld} if self.withheld else {})


@dataclass(frozen=True)
class Unchanged:
    """A rating that has answers, and stays."""

    key: Key
    rating: float
    heard: Heard
    belief: float
    reason: str

    def to_dict(self) -> dict[str, Any]:
        evidence = self.heard.to_dict() | {"belief": round(self.belief, 6)}
        return named(self.key) | {"rating": self.rating, "reason": self.reason, "evidence": evidence}
