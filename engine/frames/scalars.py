"""Single values as people type them."""

import math
import re
from collections.abc import Iterable
from decimal import Decimal
from numbers import Real

from ..text import TRUTHS, UNKNOWN, fold, fold_name, quote, suggest

MOST_LETTERS = 1_000

_NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|\.\d+)(e[-+]?\d+)?", re.IGNORECASE)
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
_NUMBERS = (int, float, Real, Decimal)  # the usual ones first, which is faster
_MAY_BE_NAN = frozenset({"float16", "float32", "datetime64", "Decimal"})
# What people write where they do not know, besides the marks that mean so everywhere.
_PLACEHOLDER = re.compile(
    r"unk(nown)?|un(specified|defined|sure|clear|tested|confirmed)|missing|pending|varies|tb[acd]|etc\.?"
    r"|(do not|don'?t) know|no (data|idea|info(rmation)?)|(not( yet)?|to be) "
    r"(known|sure|specified|available|stated|given|checked|tested|confirmed|listed|provided)"
    r"|(please )?(see|check|ask)( the| our)? (label|packag\w+|staff|us)"
    r"|n\.\s?a\.?|n/k|#[a-z/0]+[!?]|[-—_.?]+|<na>|\\n|nat|blank"
)


def is_placeholder(word: str) -> bool:
    """Whether an undeclared member of a set says no more than that its writer does not know."""
    return _PLACEHOLDER.fullmatch(fold(word)) is not None


def is_unknown(raw: object) -> bool:
    if isinstance(raw, str):
        return fold(raw) in UNKNOWN
    if raw is None or (kind := type(raw).__name__) in ("NAType", "NaTType"):
        return True
    return (isinstance(raw, float) or kind in _MAY_BE_NAN) and bool(raw != raw)


def read_number(raw: object) -> float:
    """Raises ValueError with the cause, like the other readers here."""
    if isinstance(raw, str):
        text = raw.strip().replace("−", "-").replace("–", "-")
        if _THOUSANDS.fullmatch(text):
            whole, decimal = text.replace(",", ""), text.replace(",", ".")
            raise ValueError(f"{quote(raw)} could be {whole} or {decimal}; write one of those")
        number = float(text.replace(",", ".")) if _NUMBER.fullmatch(text) else math.nan
    elif isinstance(raw, _NUMBERS) and not isinstance(raw, bool):
        try:
            number = float(raw)
        except OverflowError:
            number = math.nan
    else:
        number = math.nan
    if not math.isfinite(number):
        raise ValueError(f"{quote(raw)} is not a number")
    return number


def read_boolean(raw: object) -> bool:
    if (truth := TRUTHS.get(fold(str(raw)))) is None:
        raise ValueError(f"{quote(raw)} is neither yes nor no")
    return truth


def read_word(raw: object) -> str:
    """Text; a number stands for its digits, so that a spreadsheet's 7.0 is "7"."""
    if isinstance(raw, str):
        text = raw.strip()
    elif isinstance(raw, bool):
        text = str(raw).lower()
    elif isinstance(raw, _NUMBERS) or type(raw).__name__ == "UUID":
        text = str(raw).removesuffix(".0")
    else:
        raise ValueError(f"one value is expected, not {quote(raw)}")
    if len(text) > MOST_LETTERS:
        raise ValueError(f"{quote(text)} is longer than {MOST_LETTERS:,} characters")
    if not text.isascii() and re.search("[\ud800-\udfff]", text):
        raise ValueError("it holds bytes that are not text")
    return text


def show_number(number: float) -> str:
    return f"{number:.12g}"


class Names:
    """Declared names, found as written or else regardless of case and spacing."""

    def __init__(self, names: Iterable[str], noun: str) -> None:
        self.names = dict.fromkeys(names)
        self.noun = noun
        self.folded: dict[str, str | None] = {}
        for name in self.names:
            self.folded[fold_name(name)] = None if fold_name(name) in self.folded else name

    def find(self, written: str) -> str | None:
        return written if written in self.names else self.folded.get(fold_name(written))

    def read(self, raw: object) -> str:
        if (name := self.find(read_word(raw))) is None:
            raise ValueError(f"{quote(raw)} is not {self.noun}; {suggest(str(raw), self.names)}")
        return name
