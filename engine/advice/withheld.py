"""What the candidate filter kept from a person or a batch, in figures and in words."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Literal

from ..recommendation import Recommendation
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


class Recommendations(list[Recommendation]):
    """A person's list, which can also say what was kept off it."""

    def __init__(
        self,
        items: Iterable[Recommendation] = (),
        withheld: Callable[[], Withheld] = Withheld,
        unknown_items: Sequence[str] = (),
    ) -> None:
        super().__init__(items)
        #: What the history, `among` or `exclude` names, though it is no item.
        self.unknown_items = list(dict.fromkeys(unknown_items))
        self._withheld = withheld

    @property
    def withheld(self) -> Withheld:
        return self._withheld()

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy takes the figures along, and not the catalogue."""
        return Recommendations, (list(self), partial(Withheld, **vars(self.withheld)), self.unknown_items)


@dataclass
class WithheldTotals:
    """Over the people of a batch."""

    people: Counter[tuple[Kind, str]] = field(default_factory=Counter)  # by rule, how many it affects
    largest: dict[tuple[Kind, str], WithheldGroup] = field(default_factory=dict)  # by rule, of any one person
    unchecked: Counter[str] = field(default_factory=Counter)  # by requirement, for how many

    @classmethod
    def of(cls, summaries: Sequence[Withheld]) -> "WithheldTotals":
        totals, distinct = cls(), {id(each): each for each in summaries}
        for key, people in Counter(map(id, summaries)).items():
            for group in distinct[key].groups:
                totals._count(group, people)
            for text in distinct[key].unchecked:
                totals.unchecked[text] += people
        return totals

    def add(self, other: "WithheldTotals") -> None:
        for key, people in other.people.items():
            self._count(other.largest[key], people)
        self.unchecked += other.unchecked

    def _count(self, group: WithheldGroup, people: int) -> None:
        key = group.kind, group.rule
        self.people[key] += people
        if key not in self.largest or group.count > self.largest[key].count:
            self.largest[key] = group

    def lines(self, only_doubts: bool = False, most: int = 10) -> Iterator[str]:
        """The commonest rules, those that could not be checked first."""
        keys = [key for key, _ in self.people.most_common() if key[0] == "unreadable" or not only_doubts]
        for key in sorted(keys, key=lambda key: key[0] != "unreadable")[:most]:
            yield f"Withheld from {counted(self.people[key], 'person', 'people')}: up to {self.largest[key]}"
        if len(keys) > most:
            yield f"Withheld by {counted(len(keys) - most, 'more rule')}"
        for text, people in self.unchecked.items():
            yield f"Not checked for {counted(people, 'person', 'people')}, who did not say: {text}"

    def to_dict(self) -> dict[str, Any]:
        rules = [
            {"kind": kind, "rule": rule, "people": people, "most_items": self.largest[kind, rule].count}
            for (kind, rule), people in self.people.most_common()
        ]
        return {"withheld": rules, "unchecked": dict(self.unchecked)}
