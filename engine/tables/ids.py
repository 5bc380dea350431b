"""Ids of users and items: their normal form, their codes, and matching them across tables."""

import re
import string
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ..errors import InputError
from ..text import as_id, fold, listing, quote
from .cells import refuse, written

_NO_ID = r"^(\?|NULL|null|NaN|n/a|#?N/A|#[A-Z/0]+[!?])$"  # NA and None may be somebody's id
_MAY_CHANGE = r"""^[\s=']|\s$|[.,]0+$|[^\x00-\x7f]"""  # `as_id` leaves all other text as it is
_LEADING_ZEROS = re.compile(r"0(?<!\d0)0*(?=\d)")
_PUNCTUATION = str.maketrans("", "", string.punctuation)


def as_ids(values: object) -> pl.Series:
    """`as_id` of one value or of many, as a column of text."""
    if isinstance(values, np.ndarray) and values.dtype.kind in "iu":
        values = pl.Series(values)
    if isinstance(values, pl.Series) and values.dtype.is_integer():
        return values.cast(pl.String)
    if isinstance(values, pl.Series) and values.dtype == pl.String:
        return _mapped(values, _MAY_CHANGE, as_id)
    many = values if isinstance(values, Iterable) and not isinstance(values, str) else [values]
    return pl.Series([as_id(value) for value in many], dtype=pl.String)


def id_cells(cells: pl.Series) -> pl.Series:
    """A table's column as ids. A blank, or a mark for unknown, is refused."""
    text = written(cells)
    refuse(text.is_null(), text, "the id is blank")
    if cells.dtype.is_float():
        refuse(cells.abs() >= 2**53, text, "{} is too long a number to be exact; store ids as text")
    if cells.dtype.is_integer() or not text.str.contains(f"^$|{_NO_ID}|{_MAY_CHANGE}").any():
        return text
    refuse(text == "", text, "the id is blank")
    refuse(text.str.contains(_NO_ID), text, "{} marks an unknown, but an id is needed")
    return as_ids(text)


def id_cells_or_null(cells: pl.Series) -> pl.Series:
    """The same, but a blank or a mark for unknown is null."""
    known = ~written(cells).str.contains(f"^$|{_NO_ID}").fill_null(True)
    if known.all():
        return id_cells(cells)
    ids = id_cells(cells.filter(known))
    return ids.clear(len(cells)).scatter(known.arg_true(), ids)


def codes_in(known: pl.Series | pl.Enum, ids: pl.Series) -> NDArray[np.int64]:
    """Each id's place among the distinct ids `known`, or −1. Whoever asks often keeps them as an Enum."""
    enum = known if isinstance(known, pl.Enum) else pl.Enum(known)
    return ids.cast(enum, strict=False).to_physical().cast(pl.Int64).fill_null(-1).to_numpy(writable=True)


class IdMatch(NamedTuple):
    ids: pl.Series  # row for row, spelt as the other table spells them
    respelled: dict[str, str]  # those that differed only by case or spacing, with their new spelling
    unmatched: pl.Series  # the distinct ids that the other table lacks


def match_ids(ids: pl.Series, known: pl.Series, where: str) -> IdMatch:
    """Match the ids of table `where` to another's: exactly, or else regardless of case and spacing.

    An id that could be either of two known ones is an error.
    """
    unknown = ids.filter(~ids.is_in(known.implode())).unique(maintain_order=True)
    respelled = {}
    for spelling, meant in _alike(unknown, known).items():
        if len(meant) > 1:
            raise InputError(f"{where}: the id {quote(spelling)} could be {listing(map(quote, meant), 'or')}")
        respelled[spelling] = meant[0]
    if not respelled:
        return IdMatch(ids, {}, unknown)
    return IdMatch(ids.replace(respelled), respelled, unknown.filter(~unknown.is_in(list(respelled))))


def loose_ids(ids: Sequence[str]) -> list[str]:
    """Without case, spacing, punctuation and leading zeros.

    Ids that are then equal are too loosely alike to merge (`007` is not `7`), but serve to refuse or suggest.
    """
    text = _LEADING_ZEROS.sub("", fold("\0".join(ids)).replace(" ", ""))  # all at once, which is far faster
    loose = text.translate(_PUNCTUATION).split("\0")
    return loose if len(loose) == len(ids) else [loose_ids([each.replace("\0", "")])[0] for each in ids]


class NearIds:
    """Finds the known id that another one equals by `loose_ids`. Of several, it is the first."""

    def __init__(self, known: Sequence[str]) -> None:
        self._meant = dict(zip(reversed(loose_ids(known)), reversed(known), strict=True))

    def of(self, unknown: Sequence[str]) -> dict[str, str]:
        pairs = zip(unknown, loose_ids(unknown), strict=True)
        return {id: self._meant[key] for id, key in pairs if key and key in self._meant}


def near_ids(unknown: Iterable[str], known: Iterable[str]) -> dict[str, str]:
    """For each unknown id that has one, a known id that is its near miss."""

    def listed(ids: Iterable[str]) -> list[str]:
        return (ids if isinstance(ids, pl.Series) else as_ids(ids)).drop_nulls().to_list()

    return NearIds(listed(known)).of(ids) if (ids := listed(unknown)) else {}


def _alike(unknown: pl.Series, known: pl.Series) -> dict[str, list[str]]:
    if unknown.is_empty():
        return {}
    left, right = (pl.DataFrame({"id": ids, "key": _without_case_or_spaces(ids)}) for ids in (unknown, known))
    right = right.join(left, on="key", how="semi").group_by("key").agg(pl.col("id").unique().sort().head(6))
    return dict(left.join(right, on="key", maintain_order="left").drop("key").iter_rows())


def _without_case_or_spaces(ids: pl.Series) -> pl.Series:
    return _mapped(ids, r"[^\x00-\x7f]", fold).str.to_lowercase().str.replace_all(r"\s", "")


def _mapped(text: pl.Series, pattern: str, change: Callable[[str], str]) -> pl.Series:
    """Python is slow, so `change` sees only the distinct cells that have the pattern."""
    cells = text.filter(text.str.contains(pattern)).unique()
    changes = {cell: new for cell in cells if (new := change(cell)) != cell}
    return text.replace(changes) if changes else text
