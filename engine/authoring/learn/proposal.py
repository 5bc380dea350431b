"""What was learned, as a knowledge base that the expert can still change."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import polars as pl

from ...advice.data import Data
from ...api.knowledge_base import KnowledgeBase
from ...errors import InputError
from ...files import refuse_input, write_text
from ...frames.loading import load_knowledge
from ...frames.nodes import Path as Address
from ...tables import write_table
from ...text import counted, fold_name, listing, quote
from ..writing import yaml_text
from .dataset import TrainingData
from .inputs import TableInput
from .stereotypes import LearnedStereotype, draft_stereotypes
from .subgroups import Subgroup
from .validation import Validation, validate

_HEADING = """Learned by grundy learn from {users} and {ratings}.
A belief (probability × rating) is the share who like a value less the share who dislike it. Each \
stereotype rates only the values on which it differs from the wider ones, and overrides them there.
The names are provisional. The groups describe these data, not people at large."""


@dataclass(frozen=True)
class LearnedKnowledge:
    """What `learn` proposes. Nothing is written until `save` is called."""

    data: TrainingData
    most: int
    min_support: int | None
    groups: Sequence[Subgroup]
    folds: int | None = None
    files: Sequence[Path] = ()  # that were learned from
    given_names: Mapping[Subgroup, str] = field(default_factory=dict)

    @cached_property
    def stereotypes(self) -> dict[str, LearnedStereotype]:
        """The stereotypes by name, from generic to specific. The first is everyone."""
        named: dict[str, LearnedStereotype] = {}
        taken = set(map(fold_name, self.given_names.values()))
        for learned in draft_stereotypes(self.groups, self.data.behaviour.clusters):
            stem = learned.group.region.name
            options = (stem, *(f"{stem}_{number}" for number in range(2, len(self.groups) + 2)))
            name = self.given_names.get(learned.group) or next(
                each for each in options if fold_name(each) not in taken
            )
            named[name] = learned
            taken.add(fold_name(name))
        return named

    @property
    def has_signal(self) -> bool:
        return len(self.stereotypes) > 1

    def validate(self, folds: int | None = None) -> Validation:
        """The error on held-out users, beside that of the average. It judges learning, not later edits."""
        return validate(self.data, self.most if self.has_signal else 1, self.min_support, folds)

    @cached_property
    def held_out(self) -> Validation | None:
        """The validation in the folds that were asked for; None if none were, and there is no signal."""
        return self.validate(self.folds) if self.folds or self.has_signal else None

    @property
    def summary(self) -> str:
        """Whether the stereotypes do better than having none, by how much, and how sure that is."""
        if self.has_signal and self.held_out:
            rival = "having no knowledge (everybody's average)"
            return self.held_out.comparison.sentence(
                "For users they were not learned from, these stereotypes predict opinions", rival
            )
        tried = listing(self.data.attributes.declared) or "none could be used"
        cause = f"No signal: no attribute ({tried}) sets a group apart by more than chance would. " * (
            self.most > 1
        )
        return f"{cause}The knowledge holds everybody's average only, so it does no better than having none."

    @property
    def notes(self) -> list[str]:
        """How the tables were read, and what was left out."""
        return self.data.notes

    def renamed(self, group: Subgroup, name: str) -> "LearnedKnowledge":
        if any(
            fold_name(name) == fold_name(other) and each.group is not group
            for other, each in self.stereotypes.items()
        ):
            raise InputError(f"{quote(name)} is the name of another stereotype")
        return replace(self, given_names={**self.given_names, group: name})

    def without(self, group: Subgroup) -> "LearnedKnowledge":
        """Its children stay, under their other ancestors."""
        return replace(self, groups=[each for each in self.groups if each is not group])

    def text(self, path: str | os.PathLike[str] = "learned.yaml") -> str:
        """The YAML, to be kept at `path`. Of the tables it names those that are files."""
        return self._text(Path(path), self.data.inputs)

    def derived_files(self, path: str | os.PathLike[str]) -> dict[str, Path]:
        """By role, where `save` puts the tables that were split from a log, or cleaned."""
        path = Path(path)
        return {
            role: path.with_suffix(f".{role}.{_format(each.source)}")
            for role, each in self.data.inputs.items()
            if each.derived and isinstance(each.source, pl.DataFrame)
        }

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the YAML and, beside it, the `derived_files`."""
        inputs, derived = dict(self.data.inputs), self.derived_files(path)
        for file in (Path(path), *derived.values()):
            refuse_input(file, self.files)
        for role, file in derived.items():
            frame = inputs[role].source
            assert isinstance(frame, pl.DataFrame)
            write_table(frame, file)
            inputs[role] = replace(inputs[role], source=file)
        write_text(Path(path), self._text(Path(path), inputs))

    def _text(self, path: Path, inputs: Mapping[str, TableInput]) -> str:
        data = self.data
        roles = [role for role in ("users", "ratings", "items") if role in inputs]
        layouts = {role: inputs[role].layout(path.parent) for role in roles[not data.attributes.declared :]}
        document = {
            "version": 1,
            "name": path.stem,
            "contradictions": "union",
            "data": {role: layout for role, layout in layouts.items() if layout},
            "feedback": data.feedback,
            "attributes": data.attributes.declared,
            "facets": data.facets.declared,
            "stereotypes": {name: self._stereotype(each) for name, each in self.stereotypes.items()},
        }
        users, ratings = counted(data.user_count, "user"), counted(data.rating_count, "rating")
        comments: dict[Address, str] = {
            (): _HEADING.format(users=users, ratings=ratings),
            **{("stereotypes", name): self.support(learned) for name, learned in self.stereotypes.items()},
        }
        return yaml_text({key: section for key, section in document.items() if section}, comments)

    def load(self) -> KnowledgeBase:
        """With the tables that it was learned from. Nothing is written."""
        path = Path("learned.yaml")
        frames = {role: each.source for role, each in self.data.inputs.items() if not each.is_file}
        return KnowledgeBase(Data(load_knowledge(path, {path: self.text(path)})).replacing(**frames))

    def _stereotype(self, learned: LearnedStereotype) -> dict[str, object]:
        ratings: dict[str, dict[str, float]] = {}
        for number in sorted(learned.beliefs, key=lambda number: -learned.beliefs[number]):
            facet, value = self.data.values[number]
            ratings.setdefault(facet, {})[value] = learned.rating(number)
        parts = {
            "description": self.description(learned),
            "is_a": [name for name, other in self.stereotypes.items() if other in learned.parents],
            "triggers": [{"when": learned.group.region.trigger, "probability": learned.probability}],
            "ratings": ratings,
        }
        return {key: part for key, part in parts.items() if part}

    def description(self, learned: LearnedStereotype) -> str:
        if not learned.parents:
            return "What people think on average."
        order = sorted(learned.shifts, key=lambda number: -abs(learned.shifts[number]))
        more = [self._label(number) for number in order if learned.shifts[number] > 0][:3]
        less = [self._label(number) for number in order if learned.shifts[number] < 0][:3]
        phrases = [
            f"{word} keen on {listing(values)}" for word, values in (("more", more), ("less", less)) if values
        ]
        sentence = "; ".join(phrases) or "stands out only by which items it likes"
        return f"{sentence[0].upper()}{sentence[1:]}."

    def _label(self, number: int) -> str:
        facet, value = self.data.values[number]
        rated = self.data.facets.rated
        return value if len(rated) == 1 and "bands" not in rated[facet] else f"{facet} {value}"

    def support(self, learned: LearnedStereotype) -> str:
        size, users = self.data.users_among(learned.group.members), self.data.user_count
        if not learned.parents:
            return f"Support: {counted(size, 'user')}."
        support = (
            f"Support: {counted(size, 'user')} ({size / users:.0%}), {learned.typical:.0%} of them typical."
        )
        favourites = self._favourites(learned.group)
        return support + (f"\nLiked more than usual: {'; '.join(favourites)}." if favourites else "")

    def _favourites(self, group: Subgroup) -> list[str]:
        data = self.data
        inside = np.zeros(len(data.behaviour.users), np.float32)
        inside[group.members] = 1
        own, everybodys = inside @ data.behaviour.likes, data.item_likes
        expected = everybodys * own.sum() / max(1, everybodys.sum())
        excess = (own - expected) / np.sqrt(expected + 2)
        return [data.item_names[item] for item in np.argsort(-excess, kind="stable")[:3] if excess[item] > 2]

    def to_dict(self) -> dict[str, object]:
        data = self.data
        stereotypes = [
            {"name": name, "support": data.users_among(learned.group.members), **self._stereotype(learned)}
            for name, learned in self.stereotypes.items()
        ]
        return {
            "summary": self.summary,
            "held_out": self.held_out and self.held_out.to_dict(),
            "users": data.user_count,
            "ratings": data.rating_count,
            "signal": self.has_signal,
            "attributes": data.attributes.declared,
            "facets": list(data.facets.declared),
            "stereotypes": stereotypes,
            "notes": data.notes,
        }


def _format(frame: pl.DataFrame) -> str:
    """CSV, unless it would change a cell: it has no lists, and guards text that looks like a formula."""
    texts = [pl.Series(frame.columns), *(cells for cells in frame if cells.dtype == pl.String)]
    risky = any(cells.str.contains(r"^\s*[=+@]|^\s*-(\D|$|[\d.]+[^\d.])").any() for cells in texts)
    return "parquet" if risky or any(kind.is_nested() for kind in frame.dtypes) else "csv"
