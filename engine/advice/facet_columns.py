"""A facet's values in a catalogue: a column of values, a column of numbers in bands, or a 0/1 column each."""

import re
from collections import Counter
from functools import cache, partial

import polars as pl

from ..frames.conditions import terms_in
from ..frames.knowledge import Knowledge
from ..frames.lookalikes import Thesaurus, denies
from ..frames.vocabulary import Facet
from ..tables import Table
from ..text import TRUTHS, fold_name, quote
from .columns import (
    CellReader,
    Cells,
    as_written,
    blamed,
    parse_scalars,
    parse_sets,
    read_word_in_cell,
)


def read_facet_cells(
    reader: CellReader, facet: Facet, knowledge: Knowledge, dash_is_empty: bool = False
) -> Cells | None:
    """The facet's values as declared, from all the columns that hold any; None if there is no such column."""
    found, flags = [], flag_columns(reader.table, facet, knowledge)
    if column := reader.table.find(facet.name):
        parse = _parse_bands if facet.bands else partial(_parse_values, dash_is_empty=dash_is_empty)
        further = _further_columns(reader.table, facet, knowledge)
        found.append(reader.read_several(column, further, partial(parse, facet=facet)).entries)
    for header, value in flags.items():
        cells = reader.read(header, partial(parse_scalars, sort="boolean")).entries
        is_set = pl.col("value") == 1
        if not (facet.open or _names_value(header, facet)):
            doubt = pl.lit(f"the column {quote(header)} may mean {quote(value)}")
            cells = cells.with_columns(value=0, cause=pl.when(is_set).then(doubt).otherwise("cause"))
        found.append(cells.with_columns(value=pl.when(is_set).then(pl.lit(value)), about=pl.lit(value)))
    return Cells(pl.concat(found, how="diagonal_relaxed"), reader.count) if found else None


def facet_headers(table: Table, facet: Facet, knowledge: Knowledge) -> list[str]:
    """All the columns that `read_facet_cells` reads."""
    own = [column, *_further_columns(table, facet, knowledge)] if (column := table.find(facet.name)) else []
    return [*own, *flag_columns(table, facet, knowledge)]


def _further_columns(table: Table, facet: Facet, knowledge: Knowledge) -> list[str]:
    """Those such as `allergens 2`, where overlooking them could lift a ban or a requirement."""
    found = further_columns(table, table.need(facet.name), knowledge)
    required = (term.value for each in knowledge.requirements for term in terms_in(each.condition))
    matters = not facet.taste or banned_values(knowledge, facet.name) or facet.name in required
    return found if matters and not facet.bands else []


def further_columns(table: Table, column: str, knowledge: Knowledge) -> list[str]:
    """The columns that go on with a set, and mean nothing by themselves."""
    found = (each for each in table.continuations(column) if not knowledge.facet_names.find(each))
    return [each for each in found if not _holds_flags(table, each)]


def banned_values(knowledge: Knowledge, facet: str) -> list[str]:
    """The values of a facet that some stereotype forbids."""
    bans = (ban for each in knowledge.stereotypes.values() for ban in each.forbids)
    return sorted({ban.value for ban in bans if ban.facet == facet})


def values_without_column(table: Table, facet: Facet, knowledge: Knowledge) -> set[str]:
    """The declared values of which the catalogue says nothing."""
    if table.find(facet.name):
        return set()
    flags = flag_columns(table, facet, knowledge)
    return set(facet.values) - {value for header, value in flags.items() if _names_value(header, facet)}


def _parse_values(table: Table, column: str, facet: Facet, dash_is_empty: bool = False) -> pl.DataFrame:
    def read(word: str) -> str | None:
        if value := facet.find(word):
            return value
        if (value := read_word_in_cell(word, dash_is_empty)) is None or facet.open:
            return value
        raise ValueError(f"{quote(word)} is not a value of {facet.name}")

    return parse_sets(table, column, facet.spellings, read)


def _parse_bands(table: Table, column: str, facet: Facet) -> pl.DataFrame:
    """A cell holds a number, or the names of bands."""
    found, text = parse_scalars(table, column, "number"), as_written(table, column)
    band = pl.coalesce(
        pl.when(pl.col("value").is_between(low, high, closed="left")).then(pl.lit(name))
        for name, (low, high) in facet.bands.items()
    )
    outside = blamed(text.gather(found["index"]), f"is in no band of {facet.name}")
    banded = found.select(
        "index", value=band, cause=pl.coalesce("cause", pl.when(band.is_null()).then(outside))
    )
    if not banded["cause"].is_not_null().any() and not any(
        re.match(r"[-\d.]", each) for each in facet.spellings
    ):
        return banded
    named = _parse_values(table, column, facet).filter(pl.col("value").is_not_null().all().over("index"))
    return pl.concat([banded.join(named, "index", "anti"), named])


def flag_columns(table: Table, facet: Facet, knowledge: Knowledge) -> dict[str, str]:
    """The 0/1 columns of a facet, each with its value, or with the value that its header looks like.

    The header is `facet.value`, or `value` alone if that can mean nothing else.
    """
    claims = cache(
        lambda: Counter(
            fold_name(word) for each in knowledge.facets.values() for word in (each.name, *each.spellings)
        )
    )
    banned = banned_values(knowledge, facet.name)
    # Beside a column of values, a bare header counts only where overlooking it would lift a ban.
    bare = set(banned if table.find(facet.name) else facet.values)
    spellings = {fold_name(spelling): value for spelling, value in facet.spellings.items() if value in bare}
    columns = {}
    for column in table.frame.columns:
        if (word := _after_prefix(column, facet)) is None:
            if (key := fold_name(column)) in spellings and claims()[key] == 1 and _holds_flags(table, column):
                columns[column] = spellings[key]
        elif value := facet.find(word):
            if not table.find(facet.name) or _holds_flags(table, column):
                columns[column] = value
        elif _holds_flags(table, column):
            alike = (
                each for each in banned if Thesaurus([facet]).may_mean(word, each) and not denies(word, each)
            )
            if value := word.strip() if facet.open and not table.find(facet.name) else next(alike, None):
                columns[column] = value
    return columns


def _after_prefix(header: str, facet: Facet) -> str | None:
    found = re.fullmatch(rf"\s*{re.escape(facet.name)}\s*[.:=_ ]\s*(.+)", header, re.IGNORECASE)
    return found[1] if found else None


def _names_value(header: str, facet: Facet) -> bool:
    """Whether a 0/1 column is headed by a value, and not by a look-alike."""
    return (word := _after_prefix(header, facet)) is None or facet.find(word) is not None


def _holds_flags(table: Table, column: str) -> bool:
    """Whether most cells are a yes or a no; the odd one out is then a fault of its item."""
    parts = table.parts(column)
    cells = pl.concat(part.table.texts(part.column, strict=False) for part in parts).drop_nulls()
    return 2 * cells.str.to_lowercase().is_in(list(TRUTHS)).sum() >= len(cells)
