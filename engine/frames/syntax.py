"""The grammar of triggers and requirements. They are parsed, never evaluated as Python."""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from ..text import quote
from .conditions import Always, And, Condition, Not, Or
from .operators import OPERATORS
from .scope import ConditionError, Operand, Scope

MOST_LETTERS = 20_000
MOST_NESTING = 40
KEYWORDS = frozenset({"and", "or", "not", "in", "within", "always"})

_TOKEN = re.compile(
    r"""[\s\u200b\ufeff]*+(?:
      (?P<date>\d{4}-\d\d-\d\d(?!\w))
    | (?P<number>[-+−–]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?(?![\w.]))
    | (?P<field>(?i:item)\.(?:`[^`]+`|[\w\u0300-\u036f]+))
    | (?P<name>[\w\u0300-\u036f]+|`[^`]+`)
    | (?P<text>"[^"]*"|'[^']*'|[“„”][^“”"]*[”“"]|[‘‚’][^‘’']*[’‘']|«[^»]*»)
    | (?P<sign>[=!<>]=|=[<>]|<>|&&|\|\||[^\s\u200b\ufeff])
    )""",
    re.VERBOSE,
)
_SPELLINGS = {
    "=": "==", "<>": "!=", "≠": "!=", "≤": "<=", "=<": "<=", "≥": ">=", "=>": ">=",
    "&&": "and", "&": "and", "||": "or", "|": "or", "!": "not",
}  # fmt: skip
_HINTS = {
    ",": 'write decimals with a point, lists in [ ], and join conditions with "and" or "or"',
    "%": "write the number alone",
    "between": "write a range as 20 <= age <= 60",
    **dict.fromkeys(("includes", "has"), 'write the value first, as in "hiking" in hobbies'),
}


class Token(NamedTuple):
    kind: str  # date, number, field, name, text, sign (keywords too) or end
    word: str
    start: int
    stop: int


def parse_condition(text: str, scope: Scope) -> Condition:
    """Raises ConditionError on bad syntax. Unknown names go to `scope.errors`, so that all are told."""
    if len(text) > MOST_LETTERS:
        message = f"this condition is longer than {MOST_LETTERS:,} characters"
        raise ConditionError("limit", 0, 1, message, "put long runs of values under lists:")
    scope.references.clear()
    condition = _Parser(text, scope).whole()
    return replace(condition, source=text, references=tuple(scope.references))


def tokens(text: str) -> list[Token]:
    return list(map(_token, _TOKEN.finditer(text.rstrip().rstrip("\u200b\ufeff "))))


def _token(match: re.Match[str]) -> Token:
    kind = str(match.lastgroup)
    word = match[kind]
    if kind == "name" and word.lower() in KEYWORDS:
        return Token("sign", word.lower(), *match.span(kind))
    if kind == "sign":
        word = _SPELLINGS.get(word, word)
    elif kind == "text":
        word = word[1:-1]
    else:
        word = (word[5:] if kind == "field" else word).strip("`")
    return Token(kind, word, *match.span(kind))


class _Parser:
    def __init__(self, text: str, scope: Scope) -> None:
        self.text, self.scope = text.rstrip(), scope
        end = Token("end", "", len(self.text), len(self.text) + 1)
        self.tokens = [*tokens(text), end, end]
        self.at = self.depth = 0

    @property
    def next(self) -> Token:
        return self.tokens[self.at]

    def take(self, *signs: str) -> str | None:
        token = self.tokens[self.at]
        if token.kind != "sign" or token.word not in signs:
            return None
        self.at += 1
        return token.word

    def expect(self, sign: str) -> None:
        if not self.take(sign):
            raise self.unexpected(quote(sign))

    def since(self, start: int) -> str:
        return " ".join(self.text[start : self.tokens[self.at - 1].stop].split())

    def unexpected(self, wanted: str) -> ConditionError:
        token = self.next
        if token.kind == "end":
            message, hint = "the condition ends too early", f"{wanted} should follow"
        elif token.kind == "sign" and token.word in "\"'`“”‘’„":
            message, hint = "this quote is never closed", "close it"
        else:
            message, hint = f"{quote(token.word)} is not expected here", f"{wanted} should stand here"
            if token.word.lower() in _HINTS:
                hint = _HINTS[token.word.lower()]
            elif token.word in OPERATORS and self.tokens[self.at - 1].word in ("and", "or"):
                hint = "name the attribute again, as in age > 20 and age < 60"
            elif token.kind == "name" and self.tokens[self.at - 1].kind == "field":
                hint += "; for a column with a space in its name, write _ in place of the space"
            elif token.word == "-" or (token.kind == "name" and self.tokens[self.at - 1].kind == "name"):
                hint += "; text with spaces or signs goes in quotes, and such a name in `backticks`"
        return ConditionError("trigger", token.start, token.stop, message, hint)

    def whole(self) -> Condition:
        condition = self.either()
        if self.next.kind != "end":
            raise self.unexpected('a comparison (== != < <= > >= in), "and" or "or"')
        return condition

    def either(self) -> Condition:
        return self.joined("or", Or, self.both)

    def both(self) -> Condition:
        return self.joined("and", And, self.negation)

    def joined(self, word: str, junction: type[And | Or], part: Callable[[], Condition]) -> Condition:
        start, parts = self.next.start, [part()]
        while self.take(word):
            parts.append(part())
        return parts[0] if len(parts) == 1 else junction(tuple(parts), text=self.since(start))

    def negation(self) -> Condition:
        start = self.next.start
        if not (sign := self.take("not", "(")):
            return Always(text="always") if self.take("always") else self.test()
        self.descend()
        if sign == "not":
            condition: Condition = Not(self.negation(), text=self.since(start))
        else:
            condition = self.either()
            self.expect(")")
        self.depth -= 1
        return condition

    def descend(self) -> None:
        self.depth += 1
        if self.depth > MOST_NESTING:
            message = f"this condition is nested more than {MOST_NESTING} levels deep"
            raise ConditionError(
                "limit", self.next.start, self.next.stop, message, "split it into several triggers"
            )

    def test(self) -> Condition:
        left = self.operand()
        steps: list[tuple[Operand, str, Operand]] = []
        start = left.start
        while op := self.operator():
            steps.append((left, op, left := self.operand(listed=op.endswith(("in", "overlaps")))))
        if not steps:
            if self.next.kind not in ("end", "sign") or self.next.word == "-":
                raise self.unexpected("a comparison (== != < <= > >= in)")
            return self.scope.alone(left, self.since(start))
        tests = tuple(self.scope.relate(a, op, b, self.text[a.start : b.stop]) for a, op, b in steps)
        return tests[0] if len(tests) == 1 else And(tests, text=self.since(start))

    def operator(self) -> str | None:
        if self.next.kind == "name" and self.next.word.lower() == "is":
            self.at += 1
            return "!=" if self.take("not") else "=="
        negated, word = self.take("not"), self.next.word.lower()
        # An operator that is a word is not reserved: it is told from a name by its place.
        if self.next.kind in ("sign", "name") and word in OPERATORS and (word.isidentifier() or not negated):
            self.at += 1
            return f"not {word}" if negated else word
        if negated:
            raise self.unexpected('"in"')
        return None

    def operand(self, listed: bool = False) -> Operand:
        token = self.next
        if opening := self.take("[", "(" if listed else "["):
            parts = self.operands("]" if opening == "[" else ")")
            return Operand("list", "", token.start, self.tokens[self.at - 1].stop, parts)
        if token.kind in ("sign", "end"):
            raise self.unexpected("a name or a value")
        self.at += 1
        if token.kind == "name" and self.take("("):
            parts = self.operands(")")
            return Operand("call", token.word.lower(), token.start, self.tokens[self.at - 1].stop, parts)
        if token.kind == "name" and token.word.lower() == "today" and (days := self.days()):
            return Operand("offset", days, token.start, self.tokens[self.at - 1].stop)
        return Operand(token.kind, token.word, token.start, token.stop)

    def days(self) -> str | None:
        """The signed number of a `+ 14` or a `- 14 days`, if one follows."""
        sign = self.take("+", "-", "−", "–") or ""
        if not sign and (self.next.kind != "number" or self.next.word[0].isdigit()):
            return None
        days = re.sub("[−–]", "-", sign + self.next.word)
        if not re.fullmatch(r"[-+]\d{1,6}", days):
            raise self.unexpected("a whole number of days")
        self.at += 1
        self.at += self.next.kind == "name" and self.next.word.lower() in ("day", "days")
        return days

    def operands(self, closing: str) -> tuple[Operand, ...]:
        self.descend()
        parts = []
        while not self.take(closing):
            parts.append(self.operand())
            if not self.take(","):
                self.expect(closing)
                break
        self.depth -= 1
        return tuple(parts)
