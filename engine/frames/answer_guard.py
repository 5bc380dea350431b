"""Free answers that nearly trigger a ban, such as `peanut` where a trigger has `peanuts`."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ..text import fold, quote
from .conditions import Atom, IsKnown, Logic, attributes_in
from .lookalikes import Thesaurus, is_respelling

if TYPE_CHECKING:
    from .knowledge import Ban, Knowledge

Tests = frozenset[tuple[Atom | IsKnown, bool]]


@dataclass(frozen=True)
class AnswerGuard:
    """Belongs to an attribute on which a ban or a requirement depends."""

    thesaurus: Thesaurus
    restricting: tuple[str, ...] = ()  # the values that rule items out
    phrases: frozenset[str] = frozenset()  # those of them that are sought with `contains`
    lifting: frozenset[str] = frozenset()  # the values that let items in, and must never be assumed

    def near(self, answer: str) -> list[str]:
        """The restricting values that an undeclared answer may mean, though it does not match them."""
        return [
            value
            for value in self.restricting
            if not (value in self.phrases and value in fold(answer))
            and self.thesaurus.may_mean(answer, value)
        ]

    def member(self, answer: str) -> list[str]:
        """What a set gains by this member, so that the ban is kept. Raises ValueError to query it."""
        meant = self.near(answer)
        if doubtful := self.lifting.intersection(meant):
            raise _query(answer, min(doubtful))
        return meant

    def text(self, answer: str) -> str:
        """A single answer cannot hold both, so a plural or the like is corrected, and the rest queried."""
        meant = self.member(answer)
        if len(meant) == 1 and any(
            is_respelling(answer, each) for each in self.thesaurus.spellings(meant[0])
        ):
            return meant[0]
        if meant:
            raise _query(answer, meant[0])
        return answer


def _query(answer: str, value: str) -> ValueError:
    return ValueError(
        f"{quote(answer)} looks like {quote(value)}, which rules items out; write that if it is meant, or "
        'else the knowledge must list this answer under "distinct"'
    )


class SupportingTests(Logic[Tests]):
    """Collects the tests that can help to give a condition a truth, each with the truth that it needs."""

    def test(self, test: Atom | IsKnown, truth: bool) -> Tests:
        return frozenset([(test, truth)])

    def all(self, booleans: Iterable[Tests], /) -> Tests:
        return frozenset().union(*booleans)

    any = all


def inherited_bans(knowledge: "Knowledge") -> dict[str, set["Ban"]]:
    """For each stereotype that brings any, its own bans and those of its ancestors."""
    children, found = defaultdict(list), defaultdict[str, set["Ban"]](set)
    for name, stereotype in knowledge.stereotypes.items():
        for parent in stereotype.parents:
            children[parent].append(name)
    pending = [(name, set(each.forbids)) for name, each in knowledge.stereotypes.items() if each.forbids]
    for name, bans in pending:
        if new := bans - found[name]:
            found[name] |= new
            pending += [(child, new) for child in children[name]]
    return dict(found)


def answer_guards(knowledge: "Knowledge") -> Mapping[str, AnswerGuard]:
    """By attribute, for those that a ban's trigger or a requirement reads."""
    logic = SupportingTests(knowledge.fitted)
    triggers = (
        trigger for name in inherited_bans(knowledge) for trigger in knowledge.stereotypes[name].triggers
    )
    required = [each.condition for each in knowledge.requirements]
    tests = logic.all(
        [*(logic.surely(each.when) for each in triggers), *(logic.surely(each, False) for each in required)]
    )
    read = {test.attribute for test, _ in tests}.union(*map(attributes_in, required))
    thesaurus, guards = Thesaurus([*knowledge.facets.values(), *knowledge.attributes.values()]), {}
    for name in read:
        is_open = knowledge.attributes[name].open
        own = [
            (test, truth)
            for test, truth in tests
            if is_open and isinstance(test, Atom) and test.attribute == name
        ]
        guards[name] = AnswerGuard(
            thesaurus,
            tuple(sorted({value for test, truth in own if truth for value in test.constant})),
            frozenset(
                value for test, _ in own if test.op not in ("in", "overlaps") for value in test.constant
            ),
            frozenset(value for test, truth in own if not truth for value in test.constant),
        )
    return guards
