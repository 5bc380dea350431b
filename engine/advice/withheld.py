"""What the candidate filter kept from one person, in figures and in words."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from ..text import counted, listing

Kind = Literal["banned", "disliked", "failed", "unreadable", "unlisted"]


@dataclass(frozen=True)
class WithheldGroup:
    """The items that one rule withholds."""

    kind: Kind
    rule: str  # such as "allergens: nuts", or a requirement as it is written
    count: int
    examples: Mapping[str, str] = field(default_factory=dict)  # of unreadable ones: a few ids, with the cause

    @property
    def phrase(self) -> str:
        return (
            f"{self.count:,} "
            + {
                "banned": f"banned ({self.rule})",
                "disliked": f"disliked ({self.rule})",
                "failed": f"failing [{self.rule}]",
                "unreadable": f"that could not be checked for {self.rule}",
                "unlisted": "in the ratings, but not in the catalogue",
            }[self.kind]
        )

    def __str__(self) -> str:
        named = [f"{item} ({cause})" for item, cause in self.examples.items()]
        more = [f"{self.count - len(named):,} more"] * (self.count > len(named))
        return f"{self.phrase}: {listing([*named, *more])}" if named else self.phrase


@dataclass(frozen=True)
class Withheld:
    """Each withheld item is in one group: that of the first rule that surely excludes it, if one does."""

    items: int = 0  # how many were considered
    groups: tuple[WithheldGroup, ...] = ()
    #: The requirements that the person has not answered enough for. They withhold nothing.
    unchecked: tuple[str, ...] = ()

    @property
    def count(self) -> int:
        return sum(group.count for group in self.groups)

    @property
    def unreadable(self) -> int:
        """How many are withheld only because a cell could not be read."""
        return sum(group.count for group in self.groups if group.kind == "unreadable")

    def lines(self, unchecked: bool = True) -> Iterator[str]:
        if self.groups:
            yield f"Withheld: {self.count:,} of {counted(self.items, 'item')}"
            yield from (f"  {group}" for group in self.groups)
        yield from (f"Not checked: {text}" for text in self.unchecked if unchecked)

    def __str__(self) -> str:
        return "\n".join(self.lines()) or "Nothing is withheld."

    def to_dict(self) -> dict[str, Any]:
        groups = [
            vars(group) | {"examples": dict(group.examples), "text": str(group)} for group in self.groups
        ]
        return {"count": self.count, "items": self.items, "groups": groups, "unchecked": list(self.unchecked)}
