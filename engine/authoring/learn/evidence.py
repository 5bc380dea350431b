"""The tables, read into what the search needs: each user's traits and behaviour."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

from ...advice.catalogue import Catalogue
from ...advice.users import distinct_ids, numbered_users
from ...errors import InputError
from ...frames.loading import load_knowledge
from ...tables import Table
from ...tables.ratings import read_ratings
from ...tables.scale import Scale, rating_scale
from ...text import counted, fold_name, listing, quote
from ..verdicts import Codes, ItemValues, coded_verdicts, rows_of
from ..writing import yaml_text
from .behaviour import Behaviour, observe
from .columns import found_columns
from .facets import Facets, items_as_values, read_facets
from .sources import UNNAMED, Source
from .traits import Attributes, read_attributes

FEWEST_USERS = 2


@dataclass(frozen=True)
class Choices:
    """What the expert says about the columns."""

    attributes: Collection[str] = ()
    without: Collection[str] = ()
    facets: Collection[str] = ()
    types: Mapping[str, str] | None = None


@dataclass(frozen=True)
class Evidence:
    sources: Mapping[Source, pl.DataFrame]
    attributes: Attributes
    facets: Facets
    values: Sequence[tuple[str, str]]  # the facet and value of each column of verdicts
    behaviour: Behaviour
    item_names: Sequence[str]  # of each column of likes
    rating_count: int
    rows: NDArray[np.int64]  # where each user stands in the users table
    notes: list[str]

    @property
    def user_count(self) -> int:
        return len(self.behaviour.known)

    def of(self, users: NDArray[np.bool_]) -> "Evidence":
        """As if only these users had ratings."""
        behaviour = observe(self.behaviour.answers[users], self.behaviour.likes[users])
        return replace(self, attributes=self.attributes.of(users), behaviour=behaviour, rows=self.rows[users])

    @cached_property
    def item_likes(self) -> NDArray[np.float32]:
        return np.asarray(self.behaviour.likes.sum(0))


def gather(users: Source, rated: Source, items: Source | None, choices: Choices) -> Evidence:
    users, people = users.opened()
    items, goods = items.opened() if items else (None, None)
    ratings = read_ratings(rated.source, columns=rated.columns or None, encoding=rated.encoding)
    sources = {users: people.frame, rated: ratings} | ({items: goods.frame} if items and goods else {})
    barred = _barred(people, goods, choices.without)
    key = people.id_column("user", besides=choices.attributes)
    ids = (
        distinct_ids(people, key)
        if key
        else numbered_users(people, users.source, [rated.source], choices.attributes)
    )
    raters = _rows_in(people, ratings["user"], ids, "user")
    facets, catalogue = _facets(goods, ratings, choices, barred)
    # Without a catalogue every item tells of taste, though only the most rated are values.
    item_ids = catalogue.ids if catalogue else ratings["item"].unique().sort().to_list()
    rows = _rows_in(goods, ratings["item"], item_ids, "item") if goods else rows_of(ratings["item"], item_ids)
    values, having = _values(facets, catalogue, item_ids)
    usable = (raters >= 0) & (rows >= 0)
    active = np.bincount(raters[usable], minlength=len(ids)) > 0
    if active.sum() < FEWEST_USERS:
        raise InputError(
            f"{people.name}: {counted(int(active.sum()), 'user')} with ratings is too few to learn from"
        )
    scale = rating_scale(ratings)
    numbers = ratings["rating"].to_numpy() if "rating" in ratings.columns else np.ones(len(ratings))
    verdicts = coded_verdicts(raters, rows, numbers, scale, len(ids), having).dense()[active]
    likes = _likes(raters, rows, usable & _liked(numbers, scale), (len(ids), len(item_ids)))[active]
    attributes = _attributes(people, key, item_ids, choices, barred).of(active)
    notes = [
        *_strays(raters, f"by users who are not in {people.name}"),
        *(_strays(rows, f"of items that are not in {goods.name}") if goods else ()),
        *_remarks(people, attributes.left_out, "--user-columns"),
        *(_remarks(goods, facets.left_out, "--item-columns") if goods else ()),
        *_codes_noticed(people, attributes, choices),
    ]
    names = catalogue.names if catalogue else item_ids
    return Evidence(
        sources,
        attributes,
        facets,
        values,
        observe(verdicts, likes),
        names,
        int(usable.sum()),
        np.flatnonzero(active),
        notes,
    )


def _barred(people: Table, goods: Table | None, names: Collection[str]) -> set[str]:
    """The columns of either table that are to be left out."""
    return {(goods and goods.find(name)) or people.need(name) for name in names} | {
        column for name in names if (column := people.find(name))
    }


def _rows_in(table: Table, ids: pl.Series, known: Sequence[str] | pl.Series, kind: str) -> NDArray[np.int32]:
    rows = rows_of(ids, known)
    if not len(rows):
        raise InputError("there are no ratings to learn from")
    if (rows < 0).all():
        theirs, own = (
            listing(map(quote, list(each[:3]))) or "none" for each in (ids.unique(maintain_order=True), known)
        )
        raise InputError(
            f"{table.name}: no {kind} in the ratings is in this table: they have ids such as {theirs}, "
            f"and it has {own}; its column of ids should be called {quote(kind)}"
        )
    return rows


def _facets(
    goods: Table | None, ratings: pl.DataFrame, choices: Choices, barred: set[str]
) -> tuple[Facets, Catalogue | None]:
    if goods is None:
        if choices.facets:
            raise InputError("facets are columns of the item table, and none is given")
        return Facets({"item": {"values": items_as_values(ratings["item"])}}, {}), None
    named = goods.name_column()
    key = goods.id_column("item") or named or goods.need("item")
    others = [column for column in goods.frame.columns if column not in (key, named)]
    wanted = [column for column in found_columns(goods, choices.facets) or others if column not in barred]
    facets = read_facets(goods, wanted, chosen=bool(choices.facets))
    if not facets.declared:
        rated = ratings["item"].filter(ratings["item"].is_in(goods.ids(key).implode()))
        facets.declared[key] = {"values": items_as_values(rated if len(rated) else ratings["item"])}
    path = Path("facets.yaml")
    return facets, Catalogue(goods, load_knowledge(path, {path: yaml_text({"facets": facets.declared}, {})}))


def _values(
    facets: Facets, catalogue: Catalogue | None, items: Sequence[str]
) -> tuple[Sequence[tuple[str, str]], ItemValues]:
    if catalogue:
        return catalogue.knowledge.values, ItemValues.of(catalogue)
    values = facets.declared["item"]["values"]
    rows = rows_of(pl.Series(values, dtype=pl.String), items)
    return [("item", value) for value in values], ItemValues(items, rows, np.arange(len(rows)), len(rows))


def _liked(numbers: NDArray[Any], scale: Scale) -> NDArray[np.bool_]:
    return np.ones(len(numbers), bool) if scale.like is None else numbers >= scale.like


def _likes(users: Codes, items: Codes, liked: NDArray[np.bool_], shape: tuple[int, int]) -> Any:
    return sparse.csr_array((np.ones(liked.sum(), np.float32), (users[liked], items[liked])), shape)


def _attributes(
    people: Table,
    key: str | None,
    items: Sequence[str],
    choices: Choices,
    barred: set[str],
) -> Attributes:
    """A survey's columns of ratings are what is to be predicted, so they are no attributes."""
    rated = set(map(fold_name, items)) if len(items) <= people.frame.width else set()
    others = [column for column in people.frame.columns if fold_name(column) not in rated]
    wanted = [
        column
        for column in found_columns(people, choices.attributes) or others
        if column not in (key, *barred)
    ]
    types = {people.need(name): kind for name, kind in (choices.types or {}).items()}
    return read_attributes(people, wanted, types)


def _strays(rows: Codes, which: str) -> list[str]:
    return [f"left out {counted(count, 'rating')} {which}"] if (count := int((rows < 0).sum())) else []


def _remarks(table: Table, left_out: Mapping[str, str], option: str) -> list[str]:
    columns = defaultdict(list)
    for column, reason in left_out.items():
        columns[reason].append(quote(column))
    remarks = [f"{table.name}: left out {listing(names)}: {reason}" for reason, names in columns.items()]
    if sum(column.startswith(UNNAMED) for column in table.frame.columns) > 1:
        remarks.append(f"{table.name}: columns without a name go by their number; name them with {option}")
    return remarks


def _codes_noticed(people: Table, attributes: Attributes, choices: Choices) -> list[str]:
    told = set(map(people.need, choices.types or ()))
    return [
        f"{people.name}: {quote(name)} is read as codes, not as quantities; "
        f"--type {quote(f'{name}=number')} changes that"
        for trait in attributes.traits
        if trait.kind == "choice"
        and (name := trait.attribute) not in told
        and all(map(str.isdecimal, trait.values))
    ]
