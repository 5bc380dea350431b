"""Approximate matching of a text to a value that must not be missed, such as a banned one.

The tests lean to false alarms, which the expert ends with `distinct`. Numbers must always be equal.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from typing import TYPE_CHECKING

from ..text import TRUTHS, fold

if TYPE_CHECKING:
    from .vocabulary import Valued

_WORD = re.compile(r"\d+(?:[.,]\d+)*|[^\W\d_]+")
_PLURAL = re.compile(r"(?<=...)(?:(?<=[sxzho])es|(?<!s)s)$")
_UNSPACED = re.compile("[\u0e00-\u11ff\u2e80-\ud7ff]")  # Thai, Chinese and the like: no word boundaries
_SOME = ("yes", "true")  # as in "allergens: yes", which does not say which
_NEGATED = re.compile(r"(?:non|not|no|un|without)(.+)|(.+)(?:free|less)")


@lru_cache(4096)
def _words(text: str) -> tuple[str, ...]:
    """The words and numbers of a text, in lower case and without accents."""
    letters = unicodedata.normalize("NFKD", fold(text))
    return tuple(_WORD.findall("".join(each for each in letters if not unicodedata.combining(each))))


def _singular(word: str) -> str:
    if not word.endswith("s"):
        return word
    return word[:-3] + "y" if len(word) > 4 and word.endswith("ies") else _PLURAL.sub("", word)


def _is_misspelling(seen: str, meant: str) -> bool:
    """The same word but for a plural and one edit, or two in a long word."""
    from rapidfuzz.distance import OSA

    if _singular(seen) == _singular(meant):
        return True
    length = max(len(seen), len(meant))
    # In a short word, another first letter makes another word: silk and milk.
    if length < 4 or not (seen + meant).isalpha() or (length < 6 and seen[0] != meant[0]):
        return False
    edits = min(OSA.distance(seen, meant), OSA.distance(_singular(seen), _singular(meant)))
    return edits <= (1 if length < 8 else 2)


def _has_word(seen: str, meant: str) -> bool:
    """Whether one word is the other, or a compound of it: buttermilk, Erdnussöl."""
    stem = _singular(meant)
    if stem.isalpha() and stem in seen:
        at_an_end = seen.startswith(stem) or _singular(seen).endswith(stem)
        if len(stem) >= (3 if at_an_end else 5) or _UNSPACED.search(stem):
            return True
    return _is_misspelling(seen, meant)


def is_respelling(text: str, value: str) -> bool:
    """Whether the two differ only by a plural, accents, spaces or punctuation."""
    seen, meant = ("".join(_words(each)) for each in (text, value))
    return bool(meant) and _singular(seen) == _singular(meant)


def resembles(text: str, value: str) -> bool:
    """Whether a text may mean the value: it misspells it, mentions it, or is a part of its name."""
    seen, meant = _words(text), _words(value)
    if not (seen and meant):
        return False
    if is_respelling(text, value) or TRUTHS.get(fold(text), "neither") == TRUTHS.get(fold(value)):
        return True
    if fold(text) in _SOME and fold(value) not in TRUTHS:
        return True
    if all(any(_has_word(word, wanted) for word in seen) for wanted in meant):
        return True
    if not all(word.isalpha() and len(word) >= 3 for word in seen):
        return False
    shortened = len(seen) == 1 and meant[0].startswith(seen[0])  # soy for soybeans
    return shortened or all(any(_is_misspelling(word, wanted) for wanted in meant) for word in seen)


def denies(text: str, value: str) -> bool:
    """Whether the whole text is the value's opposite, such as nut-free or non-alcoholic."""
    found = _NEGATED.fullmatch("".join(_words(text)))
    return found is not None and is_respelling(found[1] or found[2], value)


class Thesaurus:
    """What the facets and attributes of a knowledge base declare to be the same, or different."""

    def __init__(self, declared: Iterable["Valued"]) -> None:
        self._synonyms: dict[str, set[str]] = defaultdict(set)
        self._distinct: set[frozenset[str]] = set()
        self._closed: list[dict[str, str]] = []
        #: The folded values and aliases that the knowledge lists, as opposed to those found in the data.
        self.declared: set[str] = set()
        for each in declared:
            for value, aliases in each.aliases.items():
                spellings = set(map(fold, (value, *aliases)))
                for spelling in spellings:
                    self._synonyms[spelling] |= spellings
            for value, others in each.distinct.items():
                self._distinct |= {frozenset((fold(value), fold(other))) for other in others}
            if not each.open:
                self._closed.append(each.spellings)
        self.declared.update(self._synonyms, *self._closed)

    def spellings(self, value: str) -> set[str]:
        return self._synonyms.get(fold(value)) or {fold(value)}

    def may_mean(self, text: str, value: str) -> bool:
        """Whether a text is a look-alike of the value or of an alias, and is not declared to differ."""
        text, value, spellings = fold(text), fold(value), self.spellings(value)
        if text == value or any(frozenset((text, each)) in self._distinct for each in spellings):
            return False
        if any(text in each and value in each and each[text] != each[value] for each in self._closed):
            return False
        return any(resembles(text, each) for each in spellings)


class LookalikeIndex:
    """An inverted index of the words in a column's values, to find the look-alikes of a value quickly."""

    def __init__(self, texts: Iterable[str], thesaurus: Thesaurus) -> None:
        self._thesaurus = thesaurus
        self._texts: dict[str, list[str]] = defaultdict(list)  # by word
        for text in texts:
            words = {*_words(text), "".join(_words(text))}
            for word in words.union(map(_singular, words)):
                self._texts[word].append(text)
        self._vocabulary = list(self._texts)

    def find(self, value: str) -> list[str]:
        """The texts that may mean a value."""
        may_mean = self._thesaurus.may_mean
        return [text for text in self._near(value) if may_mean(text, value) and not denies(text, value)]

    def find_for_answer(self, answer: str) -> set[str]:
        """The same for a free answer, which may itself be a look-alike.

        `peanut allergy` finds `may contain peanuts` by way of a declared or indexed `peanuts`.
        """
        found, declared = set(self.find(answer)), self._thesaurus.declared
        if not self._texts:
            return found
        if answer in declared or (
            answer.isalpha() and answer in self._texts.get("".join(_words(answer)), ())
        ):
            return found
        for value in (*self._near(answer), *declared):
            if self._thesaurus.may_mean(answer, value):
                found.update([value], self.find(value))
        return found - {answer}

    def _near(self, value: str) -> list[str]:
        """The texts with a word like one of the value's: a quick superset of its look-alikes."""
        from rapidfuzz import process
        from rapidfuzz.distance import OSA

        near = set(TRUTHS) if fold(value) in TRUTHS else set(_SOME)
        for words in map(_words, self._thesaurus.spellings(value)):
            for word in {*words, "".join(words)} - {""}:
                stem = _singular(word)
                near.update(each for each in self._vocabulary if stem in each or each in word)
                for form in {word, stem}:
                    edits = 1 if len(word) < 5 else 2  # the most that `_is_misspelling` allows
                    close = process.extract_iter(
                        form, self._vocabulary, scorer=OSA.distance, score_cutoff=edits
                    )
                    near.update(each for each, _, _ in close)
        return sorted({text for word in near for text in self._texts.get(word, ())})
