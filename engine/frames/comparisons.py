"""What the names in a condition mean, and which comparisons make sense."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from ..text import fold, near_miss, quote, suggest
from .conditions import Always, Compare, Condition, Fits, Has, Known, Not, OneOf, Relation, Sort, Term
from .scalars import Names, read_boolean, read_number, read_word
from .vocabulary import Attribute

_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "==": "==", "!=": "!="}
_SORTS: dict[str, Sort] = {"number": "number", "event": "number", "boolean": "boolean", "set": "set"}


@dataclass
class ConditionError(Exception):
    code: str
    start: int
    stop: int
    message: str
    mend: str = ""


class Operand(NamedTuple):
    kind: str  # number, text, name, field, list or call
    word: str
    start: int
    stop: int
    parts: tuple["Operand", ...] = ()

    def fault(self, message: str, mend: str = "", code: str = "trigger") -> ConditionError:
        return ConditionError(code, self.start, self.stop, message, mend)


class _AlreadyReported(Exception):
    """The condition uses an attribute whose own declaration is at fault."""


class Scope:
    """The names that conditions may use. It notes which lists and which open values they do use."""

    def __init__(
        self,
        attributes: Mapping[str, Attribute | None],
        lists: Mapping[str, tuple[str, ...]],
        stereotypes: Names,
    ) -> None:
        self.attributes, self.lists, self.stereotypes = attributes, lists, stereotypes
        self.attribute_names, self.list_names = Names(attributes, "an attribute"), Names(lists, "a list")
        self.items = False  # whether item.column may be used
        self.errors: list[ConditionError] = []
        self.used_lists: set[str] = set()
        self.mentioned: dict[str, set[str]] = defaultdict(set)

    def alone(self, operand: Operand, text: str) -> Condition:
        return self._noting_errors(lambda: self._alone(operand, text))

    def relate(self, left: Operand, op: str, right: Operand, text: str) -> Condition:
        text = " ".join(text.split())
        if op.startswith("not "):
            return Not(self.relate(left, op[4:], right, text), text=text)
        return self._noting_errors(lambda: self._relate(left, op, right, text))

    def _noting_errors(self, build: Callable[[], Condition]) -> Condition:
        try:
            return build()
        except ConditionError as error:
            self.errors.append(error)
        except _AlreadyReported:
            pass
        return Always()

    def _attribute(self, operand: Operand) -> Attribute | None:
        if operand.kind != "name" or (name := self.attribute_names.find(operand.word)) is None:
            return None
        if (attribute := self.attributes[name]) is None:
            raise _AlreadyReported
        return attribute

    def _needed_attribute(self, operand: Operand) -> Attribute:
        if attribute := self._attribute(operand):
            return attribute
        if operand.kind != "name":
            mend = 'for one of several values write job in ["a", "b"]'
            if self.attribute_names.find(operand.word):
                mend = "its name goes without quotes"
            raise operand.fault("an attribute is expected here", mend)
        mend = suggest(operand.word, self.attributes)
        if self.items and not near_miss(operand.word, self.attributes):
            mend = f"for a column of the catalogue write item.{operand.word}; or else {mend}"
        if fold(operand.word) in ("yes", "true", "all", "everybody", "everyone"):
            mend = "for everybody, write always"
        if stereotype := self.stereotypes.find(operand.word):
            mend = f"for the stereotype, write fits({stereotype})"
        raise operand.fault(f"{quote(operand.word)} is not an attribute", mend, "unknown-name")

    def _alone(self, operand: Operand, text: str) -> Condition:
        if operand.kind == "call" and operand.word != "km":
            return self._call(operand, text)
        if operand.kind == "field":
            return self._relation(operand, "==", operand._replace(kind="name", word="true"), text)
        attribute = self._needed_attribute(operand)
        if attribute.type != "boolean":
            mend = f"compare it with a value, or write known({attribute.name})"
            raise operand.fault(f"{attribute.name} is not a yes or no", mend)
        return OneOf(attribute.name, frozenset([True]), text=text)

    def _call(self, call: Operand, text: str) -> Condition:
        if call.word not in ("known", "fits"):
            raise call.fault(f"{quote(call.word)} is not a function", suggest(call.word, ("known", "fits")))
        if len(call.parts) != 1:
            raise call.fault(f"{call.word}(…) takes one name")
        (named,) = call.parts
        if call.word == "known" and named.kind == "field":
            return Relation("known", (self._term(named, "text"),), text=text)
        if call.word == "known":
            return Known(self._needed_attribute(named).name, text=text)
        if (stereotype := self.stereotypes.find(named.word)) is None:
            mend = suggest(named.word, self.stereotypes.names)
            raise named.fault(f"{quote(named.word)} is not a stereotype", mend, "unknown-name")
        return Fits(stereotype, text=text)

    def _relate(self, left: Operand, op: str, right: Operand, text: str) -> Condition:
        first, second = self._attribute(left), self._attribute(right)
        if op == "in" and first and right.kind == "name" and self.list_names.find(right.word):
            second = None
        if first and second and first.find(right.word) and not self.items:
            second = None  # an unquoted value that is also an attribute's name
        if op == "within" or (first and second) or {left.kind, right.kind} & {"field", "call"}:
            return self._relation(left, op, right, text)
        if op == "in" and second:
            if second.type != "set":
                raise right.fault(f"{second.name} holds one value, not several", f"write {second.name} == …")
            return Has(second.name, self._constant(left, second), text=text)
        if op == "in":
            return self._membership(left, right, text)
        if second or (left.kind != "name" and right.kind == "name"):
            left, op, right = right, _MIRRORED[op], left
        return self._comparison(self._needed_attribute(left), op, left, right, text)

    def _membership(self, left: Operand, right: Operand, text: str) -> Condition:
        if left.kind != "name" and right.kind == "name":
            self._needed_attribute(right)
        attribute = self._needed_attribute(left)
        if attribute.type == "set":
            raise left.fault(f"{attribute.name} holds several values", f'test each: "…" in {attribute.name}')
        values = frozenset(self._constant(member, attribute) for member in self._members(right))
        return OneOf(attribute.name, values, text=text)

    def _comparison(
        self, attribute: Attribute, op: str, left: Operand, right: Operand, text: str
    ) -> Condition:
        if attribute.type == "set":
            raise left.fault(
                f"{attribute.name} holds several values", f"write {quote(right.word)} in {attribute.name}"
            )
        if right.kind == "list" or (
            right.kind == "name" and self.list_names.find(right.word) and not attribute.find(right.word)
        ):
            raise right.fault("one value is expected here, not a list", f'write "{attribute.name} in …"')
        if attribute.numeric:
            return Compare(attribute.name, op, self._constant(right, attribute), text=text)
        if op not in ("==", "!="):
            raise left.fault(f"{attribute.name} is not a number, so it has no order", "use ==, != or in")
        equal = OneOf(attribute.name, frozenset([self._constant(right, attribute)]), text=text)
        return equal if op == "==" else Not(equal, text=text)

    def _members(self, operand: Operand) -> Iterable[Operand]:
        if operand.kind == "list":
            return operand.parts
        if operand.kind != "name":
            raise operand.fault('"in" needs a list', f"write [{quote(operand.word)}]")
        if (name := self.list_names.find(operand.word)) is None:
            raise operand.fault(
                f"{quote(operand.word)} is not a list", suggest(operand.word, self.lists), "unknown-name"
            )
        self.used_lists.add(name)
        return [operand._replace(kind="text", word=member) for member in self.lists[name]]

    def _constant(self, operand: Operand, attribute: Attribute) -> Any:
        """The operand as a value of the attribute, in the form in which values match."""
        if (sort := _SORTS.get(attribute.type)) in ("number", "boolean") or operand.parts:
            return self._literal(operand, sort or "text")
        if attribute.open:
            value = attribute.find(operand.word) or self._literal(operand, "text", str.strip)
            self.mentioned[attribute.name].add(value)
            return fold(value)
        if (found := attribute.find(operand.word)) is None:
            message = f"{quote(operand.word)} is not a value of {attribute.name}"
            raise operand.fault(message, suggest(operand.word, attribute.values), "unknown-name")
        return fold(found)

    def _literal(self, operand: Operand, sort: Sort, form: Callable[[str], str] = fold) -> Any:
        if operand.kind in ("list", "call", "field") or not operand.word.strip():
            raise operand.fault(
                "one plain value is expected here", "known(…) tests whether an attribute has a value"
            )
        try:
            if sort in ("number", "boolean"):
                return read_number(operand.word) if sort == "number" else read_boolean(operand.word)
            return form(read_word(operand.word))
        except ValueError as error:
            mend = suggest(operand.word, self.attributes) if operand.kind == "name" and self.items else ""
            raise operand.fault(str(error), mend) from None

    def _relation(self, left: Operand, op: str, right: Operand, text: str) -> Condition:
        if not self.items:
            mend = "conditions between fields, and on items, go under require:"
            raise left._replace(stop=right.stop).fault(
                "a trigger compares one attribute with constants", mend
            )
        sorts: tuple[Sort, Sort]
        if op in ("in", "within"):
            sorts = ("set" if op == "within" else "text", "set")
            if op == "in" and right.kind == "list" and {part.kind for part in right.parts} == {"number"}:
                sorts = ("number", "set")
        else:
            told = [sort for sort in map(self._sort, (left, right)) if sort and sort != "set"]
            sort = "number" if op not in ("==", "!=") else told[0] if told else "text"
            sorts = (sort, sort)
        return Relation(op, (self._term(left, sorts[0]), self._term(right, sorts[1], sorts[0])), text=text)

    def _sort(self, operand: Operand) -> Sort | None:
        if attribute := self._attribute(operand):
            return _SORTS.get(attribute.type, "text")
        if operand.kind == "name" and fold(operand.word) in ("true", "false", "yes", "no"):
            return "boolean"
        return "number" if operand.kind in ("number", "call") else None

    def _term(self, operand: Operand, sort: Sort, members: Sort = "text") -> Term:
        if operand.kind == "field":
            if not self.items:
                raise operand.fault("a trigger cannot look at items", "conditions on items go under require:")
            return Term("item", operand.word, sort)
        if operand.kind == "call":
            if (
                operand.word != "km"
                or len(operand.parts) != 4
                or sort != "number"
                or any(p.parts for p in operand.parts)
            ):
                mend = "write km(latitude, longitude, latitude, longitude) < 50"
                raise operand.fault("only the distance between two places can be compared", mend)
            return Term("km", tuple(self._term(part, "number") for part in operand.parts), sort)
        if attribute := self._attribute(operand):
            if self._sort(operand) != sort:
                raise operand.fault(
                    f"{attribute.name} is declared as {attribute.type}, but {sort} is needed here"
                )
            return Term("person", attribute.name, sort)
        if sort == "set" and (operand.kind != "name" or self.list_names.find(operand.word)):
            return Term(
                "constant", frozenset(self._literal(part, members) for part in self._members(operand)), sort
            )
        if operand.kind == "name" and sort != "boolean":
            self._needed_attribute(operand)  # a misspelt attribute must not pass for text
        return Term("constant", self._literal(operand, sort), sort)
