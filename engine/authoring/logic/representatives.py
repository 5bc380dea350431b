"""Representative answers to an attribute: one from each class of answers that no trigger tells apart."""

import math
from collections.abc import Iterator, Sequence
from itertools import chain, combinations, count, islice, pairwise
from typing import Any

from ...frames.conditions import Atom, atoms_in, resolved
from ...frames.dates import Today, date_of, day_number, today
from ...frames.knowledge import Knowledge
from ...frames.operators import OPERATORS, Sort, Value, contains, overlaps
from ...frames.vocabulary import Attribute
from ...text import fold

MOST_PARTS = 8  # sought with `contains` in one text; all 256 combinations of so many are tried


def accepts(attribute: Attribute, answer: object) -> bool:
    try:
        attribute.read(answer)
    except ValueError:
        return False
    return True


def value_of(attribute: Attribute, answer: object) -> Value | None:
    """What an attribute makes of an answer. One that it refuses counts as none."""
    value = attribute.read(answer) if accepts(attribute, answer) else None
    return attribute.default if value is None else value


def representatives(
    declared: Sequence[Attribute], atoms: Sequence[Atom], versions: Sequence[Knowledge]
) -> tuple[list[Any], str]:
    """The answers, with numbers and dates in order; and why they may not stand for all, or "" if they do.

    `declared` has the attribute as each version of the knowledge has it, and `atoms` their tests of it.
    """

    def of(*sorts: Sort) -> list[Attribute]:
        return [each for each in declared if each.sort in sorts]

    constants = {each for atom in atoms for each in _constants(atom)}
    answers: list[Any] = []
    caveat = ""
    if of("number"):
        answers += _numbers(of("number"), {each for each in constants if isinstance(each, float)})
    if of("date"):
        dates = {each for each in map(resolved, constants) if accepts(of("date")[0], each)} or {today()}
        answers += sorted({date_of(day_number(date) + step) for date in dates for step in (-1, 0, 1)})
        if len({isinstance(each, Today) for each in constants}) > 1:
            caveat = f"it is compared with today and with fixed dates, so the findings are those of {today()}"
    if of("boolean"):
        answers += [False, True]
    answers += _words(of("text", "set"))
    if any(each.open for each in declared):
        tests = {atom.op: OPERATORS[atom.op] for atom in atoms if OPERATORS[atom.op].sorts}
        if parts := _parts(atoms):
            answers += _texts(declared[0].name, parts, versions)
        if len(parts) > MOST_PARTS:
            caveat = f"{len(parts)} parts are sought in it, and not every combination of them was tried"
        if others := [op for op, each in tests.items() if each.holds not in (overlaps, contains)]:
            caveat = f'"{others[0]}" was tried only on the values that the triggers name'
    return [answer for answer in answers if any(accepts(each, answer) for each in declared)], caveat


def _constants(atom: Atom) -> frozenset[Any]:
    return atom.constant if isinstance(atom.constant, frozenset) else frozenset([atom.constant])


def _parts(atoms: Sequence[Atom]) -> list[str]:
    return sorted({part for atom in atoms if atom.op == "contains" for part in atom.constant})


def _texts(name: str, parts: list[str], versions: Sequence[Knowledge]) -> list[str]:
    """A text for each combination of the parts: of too many, the smallest, and those within one trigger."""
    triggers = (one for each in versions for own in each.stereotypes.values() for one in own.triggers)
    together = [_parts([atom for atom in atoms_in(each.when) if atom.attribute == name]) for each in triggers]
    chosen: dict[tuple[str, ...], None] = {}
    for group in (parts, *together):
        subsets = chain.from_iterable(combinations(group, size) for size in range(len(group) + 1))
        chosen |= dict.fromkeys([*islice(subsets, max(2**MOST_PARTS, len(group) + 1)), tuple(group)])
    # With a sign that no part has between them, no further part arises by chance.
    used = "".join(parts)
    sign = next(each for each in chain("/+*", map(chr, count(0x2500))) if each not in used)
    return [sign.join(some) + sign for some in chosen]


def _numbers(declared: Sequence[Attribute], constants: set[float]) -> list[float]:
    """Each constant and the whole numbers next to it; a fraction only where no whole number fits."""
    low, high = max(each.min for each in declared), min(each.max for each in declared)
    bounds = {bound for each in declared for bound in (each.min, each.max) if math.isfinite(bound)}
    numbers = set(constants) or {_midpoint(low, high)}
    for constant in constants:
        numbers.add(min(math.ceil(constant) - 1.0, math.nextafter(constant, -math.inf)))
        numbers.add(max(math.floor(constant) + 1.0, math.nextafter(constant, math.inf)))
    for below, above in pairwise(sorted(constants | bounds)):
        if math.floor(below) + 1 >= above:
            numbers.add(_between(below, above, bounds - constants))
    if not any(low <= number <= high for number in numbers):
        numbers.add(_midpoint(low, high))
    return [int(each) if each.is_integer() and abs(each) < 1e15 else each for each in sorted(numbers)]


def _midpoint(low: float, high: float) -> float:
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
