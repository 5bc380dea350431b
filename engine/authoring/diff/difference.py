"""The edits, the changes in behaviour, and the people whom they touch."""

import os
from dataclasses import dataclass, replace
from typing import Any

from ...api.knowledge_base import KnowledgeBase, load
from ...frames.loading import load_knowledge
from .behaviour import Behaviour
from .changes import Change, Subject, Versions
from .edits import Edit, edits, renames
from .population import Impact, impact

_ORDER = ("allowed", "banned", "active", "inactive", "probability", "belief")


@dataclass(frozen=True)
class Difference:
    edits: list[Edit]
    changes: list[Change]
    undecided: list[Subject]  # too hard to decide
    impact: Impact | None

    def to_dict(self) -> dict[str, Any]:
        return {
            "edits": [each._asdict() for each in self.edits],
            "changes": [each.to_dict() for each in self.changes],
            "undecided": [each._asdict() for each in self.undecided],
            "users": self.impact and self.impact.to_dict(),
        }


def diff(old: KnowledgeBase, new: KnowledgeBase, top: int = 5) -> Difference:
    """With a users table, it counts the people who get other conclusions, or other `top` items."""
    versions = Versions(old, new, renames(old.knowledge, new.knowledge))
    behaviour = Behaviour(versions)
    changes = sorted(
        behaviour.changes.values(), key=lambda each: (_ORDER.index(each.subject.kind), each.subject)
    )
    return Difference(
        [*edits(old.data.knowledge, new.data.knowledge)], changes, behaviour.undecided, impact(versions, top)
    )


def load_versions(
    old: str | os.PathLike[str], new: str | os.PathLike[str], **tables: Any
) -> tuple[KnowledgeBase, KnowledgeBase]:
    """Both describe the new version's users. `tables` are keywords of `load`.

    The old version is often a copy that lies elsewhere, so a file that it lacks is sought beside the new.
    """
    after, knowledge = load(new, **tables), load_knowledge(old)
    layouts = dict(knowledge.data)
    for role, layout in after.knowledge.data.items():
        own = layouts.setdefault(role, layout)
        if role in ("users", "events") or not (own.folder / own.file).exists():
            joined = tuple(replace(side, folder=layout.folder) for side in own.join)
            layouts[role] = replace(own, file=layout.file, folder=layout.folder, join=joined)
    return KnowledgeBase(replace(after.data, knowledge=replace(knowledge, data=layouts))), after
