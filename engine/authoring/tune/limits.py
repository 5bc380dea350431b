"""What tuning must keep away from, and why."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

from ...frames.conditions import Condition, fitted_in
from ...frames.hierarchy import reachable
from ...frames.knowledge import Knowledge, Stereotype
from ...frames.nodes import Path
from ...frames.scalars import Names
from ...frames.syntax import tokens
from ..yaml_edits import Aliased
from .numbers import Key, RatingKey, TriggerKey, path_of

LOCKED, BANNED, ALIASED = "it is locked", "a ban rests on it", "a YAML anchor shares it with other places"


class TuningLimits:
    """Each method gives the reason, or "" where tuning is free."""

    def __init__(self, knowledge: Knowledge, lineage: Mapping[str, Sequence[str]]) -> None:
        self.knowledge, self.lineage = knowledge, lineage
        self.aliased = Aliased(knowledge.source.root)
        stereotypes = knowledge.stereotypes
        banning = [name for name in stereotypes if any(stereotypes[each].forbids for each in lineage[name])]
        required = [name for each in knowledge.requirements for name in fitted_in(each.condition)]
        self._guards = relied_on(knowledge, [*banning, *required])
        self._held = relied_on(knowledge, [name for name in stereotypes if stereotypes[name].locked])

    def of_number(self, key: Key) -> str:
        stereotype = self.knowledge.stereotypes[key.stereotype]
        if isinstance(key, RatingKey):
            return LOCKED if stereotype.locks(*key[1:]) else self._shared(path_of(self.knowledge, key))
        # A probability scales the ratings of the stereotype and of all its ancestors.
        lineage = map(self.knowledge.stereotypes.__getitem__, self.lineage[key.stereotype])
        return next(filter(None, map(self._of_any_rating, lineage)), "") or self._shared(
            path_of(self.knowledge, key)
        )

    def _of_any_rating(self, stereotype: Stereotype) -> str:
        shared = (self._shared(rating.path) for rating in stereotype.ratings)
        return LOCKED if stereotype.locked else next(filter(None, shared), "")

    def of_addition(self, key: RatingKey) -> str:
        """A new rating would override a locked ancestor's, and would make no sense beside a ban."""
        for ancestor in map(self.knowledge.stereotypes.__getitem__, self.lineage[key.stereotype]):
            if any(ban[:2] == key[1:] for ban in ancestor.forbids):
                return BANNED
            exclusive = self.knowledge.facets[key.facet].exclusive
            rivals = (each for each in ancestor.ratings if each.facet == key.facet)
            if any(ancestor.locks(*each[:2]) for each in rivals if exclusive or each.value == key.value):
                return LOCKED
        return self.of_number(key)

    def of_condition(self, key: TriggerKey) -> str:
        if key.stereotype in self._guards or key.stereotype in self._held:
            return BANNED if key.stereotype in self._guards else LOCKED
        return self._shared((*self.knowledge.stereotypes[key.stereotype].triggers[key.trigger].path, "when"))

    def own_list(self, test: Condition) -> str | None:
        """The list under `lists:` with which a test ends, if it can be edited without changing another."""
        name = self._list_of(test)
        return name if name and self._list_uses[name] == 1 and not self._shared(("lists", name)) else None

    def _list_of(self, test: Condition) -> str | None:
        last = tokens(test.text)[-1:] if self.knowledge.lists and not test.parts else []
        return (
            Names(self.knowledge.lists, "a list").find(last[0].word)
            if last and last[0].kind == "name"
            else None
        )

    @cached_property
    def _list_uses(self) -> Counter[str | None]:
        conditions = [
            trigger.when for each in self.knowledge.stereotypes.values() for trigger in each.triggers
        ]
        conditions += [each.condition for each in self.knowledge.item_conditions]
        return Counter(self._list_of(part) for whole in conditions for part in whole.walk())

    def _shared(self, path: Path) -> str:
        return ALIASED if self.knowledge.source.root.at(path) in self.aliased else ""


def relied_on(knowledge: Knowledge, names: Iterable[str]) -> set[str]:
    """These stereotypes, and those whose triggers theirs use through fits(…)."""

    def uses(name: str) -> list[str]:
        return [used for each in knowledge.stereotypes[name].triggers for used in fitted_in(each.when)]

    return reachable(names, uses)
