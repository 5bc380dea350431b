"""How words are matched, and how they are put into messages."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

# Folded spellings that people and spreadsheets use.
UNKNOWN = frozenset({"", "?", "null", "na", "n/a", "#n/a", "nan", "none"})
TRUTHS = dict.fromkeys(("true", "t", "yes", "y", "1", "1.0"), True) | dict.fromkeys(
    ("false", "f", "no", "n", "0", "0.0"), False
)


# 1,000 may be a thousand, so three zeros stay.
_DRESSED_ID = re.compile(r"""(-?\d+)[.,](?!000$)0+|="(.+)"|'([-=+@].*)""")
_TYPOGRAPHY = str.maketrans("‘’“”‐‑–", "''\"\"---", "\u00ad\u200b\ufeff")


def fold(text: str) -> str:
    """The form in which values match: regardless of case, spaces, curly quotes and Unicode normal form."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", unicodedata.normalize("NFKD", text).casefold()).translate(
            _TYPOGRAPHY
        )
    return " ".join(text.lower().split())


def fold_all(texts: Sequence[str]) -> list[str]:
    """`fold` of each, several times faster than one by one."""
    folded = fold("\0".join(texts)).replace(" \0", "\0").replace("\0 ", "\0").split("\0")
    return folded if len(folded) == len(texts) else list(map(fold, texts))


def without_zeros(text: str) -> str:
    """A whole number as it was before a spreadsheet wrote it 7.0; other text as it is."""
    return text.partition(".")[0] if text.endswith("0") and re.fullmatch(r"-?\d+\.0+", text) else text


def as_id(value: object) -> str:
    """The normal form of a user's or item's id: 7, 7.0, " 7" and "7.0" are all "7", but "007" is not.

    It also undoes what protects text in a spreadsheet: ="007", and the apostrophe before a formula.
    """
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    text = str(value).strip()
    if not text.isascii():
        text = unicodedata.normalize("NFC", text).replace("\xa0", " ")
    return found[found.lastindex or 0] if (found := _DRESSED_ID.fullmatch(text)) else text


def fold_name(name: str) -> str:
    """The form in which headers match: `User ID`, `user_id` and `userID` are one."""
    return re.sub(r"[\s_-]+", "", fold(name))


def quote(value: object) -> str:
    """A user's value for a message, cut short if it is long."""
    text = str(value)
    return f'"{text}"' if len(text) <= 60 else f'"{text[:57]}…"'


def listing(words: Iterable[object], last: str = "and", most: int = 12) -> str:
    """`a, b and c`."""
    names = list(map(str, words))
    if len(names) > most:
        names[most - 1 :] = [f"{len(names) - most + 1:,} more"]
    return f"{', '.join(names[:-1])} {last} {names[-1]}" if len(names) > 1 else "".join(names)


def counted(count: int, noun: str, plural: str = "") -> str:
    """`1 test`, `2 tests`."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def near_miss(word: str, known: Iterable[str], cutoff: float = 0.6) -> str:
    """`did you mean …?`, or "" if none of the known names is close."""
    from rapidfuzz import fuzz, process

    names = list(known)
    # Folding 100,000 names would take longer than comparing them.
    close = process.extractOne(
        fold(word)[:100], names, scorer=fuzz.ratio, processor=str.casefold, score_cutoff=100 * cutoff
    )
    return f"did you mean {quote(close[0])}?" if close else ""


def suggest(word: str, known: Iterable[str]) -> str:
    """The hint for a name that is not among the known ones."""
    known = list(known)
    if hint := near_miss(word, known):
        return hint
    distinct = dict(zip(fold_all(known), known, strict=True)).values()
    return f"choose from {listing(distinct, 'or')}" if known else "none is defined"
