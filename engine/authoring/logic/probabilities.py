"""Stereotypes' probabilities in an order encoding: they take few values, with a literal for each."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from itertools import accumulate

from ...inference.circuit import EVER, NEVER
from ...inference.model import NEGLIGIBLE, tidy, union
from .encoding import SemanticsEncoding
from .simulation import Example

MOST_LEVELS = 1024  # distinct probabilities that one stereotype's triggers may add up to


class TooManyLevels(Exception):
    pass


class OrderEncoding:
    """The probabilities that a stereotype may have, from the lowest."""

    def __init__(self, levels: list[float], at_least: list[int]) -> None:
        self.levels, self._at_least = levels, at_least

    def above(self, chance: float) -> int:
        """The literal of "its probability is higher than this"."""
        return self._at_least[bisect_right(self.levels, chance + NEGLIGIBLE)]

    def level(self, example: Example) -> float:
        """Its probability for a person for whom it is active."""
        return self.levels[self._reached(example) - 1]

    def around(self, example: Example) -> list[int]:
        """The two literals that pin that probability down."""
        reached = self._reached(example)
        return self._at_least[reached - 1 : reached + 1]

    def _reached(self, example: Example) -> int:
        return bisect_left(self._at_least, True, key=lambda literal: not example[literal])


class ProbabilityEncoding:
    def __init__(self, conclusions: SemanticsEncoding) -> None:
        self.conclusions, self.space = conclusions, conclusions.space
        self._owns: dict[str, dict[float, int]] = {}
        self._ladders: dict[str, OrderEncoding] = {}

    def ladder(self, name: str) -> OrderEncoding:
        """Raises TooManyLevels."""
        if name not in self._ladders:
            either, reaching = self.conclusions.any, defaultdict(list)
            for heir in self.conclusions.heirs[name]:
                for level, literal in self._own(heir).items():
                    reaching[level].append(literal)
            levels = sorted(reaching)
            rungs = (either(reaching[level]) for level in reversed(levels))
            at_least = accumulate(rungs, lambda higher, rung: either([higher, rung]), initial=NEVER)
            self._ladders[name] = OrderEncoding(levels, list(at_least)[::-1])
        return self._ladders[name]

    def triggers(self, name: str) -> list[tuple[float, int]]:
        """The probability and the literal of each."""
        chances = (trigger.probability for trigger in self.conclusions.knowledge.stereotypes[name].triggers)
        return sorted(zip(chances, self.conclusions.fired[name], strict=True))

    def _own(self, name: str) -> dict[float, int]:
        """For each probability, the literal of "it is kept, and its true triggers give at least this"."""
        if name not in self._owns:
            space, reached = self.space, {0.0: EVER}
            for chance, fired in self.triggers(name):
                for level, literal in list(reached.items()):
                    joint = tidy(union(level, chance))
                    reached[joint] = space.any([reached.get(joint, NEVER), space.both(literal, fired)])
                if len(reached) > MOST_LEVELS:
                    raise TooManyLevels
            kept = self.conclusions.kept[name]
            self._owns[name] = {level: space.both(kept, each) for level, each in reached.items() if level}
        return self._owns[name]
