"""Attributes, which may be known about a person, and facets, which are inferred."""

import math
import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar

from ..text import TRUTHS, fold, quote, suggest, without_zeros
from .answer_guard import AnswerGuard
from .operators import Sort, Value
from .scalars import is_unknown, read_word, show_number
from .texts import NO_TEXT, LocalizedText


@dataclass(frozen=True, kw_only=True)
class Valued:
    name: str
    description: LocalizedText = NO_TEXT
    label: LocalizedText = NO_TEXT  # what visitors read in place of the name
    labels: Mapping[str, LocalizedText] = field(default_factory=dict)  # the same, by folded value
    values: tuple[str, ...] = ()  # of an open one: those known so far
    open: bool = False  # takes values beyond those listed
    aliases: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    distinct: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # by value: its mere look-alikes

    @cached_property
    def spellings(self) -> dict[str, str]:
        """Each folded spelling, and the value it stands for."""
        others = {fold(alias): value for value, aliases in self.aliases.items() for alias in aliases}
        return {fold(value): value for value in self.values} | others

    def find(self, written: str) -> str | None:
        """A spreadsheet's 7.0 is the value 7, and its TRUE the first of the values yes and no."""
        key = fold(written)
        return self.spellings.get(key) or self.spellings.get(without_zeros(key)) or self._answers.get(key)

    @cached_property
    def _answers(self) -> dict[str, str]:
        meanings = {TRUTHS.get(fold(value)): value for value in self.values[:3]}
        if self.open or meanings.keys() != {True, False} or len(self.values) != 2:
            return {}
        return {word: meanings[truth] for word, truth in TRUTHS.items()}

    def value(self, raw: object) -> str:
        """A listed value, as it is declared."""
        text = read_word(raw)
        found = self.find(text)
        if found is None and isinstance(raw, bool):
            found = next((value for value in self.values if TRUTHS.get(fold(value)) is raw), None)
        if found is None:
            raise ValueError(f"{quote(text)} is not a value of {self.name}; {suggest(text, self.values)}")
        return found


@dataclass(frozen=True, kw_only=True)
class Facet(Valued):
    exclusive: bool = False
    weight: float = 1.0
    taste: bool = True  # false: for bans only, so never rated, learned, scored or given as a reason
    bands: Mapping[str, tuple[float, float]] = field(default_factory=dict)  # from the first, below the second


@dataclass(frozen=True, kw_only=True)
class Attribute(Valued, ABC):
    """Something that may be known about a person. Each type is a subclass, in attribute_types.py."""

    type: ClassVar[str]  # its name in the YAML
    sort: ClassVar[Sort]  # which operators apply, and how the kernel and tables hold it
    keys: ClassVar[tuple[str, ...]] = ()  # those keys of a declaration that not every type takes
    default: ClassVar[Value | None] = None  # its value without an answer; None is unknown

    ask: LocalizedText = NO_TEXT
    sensitive: bool = False
    context: bool = False  # of the situation: the caller gives it, and it is never asked
    min: float = -math.inf
    max: float = math.inf
    years_since: str | None = None
    likes: str | None = None
    guard: AnswerGuard | None = field(default=None, compare=False, repr=False)  # if it can rule items out

    @property
    def numeric(self) -> bool:
        return self.sort == "number"

    @property
    def bounds(self) -> str:
        """The range in words, or "" without one."""
        if math.isfinite(self.min) and math.isfinite(self.max):
            return f"from {show_number(self.min)} to {show_number(self.max)}"
        limits = (("at least", self.min), ("at most", self.max))
        return " and ".join(f"{word} {show_number(limit)}" for word, limit in limits if math.isfinite(limit))

    def read(self, raw: object) -> Value | None:
        """The value that `raw` stands for; None if it is unknown. Raises ValueError with the cause."""
        declared = self.find(raw) if isinstance(raw, str) else None
        return None if declared is None and is_unknown(raw) else self.parse(declared or raw)

    @abstractmethod
    def parse(self, raw: object) -> Value | None:
        """Like `read`, for an answer that is no mark for unknown."""

    @abstractmethod
    def json_schema(self) -> dict[str, Any]:
        """Of an answer in its plain spelling."""

    @property
    def menu(self) -> tuple[str, ...]:
        """The answers that a consultation lists."""
        return ()

    def member(self, raw: object) -> str | None:
        """The value of a choice or a text, or one member of a set."""
        if isinstance(raw, str) and (found := self.find(raw)) is not None:
            return found
        if is_unknown(raw):
            return None
        return (self.find(text := read_word(raw)) or text) if self.open else self.value(raw)


def several(raw: object) -> list[object]:
    """A list as it is; text with several values split."""
    if isinstance(raw, str):
        return [part.strip(" '\"") for part in re.split("[|;,]", raw.strip().strip("[]")) if part.strip()]
    if isinstance(raw, Mapping):
        raise ValueError("a list is expected, not name: value pairs")
    return list(raw) if isinstance(raw, Iterable) else [raw]


def show_value(value: Value) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, frozenset):
        return f"[{', '.join(sorted(value))}]"
    return quote(value) if isinstance(value, str) else show_number(value)
