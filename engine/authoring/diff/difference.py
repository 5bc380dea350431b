"""The edits, the changes in behaviour, and the people whom they touch."""

from dataclasses import dataclass, replace
from typing import Unpack

from ...api.knowledge_base import KnowledgeBase, LoadOptions
from ...frames.knowledge import Knowledge
from ...frames.loading import load_knowledge
from ..sources import KnowledgeSource, as_knowledge_base
from .changes import BehaviourChange, ChangeKey, Versions
from .counterexamples import CounterexampleSearch
from .edits import KnowledgeEdit, edits, renames
from .impact import Impact, impact
from .settings import DiffSettings

_ORDER = ("allowed", "banned", "active", "inactive", "probability", "belief")


@dataclass(frozen=True)
class Difference:
    edits: list[KnowledgeEdit]
    changes: list[BehaviourChange]
    undecided: list[ChangeKey]  # too hard to decide
    impact: Impact | None
    caveats: list[str]  # for each attribute whose analysis is not exact, why not

    def to_dict(self) -> dict[str, object]:
        return {
            "edits": [each._asdict() for each in self.edits],
            "changes": [each.to_dict() for each in self.changes],
            "undecided": [each._asdict() for each in self.undecided],
            "caveats": self.caveats,
            "users": self.impact and self.impact.to_dict(),
        }


def diff(
    old: KnowledgeSource,
    new: KnowledgeSource,
    *,
    top: int = 5,
    settings: DiffSettings | None = None,
    **tables: Unpack[LoadOptions],
) -> Difference:
    """What was edited between two versions, with an example person for each change in behaviour.

    With a users table, it also counts the people who get other conclusions, or other `top` items.
    """
    settings, new = settings or DiffSettings(), as_knowledge_base(new, **tables)
    old = _on_tables_of(new, old.data.knowledge if isinstance(old, KnowledgeBase) else load_knowledge(old))
    versions = Versions(old, new, renames(old.knowledge, new.knowledge))
    behaviour = CounterexampleSearch(versions, settings.max_rounds)
    changes = sorted(
        behaviour.changes.values(), key=lambda each: (_ORDER.index(each.subject.kind), each.subject)
    )
    return Difference(
        [*edits(old.data.knowledge, new.data.knowledge)],
        changes,
        behaviour.undecided,
        impact(versions, top, settings),
        list(behaviour.miter.space.inexact.values()),
    )


def _on_tables_of(after: KnowledgeBase, knowledge: Knowledge) -> KnowledgeBase:
    """The old knowledge, describing the new version's users.

    It is often a copy that lies elsewhere, so a file that it lacks is sought beside the new version.
    """
    layouts = dict(knowledge.data)
    for role, layout in after.knowledge.data.items():
        own = layouts.setdefault(role, layout)
        if role in ("users", "events") or not (own.folder / own.file).exists():
            joined = tuple(replace(side, folder=layout.folder) for side in own.join)
            layouts[role] = replace(own, file=layout.file, folder=layout.folder, join=joined)
    return KnowledgeBase(replace(after.data, knowledge=replace(knowledge, data=layouts)))
