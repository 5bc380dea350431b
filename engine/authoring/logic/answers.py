"""A few answers to an attribute that stand for all, since no trigger tells the others from them."""

import math
from collections.abc import Iterator, Sequence
from itertools import count, pairwise
from typing import Any

from ...frames.conditions import Atom, Compare, OneOf, Value
from ...frames.vocabulary import Attribute
from ...text import fold

REFUSED: Any = object()


def reading(attribute: Attribute, answer: Any) -> Value | None:
    """What an attribute makes of an answer: a value, None for unknown, or REFUSED."""
    try:
        value = attribute.read(answer)
    except ValueError:
        return REFUSED  # type: ignore[no-any-return]
    return 0.0 if value is None and attribute.type == "event" else value


def telling_answers(declared: Sequence[Attribute], atoms: Sequence[Atom]) -> list[Any]:
    """`declared` has the attribute as each version of the knowledge has it. Numbers come in order."""
    answers: list[Any] = []
    if numeric := [each for each in declared if each.numeric]:
        answers += _numbers(numeric, {number for atom in atoms for number in _constants(atom)})
    if any(each.type == "boolean" for each in declared):
        answers += [False, True]
    answers += _words([each for each in declared if not each.numeric and each.type != "boolean"])
    return [answer for answer in answers if any(reading(each, answer) is not REFUSED for each in declared)]


def _constants(atom: Atom) -> list[float]:
    if isinstance(atom, OneOf):
        return [value for value in atom.values if isinstance(value, float)]
    return [atom.number] if isinstance(atom, Compare) else []


def _numbers(declared: Sequence[Attribute], constants: set[float]) -> list[float]:
    """Each constant and the whole numbers next to it; a fraction only where no whole number fits."""
    low, high = max(each.min for each in declared), min(each.max for each in declared)
    bounds = {bound for each in declared for bound in (each.min, each.max) if math.isfinite(bound)}
    numbers = set(constants) or {_middling(low, high)}
    for constant in constants:
        numbers.add(min(math.ceil(constant) - 1.0, math.nextafter(constant, -math.inf)))
        numbers.add(max(math.floor(constant) + 1.0, math.nextafter(constant, math.inf)))
    for below, above in pairwise(sorted(constants | bounds)):
        if math.floor(below) + 1 >= above:
            numbers.add(_between(below, above, bounds - constants))
    if not any(low <= number <= high for number in numbers):
        numbers.add(_middling(low, high))
    return [int(each) if each.is_integer() and abs(each) < 1e15 else each for each in sorted(numbers)]


def _middling(low: float, high: float) -> float:
    middle = low / 2 + high / 2
    return min(max(float(round(middle)) if math.isfinite(middle) else 1.0, low), high)


def _between(below: float, above: float, free_bounds: set[float]) -> float:
    middle = below / 2 + above / 2
    rounded = (number for digits in range(1, 16) if below < (number := round(middle, digits)) < above)
    return next(iter(free_bounds & {below, above}), next(rounded, middle))


def _words(declared: Sequence[Attribute]) -> list[str]:
    words = {fold(value): value for each in declared for value in each.values}
    meanings = [each.spellings for each in declared]
    aliases = (alias for each in declared for own in each.aliases.values() for alias in own)
    words |= {
        fold(alias): alias for alias in aliases if len({each.get(fold(alias)) for each in meanings}) > 1
    }
    unlisted = (word for word in _other_words() if not any(word in each for each in meanings))
    return [*words.values(), *([next(unlisted)] if any(each.open for each in declared) else [])]


def _other_words() -> Iterator[str]:
    yield "something else"
    yield from (f"something else {number}" for number in count(2))
