"""Users' and items' ids, and the codes 0, 1, 2, … that stand for them inside a model."""

import warnings
from collections.abc import Iterable, Sequence
from functools import cached_property

import polars as pl

from ..errors import InputError, UnknownIdWarning
from ..numeric.arrays import Ints
from ..text import as_id, listing, quote
from ..threads import refuse_tables_after_fork
from .ids import as_ids, codes_in, near_ids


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
        refuse_tables_after_fork()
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
            hint = "".join(
                f"; did you mean {quote(name)}?" for name in near_ids(unknown[:1], self.series).values()
            )
            raise InputError(message + hint, self.kind)
        warnings.warn(message, UnknownIdWarning, stacklevel=4)
