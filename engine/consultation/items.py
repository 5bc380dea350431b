"""What a visitor sees of an item: the catalogue's name, description, picture and link."""

import re
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import polars as pl

from ..advice.item_index import ItemIndex
from ..errors import InputError
from ..frames.texts import base_language
from ..tables import Table

LONGEST_DESCRIPTION = 300  # characters, which fill a card
_PICTURES = ("picture", "image", "photo", "thumbnail")
_COLUMNS = {
    "description": ("description",),
    "picture": tuple(f"{word}{ending}" for word in _PICTURES for ending in ("", " url", " link")),
    "link": ("link", "url", "product url", "website"),
}
# A browser would take a second slash or a backslash for the start of another host.
_WEB_ADDRESS = re.compile(r"(https?://[^\s/\\]|/(?![/\\]))[^\x00-\x1f\x7f\\]{0,2000}", re.IGNORECASE)


class ItemDisplay(NamedTuple):
    name: str
    description: str = ""
    picture: str = ""  # these two are empty, an http(s) URL, or a path from the site's root
    link: str = ""


def display_of(items: ItemIndex, item: str, language: str) -> ItemDisplay:
    """A column with the language at its end, such as name_de, holds over the plain one where it is filled."""
    title, catalogue = items.titles[item], items.catalogue
    if catalogue is None or item not in catalogue.index:
        return ItemDisplay(title)
    rows = catalogue.table.take(pl.Series(np.flatnonzero(catalogue.table_items == catalogue.index[item])))
    endings = (f" {language}", f" {base_language(language)}")

    def cell(names: tuple[str, ...], endings: tuple[str, ...]) -> str:
        return next(filter(None, (_cell(rows, name + ending) for ending in endings for name in names)), "")

    found = {key: cell(names, (*endings, "")) for key, names in _COLUMNS.items()}
    description = found["description"]
    if len(description) > LONGEST_DESCRIPTION:
        description = description[:LONGEST_DESCRIPTION].rsplit(" ", 1)[0] + " …"
    name = cell((catalogue.name_column or "name", "name"), endings) or title
    return ItemDisplay(name, description, _web_address(found["picture"]), _web_address(found["link"]))


def _cell(rows: Table, name: str) -> str:
    with suppress(InputError):  # two columns of that name
        if column := rows.find(name):
            cells = rows.frame[column]
            own = rows.with_cells(cells.list.first()) if isinstance(cells.dtype, pl.List) else rows
            return str(own.texts(column, strict=False).drop_nulls().first() or "")
    return ""


def _web_address(written: str) -> str:
    address = f"https://{written}" if written.lower().startswith("www.") else written
    return address if _WEB_ADDRESS.fullmatch(address) else ""
