"""The experts, how they vote, and the agenda of what they disagree on."""

import json
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Literal, TypeVar

from ...frames.knowledge import Knowledge
from ...frames.nodes import Path
from ...frames.scalars import show_number
from ...text import fold_name

T = TypeVar("T")
Average = Literal["median", "mean"]

# How much an even split on each kind of question weighs on the agenda. Numbers weigh by their distance.
STAKES = {
    **{"ban": 1.0, "require": 1.0, "triggers": 0.9, "stereotype": 0.8, "facet": 0.6, "is_a": 0.5},
    **{"contradicts": 0.5, "test": 0.4, "setting": 0.3, "value": 0.3, "attribute": 0.2, "wording": 0.02},
    **{"refused link": 0.9, "alias": 0.5},
}
_NAMED = ("attributes", "facets", "stereotypes")
_SLACK = 1e-9


@dataclass(frozen=True, eq=False)
class Expert:
    name: str
    weight: float
    knowledge: Knowledge


@dataclass(frozen=True)
class Disagreement:
    size: float  # from 0 to 1
    kind: str
    subject: str
    views: Mapping[str, str]  # by expert
    outcome: str
    path: Path  # where it shows in the merged knowledge

    @property
    def sides(self) -> str:
        """Each view, with those who hold it."""
        holders = defaultdict(list)
        for expert, view in self.views.items():
            holders[view].append(expert)
        return "; ".join(f"{', '.join(experts)}: {view}" for view, experts in holders.items())

    def to_dict(self) -> dict[str, object]:
        return {key: getattr(self, key) for key in ("size", "kind", "subject", "views", "outcome")}


@dataclass
class Panel:
    """Weighted votes among the experts. Each that is not unanimous is added to the agenda."""

    experts: list[Expert]
    quorum: float
    average: Average
    agenda: list[Disagreement] = field(default_factory=list)

    def note(
        self, size: float, kind: str, path: Path, views: Mapping[Expert, str], outcome: str, subject: str = ""
    ) -> None:
        named = {expert.name: view for expert, view in views.items()}
        subject = subject or ".".join(map(str, path[path[0] in _NAMED :]))
        self.agenda.append(Disagreement(round(size, 3), kind, subject, named, outcome, path))

    def gathered(self, section: Callable[[Knowledge], Mapping[str, T]]) -> dict[str, dict[Expert, T]]:
        """Each name, as it is first spelt, with what each expert has under it."""
        return by_name({expert: section(expert.knowledge) for expert in self.experts})

    def carries(self, in_favour: Collection[Expert], voters: Collection[Expert]) -> bool:
        return share(in_favour, voters) >= self.quorum - _SLACK

    def record(
        self,
        kind: str,
        path: Path,
        in_favour: Collection[Expert],
        voters: Collection[Expert],
        outcome: str,
        subject: str = "",
    ) -> None:
        """Puts a vote on the agenda, unless it was unanimous."""
        if len(in_favour) < len(voters):
            views = {expert: "yes" if expert in in_favour else "no" for expert in voters}
            self.note(STAKES[kind] * split(share(in_favour, voters)), kind, path, views, outcome, subject)

    def vote(
        self,
        kind: str,
        path: Path,
        in_favour: Collection[Expert],
        voters: Collection[Expert],
        needed: str = "",
    ) -> bool:
        """Whether it stays. `needed` says why it must, whatever the vote."""
        carried = self.carries(in_favour, voters)
        outcome = "kept" if carried else f"outvoted, but kept: {needed}" if needed else "dropped"
        self.record(kind, path, in_favour, voters, outcome)
        return carried or bool(needed)

    def choose(self, kind: str, path: Path, views: Mapping[Expert, T]) -> T:
        """The view with the most weight, whole."""
        shown = {expert: _shown(view) for expert, view in views.items()}
        winners = plurality({expert: json.dumps(view, sort_keys=True) for expert, view in views.items()})
        if len(winners) < len(views):
            self.note(STAKES[kind] * split(share(winners, views)), kind, path, shown, f"as {winners[0].name}")
        return views[winners[0]]

    def average_of(self, views: Mapping[Expert, float], average: Average | None = None) -> float:
        return float(f"{_AVERAGES[average or self.average](views):.6g}")

    def number(
        self,
        kind: str,
        path: Path,
        views: Mapping[Expert, float],
        span: float,
        average: Average | None = None,
    ) -> float:
        """`span` is the widest disagreement there can be."""
        low, high = min(views.values()), max(views.values())
        if low == high:
            return low
        result = self.average_of(views, average)
        shown = {expert: show_number(view) for expert, view in views.items()}
        self.note((high - low) / span, kind, path, shown, show_number(result))
        return result


def by_name(
    named: Mapping[Expert, Mapping[str, T]], form: Callable[[str], str] = fold_name
) -> dict[str, dict[Expert, T]]:
    """Names that one expert keeps apart, such as `a_b` and `ab`, stay apart."""
    spelt: dict[str, str] = {}
    found: dict[str, dict[Expert, T]] = defaultdict(dict)
    for expert, entries in named.items():
        for name, entry in entries.items():
            first = name if name in found else spelt.setdefault(form(name), name)
            found[name if expert in found[first] else first][expert] = entry
    return dict(found)


def share(in_favour: Iterable[Expert], voters: Iterable[Expert]) -> float:
    return sum(expert.weight for expert in in_favour) / sum(expert.weight for expert in voters)


def split(share: float) -> float:
    """1 for an even split, and towards 0 as one side prevails."""
    return 2 * min(share, 1 - share)


def plurality(views: Mapping[Expert, Hashable]) -> list[Expert]:
    """Those who hold the view with the most weight. The expert named first breaks a tie."""
    sides = defaultdict(list)
    for expert, view in views.items():
        sides[view].append(expert)
    return max(sides.values(), key=lambda side: round(share(side, views), 9))


def _mean(views: Mapping[Expert, float]) -> float:
    return round(sum(share([expert], views) * view for expert, view in views.items()), 12)


def _median(views: Mapping[Expert, float]) -> float:
    """Halfway between the two middle views, where the weight is split evenly."""

    def middle(descending: bool) -> float:
        order = sorted(views, key=views.__getitem__, reverse=descending)
        return next(
            views[each] for at, each in enumerate(order, 1) if share(order[:at], views) >= 0.5 - _SLACK
        )

    return round((middle(False) + middle(True)) / 2, 12)


def _shown(view: object) -> str:
    if isinstance(view, Mapping):
        return "{" + ", ".join(f"{key}: {_shown(part)}" for key, part in view.items()) + "}"
    if isinstance(view, list | tuple):
        return f"[{', '.join(map(_shown, view))}]"
    return (
        show_number(view) if isinstance(view, float) else view if isinstance(view, str) else json.dumps(view)
    )


_AVERAGES = {"mean": _mean, "median": _median}
