"""Experta, made safe to rely on. No other module imports it.

Version 1.9.4 needs a removed alias to import, configures logging, can fire cancelled activations, breaks
agenda ties at random, and joins without an index. Each is corrected here, by subclassing.
"""

import bisect
import collections
import collections.abc
import logging
import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from operator import attrgetter
from typing import Any, TypeVar


@contextmanager
def _importable() -> Iterator[None]:
    lent = "Mapping" not in vars(collections)
    vars(collections).setdefault("Mapping", collections.abc.Mapping)
    logging.root.addHandler(placeholder := logging.NullHandler())  # makes its basicConfig() do nothing
    try:
        yield
    finally:
        logging.root.removeHandler(placeholder)
        if lent:
            del vars(collections)["Mapping"]


with _importable():
    from experta import AS, MATCH, NOT, TEST, DefFacts, Fact, KnowledgeEngine, L, P, Rule, W
    from experta.abstract import Strategy
    from experta.matchers import ReteMatcher
    from experta.matchers.rete import check, nodes, token

__all__ = ["AS", "MATCH", "NOT", "TEST", "DefFacts", "Engine", "Fact", "L", "P", "Rule", "W"]

# At INFO it logs facts, which are personal data.
logging.getLogger("experta").setLevel(logging.WARNING)

F = TypeVar("F", bound=Fact)
_KEY = attrgetter("key")
_BUILDING = threading.Lock()
_RESETTING = threading.Lock()  # a @DefFacts method is bound to whichever engine last looked at it


class _Bindings(dict[str, Any]):
    """Orders activations of one rule on the same facts in swapped roles."""

    def __lt__(self, other: "_Bindings") -> bool:
        return self._text() < other._text()

    def _text(self) -> list[str]:
        return sorted(repr(pair) for pair in self.items() if not pair[0].startswith("__"))


class TotalOrder(Strategy):
    """Higher salience first, then facts of higher `rank`, then older facts. No two activations tie."""

    def _update_agenda(self, agenda: Any, added: Iterable[Any], removed: Iterable[Any]) -> None:
        waiting = agenda.activations
        for activation in removed:
            key = self._key(activation)
            at = bisect.bisect_left(waiting, key, key=_KEY)
            if at < len(waiting) and waiting[at].key == key:
                del waiting[at]
        for activation in added:
            activation.key = self._key(activation)
            bisect.insort(waiting, activation, key=_KEY)

    @staticmethod
    def _key(activation: Any) -> tuple[Any, ...]:
        rule, facts = activation.rule, activation.facts
        rank = max((rank for fact in facts if isinstance(rank := fact.get("rank"), float)), default=0.0)
        ages = sorted([-fact["__factid__"] for fact in facts])
        return rule.salience, rank, ages, rule.__name__, _Bindings(activation.context)


class IndexedMatcher(ReteMatcher):
    """Gives each join one memory per value of its shared variables, so that joins take linear time."""

    @staticmethod
    def prepare_ruleset(engine: Any) -> Any:
        """Once per class: each preparation makes new patterns, which Experta remembers for ever."""
        kind = type(engine)
        if "_prepared" not in vars(kind):
            kind._prepared = ReteMatcher.prepare_ruleset(engine)
        return kind._prepared

    def build_network(self) -> None:
        with _BUILDING:
            super().build_network()
            check.FactCapture._instances.clear()  # or else one more is kept for every engine
        self.entries = {child.node.matcher.fact_type: child.callback for child in self.root_node.children}
        self.terminals: list[Any] = []
        self.memories: list[dict[Any, Any]] = []
        self._index(self.root_node, frozenset(), defaultdict(dict))

    def _index(self, node: Any, bound: frozenset[str], inputs: dict[Any, dict[str, Any]]) -> None:
        if isinstance(node, nodes.ConflictSetNode):
            self.terminals.append(node)
        for position, (child, callback) in enumerate(list(node.children)):
            if not isinstance(child, nodes.TwoInputNode):
                self._index(child, bound | _variables(child), inputs)
                continue
            sides = inputs[child]
            sides[callback.__name__] = (bound, node.children, position)
            if len(sides) == 2:
                left, right = sides["activate_left"][0], sides["activate_right"][0]
                memories: dict[Any, Any] = {}
                self.memories.append(memories)
                for _, links, at in sides.values():
                    links[at] = links[at]._replace(callback=_keyed(links[at], sorted(left & right), memories))
                self._index(child, left if isinstance(child, nodes.NotNode) else left | right, inputs)

    def changes(self, adding: Any = None, deleting: Any = None) -> tuple[list[Any], list[Any]]:
        for facts, wrap in ((deleting, token.Token.invalid), (adding, token.Token.valid)):
            for fact in facts or ():
                if enter := self.entries.get(type(fact)):
                    enter(wrap(fact))
        news = [end.get_activations() for end in self.terminals if end.added or end.removed]
        return [each for added, _ in news for each in added], [each for _, gone in news for each in gone]

    def reset(self) -> None:
        super().reset()
        for memories in self.memories:
            memories.clear()
        for terminal in self.terminals:
            terminal.get_activations()


def _variables(node: Any) -> set[str]:
    test: Any = getattr(node, "matcher", None)
    binds = isinstance(test, check.FeatureCheck) and isinstance(test.how, W) and test.how.__bind__
    return {binds} if binds else set()


def _keyed(link: Any, shared: list[str], memories: dict[Any, Any]) -> Callable[[Any], None]:
    join, activate = link

    def enter(arrival: Any) -> None:
        key = tuple([arrival.context[name] for name in shared])
        if key not in memories:
            join._reset()
            memories[key] = join.left_memory, join.right_memory
        join.left_memory, join.right_memory = memories[key]
        activate(arrival)

    return enter


class Engine(KnowledgeEngine):
    """An Experta engine whose facts can be looked up. It serves one thread at a time."""

    __strategy__ = TotalOrder
    __matcher__ = IndexedMatcher

    def reset(self, **kwargs: Any) -> None:
        self._indexes: dict[type, dict[tuple[str, ...], dict[Any, list[Any]]]] = defaultdict(dict)
        with _RESETTING:
            super().reset(**kwargs)

    def declare(self, *facts: Fact) -> Fact | None:
        last = super().declare(*facts)
        for fact in facts:
            for fields, index in self._indexes[type(fact)].items():
                index[tuple(map(fact.get, fields))].append(fact)
        return last

    def find(self, kind: type[F], /, **wanted: Any) -> list[F]:
        """The facts of a kind that have these field values, oldest first."""
        fields = tuple(wanted)
        if (index := self._indexes[kind].get(fields)) is None:
            index = self._indexes[kind][fields] = defaultdict(list)
            for fact in self.facts.values():
                if type(fact) is kind:
                    index[tuple(map(fact.get, fields))].append(fact)
        return [fact for fact in index.get(tuple(wanted.values()), ()) if fact.__factid__ in self.facts]

    def conclude(self, facts: Iterable[Fact]) -> None:
        """Start afresh from these facts, and fire rules until none is left."""
        self.reset()
        self.declare(*facts)
        self.run()
