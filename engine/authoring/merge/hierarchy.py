"""Who descends from whom, and who contradicts whom, among the stereotypes that stay."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cache

from ...frames.hierarchy import reachable
from ...frames.knowledge import Stereotype
from .voting import STAKES, Expert, Panel, share

VersionsByName = Mapping[str, Mapping[Expert, Stereotype]]  # by merged name
Link = tuple[str, str]


class MergedHierarchy:
    """A link is voted on by the experts who have both its ends. The best supported are made first, and
    one that would close a cycle, or give somebody two ancestors that contradict, is not made."""

    def __init__(self, panel: Panel, versions: VersionsByName, kept: Iterable[str]) -> None:
        self.panel, self.versions, self.kept = panel, versions, dict.fromkeys(kept)
        self.merged_name = {
            (expert, own.name): name for name, each in versions.items() for expert, own in each.items()
        }
        self.parents: dict[str, list[str]] = defaultdict(list)
        self.children: dict[str, list[str]] = defaultdict(list)
        self.contradicts: dict[str, list[str]] = defaultdict(list)
        self.lineage_by = cache(self._lineage_by)
        ballots = [*self._parent_links(), *self._contradictions()]
        for kind, link, in_favour in sorted(
            ballots, key=lambda ballot: -share(ballot[2], self._voters(ballot[1]))
        ):
            self._settle(kind, link, in_favour)

    def lineage(self, name: str) -> set[str]:
        """It and its ancestors."""
        return reachable([name], self.parents.__getitem__)

    def _lineage_by(self, expert: Expert, name: str) -> set[str]:
        return reachable([name], lambda each: self._parents_by(expert, each))

    def _parents_by(self, expert: Expert, name: str) -> list[str]:
        return [self.merged_name[expert, parent] for parent in self.versions[name][expert].parents]

    def _voters(self, link: Link) -> list[Expert]:
        return [expert for expert in self.versions[link[0]] if expert in self.versions[link[1]]]

    def _parent_links(self) -> list[tuple[str, Link, list[Expert]]]:
        """A dropped parent hands its children to its own parents."""
        links = [
            (name, parent)
            for name in self.kept
            for expert in self.versions[name]
            for parent in self._kept_parents(expert, name)
        ]
        return [
            ("is_a", link, [each for each in self._voters(link) if link[1] in self.lineage_by(each, link[0])])
            for link in dict.fromkeys(links)
        ]

    def _kept_parents(self, expert: Expert, name: str) -> list[str]:
        own = self._parents_by(expert, name)
        above = reachable(
            [name], lambda each: () if each != name and each in self.kept else self._parents_by(expert, each)
        )
        return [each for each in dict.fromkeys([*own, *sorted(above)]) if each != name and each in self.kept]

    def _contradictions(self) -> list[tuple[str, Link, list[Expert]]]:
        stated: dict[Link, dict[Expert, None]] = {}
        for name in self.kept:
            for expert, own in self.versions[name].items():
                for other in (self.merged_name[expert, each] for each in own.contradicts):
                    if other in self.kept:
                        stated.setdefault((other, name) if (other, name) in stated else (name, other), {})[
                            expert
                        ] = None
        return [("contradicts", link, list(in_favour)) for link, in_favour in stated.items()]

    def _settle(self, kind: str, link: Link, in_favour: list[Expert]) -> None:
        (name, other), voters = link, self._voters(link)
        path, subject = ("stereotypes", name), f"{name} {kind} {other}"
        if not self.panel.carries(in_favour, voters):
            self.panel.record(kind, path, in_favour, voters, "dropped", subject)
        elif obstacle := self._link(kind, name, other):
            views = {expert: "yes" if expert in in_favour else "no" for expert in voters}
            self.panel.note(STAKES["refused link"], kind, path, views, f"dropped: {obstacle}", subject)
        else:
            self.panel.record(kind, path, in_favour, voters, "kept", subject)

    def _link(self, kind: str, name: str, other: str) -> str:
        """Makes the link, or says what stands in its way."""
        if kind == "is_a" and name in self.lineage(other):
            return f"{other} descends from {name}"
        links = self.parents if kind == "is_a" else self.contradicts
        links[name].append(other)
        for heir in sorted(reachable([name], self.children.__getitem__)):
            lineage = self.lineage(heir)
            if any(not lineage.isdisjoint(self.contradicts[each]) for each in lineage):
                links[name].pop()
                return f"{heir} would descend from two that contradict"
        if kind == "is_a":
            self.children[other].append(name)
        return ""
