"""Users' and items' ids, and the codes 0, 1, 2, … that stand for them inside a model."""

import secrets
import warnings
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import islice

import numpy as np
import polars as pl

from ..errors import InputError
from ..errors import UnknownIdWarning as UnknownIdWarning
from ..tables.codes import codes_in
from ..text import listing, quote
from .sparse import Array, lean_kernel, u64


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


class Ids:
    """Distinct ids in the order of their codes, which is also the order that breaks ties."""

    def __init__(self, kind: str, series: pl.Series) -> None:
        self.kind = kind
        self.series = series.alias(kind)

    @classmethod
    def encode(cls, kind: str, column: pl.Series) -> tuple["Ids", Array]:
        """The ids of a column, sorted so that no result depends on the order of rows, and its codes."""
        # Several times as fast as `unique` and a cast. Under a fresh seed, the odds that any two
        # of a million ids share their 64 bits are 1 in 30 million, and no file can improve on them.
        hashes = column.hash(secrets.randbits(63)).to_numpy()
        hashes.flags.writeable = False  # as it mostly is; one kind of array means one compilation
        codes, size = np.empty(len(column), np.uint32), 2**14
        while (
            count := _number(
                hashes, codes, np.zeros(size, np.uint32), firsts := np.empty(size // 4, np.int64)
            )
        ) < 0:
            size *= 8
        names = column.gather(firsts[:count]).cast(pl.String)
        order = names.arg_sort().to_numpy()
        ranks = np.empty(count, np.uint32)
        ranks[order] = np.arange(count)
        return cls(kind, names.gather(order)), ranks.take(codes)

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

    def find(self, ids: pl.Series) -> Array:
        """Each id's code, or -1."""
        return codes_in(self._enum, ids)

    def lookup(self, values: Iterable[object], needed: bool = False) -> Array:
        """Each id's code, or -1 with a warning. If `needed`, it is an error that none is known."""
        ids = as_ids(values)
        codes = self.find(ids)
        if (unknown := codes < 0).any():
            names = ids.filter(unknown).unique(maintain_order=True).fill_null("").to_list()
            self.report(names, fatal=needed and bool(unknown.all()))
        return codes

    def code(self, value: object) -> int:
        if (name := as_id(value)) not in self.codes:
            self.report([name], fatal=True)
        return self.codes[name]

    def report(self, unknown: Sequence[str], fatal: bool) -> None:
        message = f"the ratings have no {self.kind} {listing(map(quote, unknown), 'or', most=6)}"
        if fatal:
            # The slips that ids suffer: another letter case, or leading zeros lost in a spreadsheet.
            meant = (name for name in self.names if _loosely(name) == _loosely(unknown[0]))
            mend = "".join(f"; did you mean {quote(name)}?" for name in islice(meant, 1))
            raise InputError(message + mend, self.kind)
        warnings.warn(message, UnknownIdWarning, stacklevel=4)


@lean_kernel
def _number(hashes: Array, codes: Array, table: Array, firsts: Array) -> int:
    """Number the distinct hashes as they come, noting each one's first row. -1 if `firsts` is too short."""
    count, mask = 0, u64(len(table) - 1)
    for row in range(len(hashes)):
        slot = (hashes[row] >> u64(32)) & mask
        while table[slot] and hashes[firsts[table[slot] - 1]] != hashes[row]:
            slot = (slot + u64(1)) & mask
        if not table[slot]:
            if count == len(firsts):
                return -1
            firsts[count], table[slot] = row, count + 1
            count += 1
        codes[row] = table[slot] - 1
    return count
