"""Name resolution and type checking: parsed operands become the tests of a condition, or errors."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from ..text import fold, near_miss, quote, suggest
from .attribute_types import TextAttribute
from .conditions import Always, Atom, Condition, Fits, IsKnown, Not, Reference, Relation, RelationTerm
from .dates import ISO_DATE, Today, read_date
from .operators import OPERATORS, Sort, Value
from .scalars import Names, read_boolean, read_number, read_word
from .vocabulary import Attribute

_READERS: dict[Sort, Callable[[str], Value]] = {
    "number": read_number,
    "date": read_date,
    "boolean": read_boolean,
}


@dataclass
class ConditionError(Exception):
    code: str
    start: int
    stop: int
    message: str
    hint: str = ""


class Operand(NamedTuple):
    kind: str  # number, date, text, name, field, list, call, or offset: `today` plus the days in `word`
    word: str
    start: int
    stop: int
    parts: tuple["Operand", ...] = ()

    def fault(self, message: str, hint: str = "", code: str = "trigger") -> ConditionError:
        return ConditionError(code, self.start, self.stop, message, hint)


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
        self.references: list[Reference] = []  # of the condition in hand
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
            hint = 'for one of several values write job in ["a", "b"]'
            if self.attribute_names.find(operand.word):
                hint = "its name goes without quotes"
            raise operand.fault("an attribute is expected here", hint)
        hint = suggest(operand.word, self.attributes)
        if self.items and not near_miss(operand.word, self.attributes):
            hint = f"for a column of the catalogue write item.{operand.word}; or else {hint}"
        if fold(operand.word) in ("yes", "true", "all", "everybody", "everyone"):
            hint = "for everybody, write always"
        if fold(operand.word) == "today":
            hint = "compare today with an attribute of type: date"
        if stereotype := self.stereotypes.find(operand.word):
            hint = f"for the stereotype, write fits({stereotype})"
        raise operand.fault(f"{quote(operand.word)} is not an attribute", hint, "unknown-name")

    def _alone(self, operand: Operand, text: str) -> Condition:
        if operand.kind == "call" and operand.word != "km":
            return self._call(operand, text)
        if operand.kind == "field":
            return self._relation(operand, "==", operand._replace(kind="name", word="true"), text)
        attribute = self._needed_attribute(operand)
        if attribute.sort != "boolean":
            hint = f"compare it with a value, or write known({attribute.name})"
            raise operand.fault(f"{attribute.name} is not a yes or no", hint)
        return Atom(attribute.name, "in", frozenset([True]), text=text)

    def _call(self, call: Operand, text: str) -> Condition:
        if call.word not in ("known", "fits"):
            raise call.fault(f"{quote(call.word)} is not a function", suggest(call.word, ("known", "fits")))
        if len(call.parts) != 1:
            raise call.fault(f"{call.word}(…) takes one name")
        (named,) = call.parts
        if call.word == "known" and named.kind == "field":
            return Relation("known", (self._term(named, "text"),), text=text)
        if call.word == "known":
            return IsKnown(self._needed_attribute(named).name, text=text)
        if (stereotype := self.stereotypes.find(named.word)) is None:
            hint = suggest(named.word, self.stereotypes.names)
            raise named.fault(f"{quote(named.word)} is not a stereotype", hint, "unknown-name")
        self.references.append(Reference("fits", stereotype, call.start, call.stop))
        return Fits(stereotype, text=text)

    def _relate(self, left: Operand, op: str, right: Operand, text: str) -> Condition:
        operator, first, second = OPERATORS[op], self._attribute(left), self._attribute(right)
        takes_list = operator.sorts and operator.sorts[1] == "set"
        if first and right.kind == "name" and takes_list and self.list_names.find(right.word):
            second = None
        if first and second and first.find(right.word) and not self.items:
            second = None  # an unquoted value that is also an attribute's name
        for subject, other in ((left, right), (right, left)):
            self._refuse_null(subject, other)
        if not operator.any_member or (first and second) or {left.kind, right.kind} & {"field", "call"}:
            return self._relation(left, op, right, text)
        if self.items and not (first or second) and "date" in map(self._sort, (left, right)):
            return self._relation(left, op, right, text)
        if not second and (left.kind == "name" or right.kind != "name"):
            return self._atom(self._needed_attribute(left), op, left, right, text)
        attribute = self._needed_attribute(right)
        if operator.mirrored is None:
            raise right.fault(f'the attribute goes before "{op}"', f"write {attribute.name} {op} …")
        if takes_list and attribute.sort != "set":
            raise right.fault(
                f"{attribute.name} holds one value, not several", f"write {attribute.name} == …"
            )
        if op == "in":
            return Atom(attribute.name, "overlaps", frozenset([self._constant(left, attribute)]), text=text)
        return self._atom(attribute, operator.mirrored, right, left, text)

    def _refuse_null(self, subject: Operand, other: Operand) -> None:
        """A bare null or None would pass for the text "null", which nobody's missing answer equals."""
        attribute = self._attribute(subject)
        for part in other.parts if other.kind == "list" else [other]:
            is_null = (
                part.kind == "name" and fold(part.word) in ("null", "none") and not self._attribute(part)
            )
            if is_null and (subject.kind == "field" or (attribute and not attribute.find(part.word))):
                known = f"known({'item.' * (subject.kind == 'field')}{subject.word})"
                hint = f"write {known} or not {known}; for the word itself, write {quote(part.word)}"
                raise part.fault(f"{part.word} is not a value, so nothing can be compared with it", hint)

    def _atom(self, attribute: Attribute, op: str, left: Operand, right: Operand, text: str) -> Condition:
        """`left` names the attribute, and `right` is a constant."""
        name, sort = attribute.name, attribute.sort
        takes, against = OPERATORS[op].sorts or (None, None)
        if sort == "set" and op == "contains":
            return Atom(name, "overlaps", frozenset([self._constant(right, attribute)]), text=text)
        if sort == "set" and takes != "set":
            hint = f"{name} overlaps […]" if against == "set" else f"{quote(right.word)} in {name}"
            raise left.fault(f"{name} holds several values", f"write {hint}")
        if takes == "set" and sort != "set":
            raise left.fault(f"{name} holds one value, not several", f"write {name} in …")
        if takes not in (None, sort) and op != "in":
            raise left.fault(f'"{op}" takes {takes}, but {name} is declared as {attribute.type}')
        if against == "set":
            values = frozenset(self._constant(member, attribute) for member in self._members(right))
            return Atom(name, op, values, text=text)
        if right.kind == "list" or (
            right.kind == "name" and self.list_names.find(right.word) and not attribute.find(right.word)
        ):
            hint = 'join the tests with "or"' if against else f'write "{name} in …"'
            raise right.fault("one value is expected here, not a list", hint)
        if against:
            return Atom(name, op, frozenset([self._literal(right, against)]), text=text)
        if sort in ("number", "date"):
            return Atom(name, op, self._scalar(right, sort), text=text)
        if op not in ("==", "!="):
            raise left.fault(f"{name} is not a number, so it has no order", "use ==, != or in")
        equal = Atom(name, "in", frozenset([self._constant(right, attribute)]), text=text)
        return equal if op == "==" else Not(equal, text=text)

    def _members(self, operand: Operand) -> Iterable[Operand]:
        if operand.kind == "list":
            return operand.parts
        if operand.kind != "name":
            raise operand.fault("a list is expected here", f"write [{quote(operand.word)}]")
        if (name := self.list_names.find(operand.word)) is None:
            raise operand.fault(
                f"{quote(operand.word)} is not a list", suggest(operand.word, self.lists), "unknown-name"
            )
        self.used_lists.add(name)
        self.references.append(Reference("list", name, operand.start, operand.stop))
        return [operand._replace(kind="text", word=member) for member in self.lists[name]]

    def _constant(self, operand: Operand, attribute: Attribute) -> Value:
        """The operand as a value of the attribute, in the form in which values match."""
        if attribute.sort in _READERS or operand.parts or operand.kind == "offset":
            return self._literal(operand, attribute.sort)
        if attribute.open:
            value = attribute.find(operand.word) or str(self._literal(operand, "text", str.strip))
            if not isinstance(attribute, TextAttribute):  # a type with a spelling of its own
                value = str(self._literal(operand, "text", lambda word: str(attribute.parse(word))))
            self.mentioned[attribute.name].add(value)
            return fold(value)
        if (found := attribute.find(operand.word)) is None:
            message = f"{quote(operand.word)} is not a value of {attribute.name}"
            raise operand.fault(message, suggest(operand.word, attribute.values), "unknown-name")
        return fold(found)

    def _scalar(self, operand: Operand, sort: Sort) -> Value | Today:
        if sort == "date" and self._is_today(operand):
            return Today(int(operand.word) if operand.kind == "offset" else 0)
        return self._literal(operand, sort)

    def _is_today(self, operand: Operand) -> bool:
        return operand.kind == "offset" or (operand.kind == "name" and fold(operand.word) == "today")

    def _literal(self, operand: Operand, sort: Sort, form: Callable[[str], str] = fold) -> Value:
        if operand.kind == "offset":
            raise operand.fault("only a date can be compared with today", "declare it with type: date")
        if operand.kind in ("list", "call", "field") or not operand.word.strip():
            raise operand.fault(
                "one plain value is expected here", "known(…) tests whether an attribute has a value"
            )
        try:
            return _READERS[sort](operand.word) if sort in _READERS else form(read_word(operand.word))
        except ValueError as error:
            hint = suggest(operand.word, self.attributes) if operand.kind == "name" and self.items else ""
            raise operand.fault(str(error), hint) from None

    def _relation(self, left: Operand, op: str, right: Operand, text: str) -> Condition:
        if not self.items:
            hint = "conditions between fields, and on items, go under require:"
            raise left._replace(stop=right.stop).fault(
                "a trigger compares one attribute with constants", hint
            )
        told = [sort for sort in map(self._sort, (left, right)) if sort and sort != "set"]
        if (
            op == "in"
            and right.kind == "list"
            and {part.kind for part in right.parts} in ({"number"}, {"date"})
        ):
            sorts: tuple[Sort, Sort] = (self._sort(right.parts[0]) or "text", "set")
        elif declared := OPERATORS[op].sorts:
            sorts = declared
        elif op in ("==", "!="):
            sorts = (told[0], told[0]) if told else ("text", "text")
        else:
            dated = "date" in told or any(ISO_DATE.fullmatch(each.word) for each in (left, right))
            sorts = ("date", "date") if dated else ("number", "number")
        terms = (self._term(left, sorts[0]), self._term(right, sorts[1], sorts[0]))
        if sorts[0] == "text" and op in ("==", "!="):  # a cell may hold several values
            equal = Relation("in", terms, text=text)
            return equal if op == "==" else Not(equal, text=text)
        return Relation(op, terms, text=text)

    def _sort(self, operand: Operand) -> Sort | None:
        if attribute := self._attribute(operand):
            return attribute.sort
        if operand.kind == "name" and fold(operand.word) in ("true", "false", "yes", "no"):
            return "boolean"
        if operand.kind == "date" or self._is_today(operand):
            return "date"
        return "number" if operand.kind in ("number", "call") else None

    def _term(self, operand: Operand, sort: Sort, members: Sort = "text") -> RelationTerm:
        if operand.kind == "field":
            if not self.items:
                raise operand.fault("a trigger cannot look at items", "conditions on items go under require:")
            return RelationTerm("item", operand.word, sort)
        if operand.kind == "call":
            if (
                operand.word != "km"
                or len(operand.parts) != 4
                or sort != "number"
                or any(p.parts for p in operand.parts)
            ):
                hint = "write km(latitude, longitude, latitude, longitude) < 50"
                raise operand.fault("only the distance between two places can be compared", hint)
            return RelationTerm("km", tuple(self._term(part, "number") for part in operand.parts), sort)
        if attribute := self._attribute(operand):
            if attribute.sort != sort:
                raise operand.fault(
                    f"{attribute.name} is declared as {attribute.type}, but {sort} is needed here"
                )
            return RelationTerm("person", attribute.name, sort)
        if sort == "set" and (operand.kind != "name" or self.list_names.find(operand.word)):
            return RelationTerm(
                "constant", frozenset(self._literal(part, members) for part in self._members(operand)), sort
            )
        if operand.kind == "name" and sort != "boolean" and not (sort == "date" and self._is_today(operand)):
            self._needed_attribute(operand)  # a misspelt attribute must not pass for text
        return RelationTerm("constant", self._scalar(operand, sort), sort)
