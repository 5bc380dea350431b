"""What a visitor sees of an item: the catalogue's name, description, picture and link."""

import re
from contextlib import suppress
from itertools import product
from typing import NamedTuple

import numpy as np
import polars as pl

from ..advice.catalogue import Catalogue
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


def display_columns(catalogue: Catalogue, language: str) -> dict[str, list[str]]:
    """For each part of an ItemDisplay, its columns: first those of the language, such as name_de."""
    found: dict[str, list[str]] = {}
    for key, names in ({"name": (catalogue.name_column or "name", "name")} | _COLUMNS).items():
        found[key] = []
        for ending, name in product((language, base_language(language), ""), names):
            with suppress(InputError):  # two columns of that name
                if column := catalogue.table.find(f"{name} {ending}".strip()):
                    found[key].append(column)
    return found


def display_of(items: ItemIndex, item: str, language: str) -> ItemDisplay:
    """Each part comes from the first of its columns that is filled."""
    title, catalogue = items.titles[item], items.catalogue
    if catalogue is None or item not in catalogue.index:
        return ItemDisplay(title)
    rows = catalogue.table.take(pl.Series(np.flatnonzero(catalogue.table_items == catalogue.index[item])))
    found = {
        key: next(filter(None, (_cell(rows, column) for column in columns)), "")
        for key, columns in display_columns(catalogue, language).items()
    }
    description = found["description"]
    if len(description) > LONGEST_DESCRIPTION:
        description = description[:LONGEST_DESCRIPTION].rsplit(" ", 1)[0] + " …"
    picture, link = _web_address(found["picture"]), _web_address(found["link"])
    return ItemDisplay(found["name"] or title, description, picture, link)


def _cell(rows: Table, column: str) -> str:
    cells = rows.frame[column]
    own = rows.with_cells(cells.list.first()) if isinstance(cells.dtype, pl.List) else rows
    return str(own.texts(column, strict=False).drop_nulls().first() or "")


def _web_address(written: str) -> str:
    address = f"https://{written}" if written.lower().startswith("www.") else written
    return address if _WEB_ADDRESS.fullmatch(address) else ""
