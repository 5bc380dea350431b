"""One knowledge base in service: as its files have it, and with the stored changes to items."""

import copy
import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from ...advice.catalogue import Catalogue, found_values
from ...advice.model import AdviceModel
from ...advice.online.model import ClickModel
from ...advice.online.posterior import ItemFeatures, Posterior
from ...advice.online.settings import CLICKS
from ...advice.requirements import Requirements
from ...advice.restocking import with_catalogue, with_requirements
from ...errors import InputError
from ...frames.profile import ProfileReader
from ...numeric.blas import one_blas_thread
from ...store import Change
from ..knowledge_base import KnowledgeBase
from ..revision import REVISION_LENGTH, revision_of
from .events import EventKinds
from .items import ItemEditor


@dataclass(frozen=True)
class Version:
    """A request takes one and uses no other. Only its click model is ever replaced."""

    variant: str | None  # "A" or "B" while people are split between two
    revision: str  # a hash of its files
    knowledge: str  # a hash of what its YAML says
    kinds: EventKinds
    editor: ItemEditor | None  # None without a catalogue
    files: KnowledgeBase
    kb: KnowledgeBase  # with the changes
    changes: Mapping[str, Change] = field(default_factory=dict)
    _features: dict[bool, ItemFeatures] = field(default_factory=dict)

    @classmethod
    def of(cls, kb: KnowledgeBase, variant: str | None, revision: str | None) -> Self:
        """Fits all that a later change of the catalogue could need."""
        if not isinstance(kb, KnowledgeBase):
            raise InputError("load the knowledge first: LiveAdvisor(grundy.load(…), store=…)", "kb")
        kb.infer({})
        if kb.advice.ratings:
            kb.advice.ensemble.fit(unrated=kb.catalogue is not None)
        written = json.dumps(kb.knowledge.document, sort_keys=True, default=str)
        knowledge = hashlib.sha256(written.encode()).hexdigest()[:REVISION_LENGTH]
        editor = ItemEditor(kb.catalogue) if kb.catalogue else None
        own = _with_advice(kb, copy.copy(kb.advice))
        return cls(variant, revision or revision_of(kb.data), knowledge, EventKinds(kb), editor, kb, own)

    def with_changes(self, changes: Mapping[str, Change]) -> Self:
        """`changes` holds all that the store has, by id."""
        editor, before = self.editor, self.changes
        new = [change for id, change in changes.items() if before.get(id) is not change]
        if editor is None or not new:
            return self
        table, kb = editor.applied(changes.values()), self.kb
        if same_items := all(editor.only_filters(before.get(each.id), each) for each in new):
            assert kb.catalogue
            requirements = Requirements(kb.catalogue.with_table(table))
            changed = _with_advice(kb, with_requirements(kb.advice, requirements))
        else:
            # A value stays known when its last item goes, since profiles may name it.
            found = found_values(table, kb.knowledge)
            knowledge = kb.knowledge.with_values(found) if any(found.values()) else kb.knowledge
            requirements = Requirements(Catalogue(table, knowledge))
            with one_blas_thread():
                changed = _with_advice(kb, with_catalogue(self.files.advice, requirements))
        changed.catalogue, changed.requirements = requirements.catalogue, requirements
        return replace(self, kb=changed, changes=changes, _features=self._features if same_items else {})

    def learn(self, posterior: Posterior, first_items: frozenset[str], seed: int) -> None:
        """Put a click model in service, on this catalogue."""
        clicks = ClickModel(posterior, self.features(first_items, posterior.informed), seed)
        clicks.warm_up()
        self.kb.advice.clicks = None if clicks.is_idle else clicks

    def features(self, first_items: frozenset[str], informed: bool) -> ItemFeatures:
        """An item is new if it came after `first_items`; and once there are clicks, if only it is unrated."""
        advice, values = self.kb.advice, self.kb.advice.training.values
        if informed not in self._features:
            new = np.array([each not in first_items for each in advice.items.ids], bool)
            new[: advice.items.rated] = False
            new[advice.items.rated :] |= informed and advice.items.rated > 0
            having = values.matrix.to_scipy(len(values.values))
            self._features[informed] = ItemFeatures.of(advice.items.codes, values.values, having, new, CLICKS)
        return self._features[informed]


def _with_advice(kb: KnowledgeBase, advice: AdviceModel) -> KnowledgeBase:
    """A copy that shares all that was read and compiled, as far as that still holds."""
    other = copy.copy(kb)
    other.advice = advice
    vars(other).pop("advisor", None)
    if advice.knowledge is not kb.knowledge:  # a facet has gained values
        other.knowledge, other.reader = advice.knowledge, ProfileReader(advice.knowledge)
        other.users = copy.copy(kb.users)
        other.users.reader = other.reader
        for name in ("compiled", "compiled_for_frames"):
            vars(other).pop(name, None)
        other.infer({})
    return other
