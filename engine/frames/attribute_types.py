"""The types of attributes, a class each: what it accepts, its keys in the YAML, and how it is asked for."""

import math
from typing import Any, ClassVar

from ..text import fold
from .dates import read_date
from .operators import Sort, Value
from .scalars import is_placeholder, read_boolean, read_number, show_number
from .vocabulary import Attribute, several

NOTHING = frozenset({"none", "nothing", "-", "–", "—"})  # how people write the empty set


class NumberAttribute(Attribute):
    type, sort = "number", "number"
    keys: ClassVar[tuple[str, ...]] = ("min", "max", "years_since")

    def read(self, raw: object) -> Value | None:
        """Of floats, only NaN is a mark for unknown."""
        return self.parse(raw) if type(raw) is float and raw == raw else super().read(raw)

    def parse(self, raw: object) -> float:
        number = raw if type(raw) is float and math.isfinite(raw) else read_number(raw)
        if not self.min <= number <= self.max:
            raise ValueError(f"{show_number(number)} is out of range; it must be {self.bounds}")
        return number

    def json_schema(self) -> dict[str, Any]:
        limits = {"minimum": self.min, "maximum": self.max}
        return {"type": "number"} | {key: limit for key, limit in limits.items() if math.isfinite(limit)}


class EventAttribute(NumberAttribute):
    """How often something happened."""

    type, keys, default = "event", (), 0.0

    def parse(self, raw: object) -> float:
        if (number := super().parse(raw)) % 1:
            raise ValueError(f"{show_number(number)} is not a count; it must be a whole number")
        return number

    def json_schema(self) -> dict[str, Any]:
        return super().json_schema() | {"type": "integer"}


class DateAttribute(Attribute):
    type, sort = "date", "date"

    def parse(self, raw: object) -> str:
        return read_date(raw)

    def json_schema(self) -> dict[str, Any]:
        return {"type": "string", "format": "date"}


class BooleanAttribute(Attribute):
    type, sort, keys = "boolean", "boolean", ("aliases",)

    def parse(self, raw: object) -> bool:
        return read_boolean(raw)

    @property
    def menu(self) -> tuple[str, ...]:
        return ("yes", "no")

    def json_schema(self) -> dict[str, Any]:
        return {"type": "boolean"}


class TextAttribute(Attribute):
    type = "text"
    sort: ClassVar[Sort] = "text"
    keys: ClassVar[tuple[str, ...]] = ("likes", "aliases", "distinct")

    def parse(self, raw: object) -> Value | None:
        answer = self.member(raw)
        if self.guard is None or answer is None or self.find(answer):
            return answer
        return self.member(self.guard.text(answer))

    def json_schema(self) -> dict[str, Any]:
        return {"type": "string"} | ({} if self.open else {"enum": list(self.values)})


class ChoiceAttribute(TextAttribute):
    type, keys = "choice", ("values", *TextAttribute.keys)

    @property
    def menu(self) -> tuple[str, ...]:
        return self.values


class SetAttribute(ChoiceAttribute):
    type, sort = "set", "set"

    def read(self, raw: object) -> Value | None:
        is_empty = isinstance(raw, str) and fold(raw) in NOTHING and self.find(raw) is None
        return frozenset() if is_empty else super().read(raw)

    def parse(self, raw: object) -> frozenset[str] | None:
        """None if all its members are marks for unknown."""
        written = [raw] if isinstance(raw, str) and self.find(raw) else several(raw)
        named = [each for each in written if fold(str(each)) not in NOTHING or self.find(str(each))]
        members = list(map(self.member, named))
        if self.guard:  # "not sure" must not pass for an answer that rules nothing out
            members = [
                None if each and not self.find(each) and is_placeholder(each) else each for each in members
            ]
        found = frozenset(member for member in members if member is not None)
        if self.guard is None or not found:
            return None if named and not found else found
        if None in members:
            raise ValueError("it is partly unknown, which could lift a ban; complete it, or leave it all out")
        meant = (value for member in found if not self.find(member) for value in self.guard.member(member))
        return found.union(self.find(value) or value for value in meant)

    def json_schema(self) -> dict[str, Any]:
        return {"type": "array", "items": super().json_schema()}


ATTRIBUTE_TYPES = {
    each.type: each
    for each in (
        NumberAttribute,
        ChoiceAttribute,
        TextAttribute,
        SetAttribute,
        BooleanAttribute,
        EventAttribute,
        DateAttribute,
    )
}
