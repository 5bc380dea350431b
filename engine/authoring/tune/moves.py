"""A trigger's threshold moved, or a member put into or taken out of its list."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from ...frames.conditions import Atom
from ...frames.scalars import Names, show_number
from ...frames.syntax import Token, tokens
from ...frames.vocabulary import Attribute
from ...text import fold, quote
from ..yaml_edits import TextEdit


def occurrences(when: str, test: str) -> Iterator[list[Token]]:
    """The tokens of each place where a condition has this test."""
    found, wanted = tokens(when), [token.word.split() for token in tokens(test)]
    for at in range(len(found) - len(wanted) + 1):
        if [token.word.split() for token in found[at : at + len(wanted)]] == wanted:
            yield found[at : at + len(wanted)]


@dataclass(frozen=True)
class Threshold:
    test: str  # as written
    attribute: Attribute = field(compare=False)
    number: float

    def edits(self, when: str) -> Iterator[TextEdit]:
        for own in occurrences(when, self.test):
            constant = own[-1] if Names([self.attribute.name], "").find(own[0].word) else own[0]
            yield TextEdit(constant.start, constant.stop, show_number(self.number))

    def __str__(self) -> str:
        start, stop, number = next(self.edits(self.test))
        return f"{self.test} → {self.test[:start]}{number}{self.test[stop:]}"


@dataclass(frozen=True)
class Member:
    test: str
    attribute: Attribute = field(compare=False)
    member: str
    joins: bool
    own_list: str | None  # a list under `lists:` that nothing else uses, and that is edited in its place

    def names(self, word: str) -> bool:
        return fold(self.attribute.find(word) or word) == fold(self.member)

    def edits(self, when: str) -> Iterator[TextEdit]:
        written = f"'{self.member}'" if '"' in self.member else f'"{self.member}"'
        for own in occurrences(when, self.test):
            members = [token for token in own[1:] if token.kind != "sign"]
            if own[-1].kind != "sign":
                yield from self._beside_the_list(when, own, written)
            elif self.joins:
                end = members[-1].stop if members else own[-1].start
                yield TextEdit(end, end, f", {written}" if members else written)
            else:
                last_kept = max(at for at, token in enumerate(members) if not self.names(token.word))
                for at, token in enumerate(members[:last_kept]):
                    if self.names(token.word):
                        yield TextEdit(token.start, members[at + 1].start, "")
                if members[last_kept + 1 :]:
                    yield TextEdit(members[last_kept].stop, members[-1].stop, "")

    def _beside_the_list(self, when: str, own: list[Token], written: str) -> Iterator[TextEdit]:
        """Other conditions use the list too, so the exception is spelt out."""
        name, holds = when[own[0].start : own[0].stop], self.joins != (own[1].word == "not")
        exception = f" or {name} == {written}" if holds else f" and {name} != {written}"
        alone = len(own) == len(tokens(when))
        if not alone:
            yield TextEdit(own[0].start, own[0].start, "(")
        yield TextEdit(own[-1].stop, own[-1].stop, exception + ("" if alone else ")"))

    def __str__(self) -> str:
        return f"{self.test}: {'add' if self.joins else 'remove'} {quote(self.member)}"


Move = Threshold | Member


def is_listing(atom: Atom) -> bool:
    return atom.op == "in" and any(token[:2] == ("sign", "in") for token in tokens(atom.text))
