"""Users' and items' ids, and the codes 0, 1, 2, … that stand for them inside a model."""

import warnings
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import islice

import numpy as np
import polars as pl

from ..errors import InputError, UnknownIdWarning
from ..numeric.arrays import Ints
from ..text import listing, quote
from .ids import codes_in


def as_id(value: object) -> str:
    """An id as text: 7, 7.0 and " 7" are all "7"."""
    if isinstance(value, float | np.floating) and value.is_integer():
        return str(int(value))
    return str(value).strip()


def as_ids(values: Iterable[object]) -> pl.Series:
    if isinstance(values, str) or not isinstance(values, Iterable):
        values = [values]
    if hasattr(values, "dtype") and getattr(values.dtype, "kind", "") in ("i", "u"):
        values = pl.Series(np.asarray(values))
    if isinstance(values, pl.Series) and (values.dtype == pl.String or values.dtype.is_integer()):
        return values.cast(pl.String).str.strip_chars()
    return pl.Series([as_id(value) for value in values], dtype=pl.String)


def _loosely(name: str) -> str:
    return name.casefold().lstrip("0")


class IdIndex:
    """Distinct ids in the order of their codes, which is also the order that breaks ties."""

    def __init__(self, kind: str, ids: pl.Series | Sequence[str]) -> None:
        self.kind = kind  # such as "user" or "item", for messages
        self.series = pl.Series(kind, ids, pl.String)

    @classmethod
    def encode(cls, kind: str, column: pl.Series) -> tuple["IdIndex", Ints]:
        """The ids of a column, sorted so that no result depends on the order of rows, and its codes."""
        text = column.cast(pl.String)
        index = cls(kind, text.unique().sort())
        return index, index.find(text)

    def __len__(self) -> int:
        return len(self.series)

    @cached_property
    def names(self) -> list[str]:
        return self.series.to_list()

    @cached_property
    def codes(self) -> dict[str, int]:
        return {name: code for code, name in enumerate(self.names)}

    @cached_property
    def _enum(self) -> pl.Enum:
        return pl.Enum(self.series)

    def find(self, ids: pl.Series) -> Ints:
        """Each id's code, or -1."""
        return codes_in(self._enum, ids)

    def lookup(self, values: Iterable[object], needed: bool = False) -> Ints:
        """Each id's code, or -1 with a warning. If `needed`, it is an error that none is known."""
        ids = as_ids(values)
        codes = self.find(ids)
        if (unknown := codes < 0).any():
            names = ids.filter(unknown).unique(maintain_order=True).fill_null("").to_list()
            self._report(names, fatal=needed and bool(unknown.all()))
        return codes

    def code(self, value: object) -> int:
        if (name := as_id(value)) not in self.codes:
            self._report([name], fatal=True)
        return self.codes[name]

    def _report(self, unknown: Sequence[str], fatal: bool) -> None:
        message = f"the ratings have no {self.kind} {listing(map(quote, unknown), 'or', most=6)}"
        if fatal:
            # The slips that ids suffer: another letter case, or leading zeros lost in a spreadsheet.
            meant = (name for name in self.names if _loosely(name) == _loosely(unknown[0]))
            mend = "".join(f"; did you mean {quote(name)}?" for name in islice(meant, 1))
            raise InputError(message + mend, self.kind)
        warnings.warn(message, UnknownIdWarning, stacklevel=4)
