"""The training data: for each case, the bins of its attributes and its verdicts on facet values.

A case is a user or, where the ratings tell the situation, a user in one situation.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import polars as pl
from scipy import sparse

from ...advice.catalogue import Catalogue
from ...advice.users import distinct_ids, numbered_users, refuse_other_numbering
from ...errors import InputError
from ...frames.loading import load_knowledge
from ...numeric.arrays import Floats, Ints, Mask
from ...tables import Table
from ...tables.ids import match_ids
from ...text import counted, fold_name, listing, quote
from ..verdicts import ItemValuePairs, coded_verdicts, rows_of
from ..writing import yaml_text
from .attributes import AttributeColumns, read_attributes
from .behaviour import Behaviour, observe
from .columns import found_columns, is_junk
from .facets import FacetColumns, items_as_values, read_facets
from .inputs import UNNAMED, TableInput
from .reading import ColumnChoices, InputTables
from .settings import SETTINGS

FEWEST_USERS = 2


@dataclass(frozen=True)
class TrainingData:
    inputs: Mapping[str, TableInput]
    feedback: Mapping[str, float] | None  # the weights of events, as declared
    survey: Sequence[str]  # the columns on a survey's scale
    attributes: AttributeColumns
    facets: FacetColumns
    values: Sequence[tuple[str, str]]  # the facet and value of each column of verdicts
    behaviour: Behaviour
    item_names: Sequence[str]  # of each column of likes
    rating_count: int
    notes: list[str]

    @cached_property
    def user_count(self) -> int:
        return self.users_among(np.arange(len(self.behaviour.users)))

    def users_among(self, cases: Ints) -> int:
        return int(np.count_nonzero(np.bincount(self.behaviour.users[cases])))

    def of(self, cases: Mask) -> "TrainingData":
        """As if there were only these cases."""
        seen = self.behaviour
        behaviour = observe(seen.with_unknowns[cases], seen.likes[cases], seen.users[cases])
        return replace(self, attributes=self.attributes.of(cases), behaviour=behaviour)

    @cached_property
    def item_likes(self) -> Floats:
        return np.asarray(self.behaviour.likes.sum(0))


def training_data(tables: InputTables, choices: ColumnChoices) -> TrainingData:
    goods, rated, notes = tables.items, tables.ratings, tables.notes
    barred, types = _columns_named(tables, choices.without), _types(tables, choices.types)
    people, key, ids = _identified(tables, choices)
    situations = read_attributes(
        rated.table, [name for name in tables.context if name not in barred], types, context=True
    )
    ratings = rated.rows if situations.features else rated.latest()
    if not situations.features and (collapsed := rated.collapsed()):
        notes.append(f"{collapsed}; --context learns from such columns")
    raters = _rows_in(people, ratings["user"], ids, "user")
    if key is None:
        refuse_other_numbering(ratings["user"].filter(raters < 0), len(ids), people.name, rated.table.name)
    facets, catalogue = _facets(goods, ratings, choices, barred)
    # Without a catalogue every item tells of taste, though only the most rated are values.
    item_ids = pl.Series(catalogue.ids, dtype=pl.String) if catalogue else ratings["item"].unique().sort()
    items = _rows_in(goods or rated.table, ratings["item"], item_ids, "item")
    values, having = _values(facets, catalogue, item_ids)
    usable = (raters >= 0) & (items >= 0)
    cases, firsts = _cases(np.where(usable, raters, -1), situations, len(values), notes)
    if (count := len(np.unique(raters[firsts]))) < FEWEST_USERS:
        raise InputError(f"{people.name}: {counted(count, 'user')} with ratings is too few to learn from")
    numbers = ratings["rating"].to_numpy() if "rating" in ratings.columns else np.ones(len(ratings))
    # A log of events holds picks, even if a few are returned: that nearly all are likes tells nothing.
    scale = replace(rated.scale, dislike=None) if "event" in rated.columns else rated.scale
    verdicts = coded_verdicts(cases, items, numbers, scale, len(firsts), having).dense()
    liked = (cases >= 0) & (rated.scale.opinions(numbers) > 0)
    likes = sparse.csr_array(
        (np.ones(liked.sum(), np.float32), (cases[liked], items[liked])), (len(firsts), len(item_ids))
    )

    # A survey's rated columns are what is to be predicted, and a situation's value replaces the user's own.
    taken = set(map(fold_name, [*tables.survey, *situations.declared]))
    others = [column for column in people.frame.columns if fold_name(column) not in taken]
    wanted = [
        name for name in found_columns(people, choices.attributes) or others if name not in (key, *barred)
    ]
    personal = read_attributes(people, wanted, types)
    inputs = tables.inputs
    if personal.cleaned or len(people) < len(tables.users) or inputs["users"].derived:
        cleaned = people.frame.with_columns(*personal.cleaned.values(), ids.alias(key or "user"))
        inputs["users"] = TableInput("users", cleaned.select(key or "user", *wanted), derived=True)
    if situations.cleaned:
        frame = rated.rows.with_columns(
            situations.cleaned.get(name, rated.table.frame[name]) for name in situations.declared
        )
        inputs["ratings"] = TableInput("ratings", frame, scale=inputs["ratings"].scale, derived=True)
    notes += [
        *_unmatched(raters, f"by users who are not in {people.name}"),
        *(_unmatched(items, f"of items that are not in {goods.name}") if goods else ()),
        *_left_out(people, personal.left_out, "--user-columns"),
        *_left_out(rated.table, situations.left_out, ""),
        *(_left_out(goods, facets.left_out, "--item-columns") if goods else ()),
        *personal.notes,
        *situations.notes,
        *facets.notes,
    ]
    return TrainingData(
        inputs,
        choices.feedback,
        tables.survey,
        personal.of(raters[firsts]).joined(situations.of(firsts)),
        facets,
        values,
        observe(verdicts, likes, raters[firsts]),
        catalogue.names if catalogue else item_ids.to_list(),
        int((cases >= 0).sum()),
        notes,
    )


def _columns_named(tables: InputTables, names: Iterable[str]) -> set[str]:
    """The columns of these names, in whichever tables have them."""
    found = set[str]()
    for name in names:
        own = {
            each.find(name) for each in (tables.users, tables.items, tables.ratings.table) if each is not None
        }
        found |= set(filter(None, own)) or {tables.users.need(name)}
    return found


def _types(tables: InputTables, types: Mapping[str, str]) -> dict[str, str]:
    return {column: kind for name, kind in types.items() for column in _columns_named(tables, [name])}


def _identified(tables: InputTables, choices: ColumnChoices) -> tuple[Table, str | None, pl.Series]:
    """The users table less the rows whose id is unreadable, its column of ids, and the ids."""
    people = tables.users
    if (key := people.id_column("user", besides=choices.attributes)) is None:
        own, rated = tables.inputs["users"], tables.inputs["ratings"]
        return (
            people,
            None,
            numbered_users(people, own.source, [] if tables.survey else [rated.source], choices.attributes),
        )
    ids = people.ids(key, strict=False)
    lost = ids.is_null() | is_junk(ids)
    if 0 < lost.sum() <= SETTINGS.max_unreadable * len(people):
        rows = listing((people.rows[at] for at in lost.arg_true()), most=5)
        tables.notes.append(
            f"{people.name}: left out {counted(int(lost.sum()), 'row')} with no readable id: {rows}"
        )
        people = people.take((~lost).arg_true())
    return people, key, distinct_ids(people, key)


def _rows_in(table: Table, ids: pl.Series, known: pl.Series, kind: str) -> Ints:
    rows = rows_of(ids, known)
    if not len(rows):
        raise InputError("there are no ratings to learn from")
    if (rows < 0).any():
        rows = rows_of(match_ids(ids, known, "the ratings").ids, known)
    if (rows < 0).all():
        theirs, own = (
            listing(map(quote, list(each[:3]))) or "none" for each in (ids.unique(maintain_order=True), known)
        )
        raise InputError(
            f"{table.name}: no {kind} in the ratings is in this table: they have ids such as {theirs}, "
            f"and it has {own}; its column of ids should be called {quote(kind)}"
        )
    return rows


def _cases(raters: Ints, situations: AttributeColumns, values: int, notes: list[str]) -> tuple[Ints, Ints]:
    """Each rating's case, or −1; and for each case one of its ratings. Ratings by −1 have no case."""
    keys = raters
    if situations.features:
        bins = pl.DataFrame(
            {str(at): each for at, each in enumerate([raters, *(own.bins for own in situations.features)])}
        )
        first = bins.with_row_index().select(pl.col("index").min().over(bins.columns)).to_series()
        keys = np.where(raters >= 0, first.cast(pl.Int64).to_numpy(), -1)
        if (share := SETTINGS.max_cells / max(first.n_unique() * values, 1)) < 1:
            keys[(np.random.default_rng(0).random(raters.max() + 1) > share)[raters]] = -1
            notes.append(f"there are so many situations that {share:.0%} of the users were learned from")
    rating_of = np.full(keys.max() + 2, -1)
    rating_of[keys] = np.arange(len(keys))
    rating_of[-1] = -1
    return np.where(keys >= 0, np.cumsum(rating_of >= 0)[keys] - 1, -1), rating_of[rating_of >= 0]


def _facets(
    goods: Table | None, ratings: pl.DataFrame, choices: ColumnChoices, barred: set[str]
) -> tuple[FacetColumns, Catalogue | None]:
    """The facets, and a catalogue of the values that stereotypes may rate."""
    if goods is None:
        if choices.facets or choices.bans_only:
            raise InputError("facets are columns of the item table, and none is given")
        facets = FacetColumns()
        facets.add("item", {"values": items_as_values(ratings["item"])})
        return facets, None
    named = goods.name_column()
    key = goods.id_column("item") or named or goods.need("item")
    others = [column for column in goods.frame.columns if column not in (key, named)]
    wanted = [
        *(found_columns(goods, choices.facets) or others),
        *filter(None, map(goods.find, choices.bans_only)),
    ]
    facets = read_facets(
        goods,
        [name for name in dict.fromkeys(wanted) if name not in barred],
        bool(choices.facets),
        choices.bans_only,
    )
    if not facets.rated:
        rated = ratings["item"].filter(ratings["item"].is_in(goods.ids(key, strict=False).implode()))
        facets.add(key, {"values": items_as_values(rated if len(rated) else ratings["item"])})
    path = Path("facets.yaml")
    return facets, Catalogue(goods, load_knowledge(path, {path: yaml_text({"facets": facets.rated}, {})}))


def _values(
    facets: FacetColumns, catalogue: Catalogue | None, items: pl.Series
) -> tuple[Sequence[tuple[str, str]], ItemValuePairs]:
    if catalogue:
        return catalogue.knowledge.values, ItemValuePairs.of(catalogue)
    values = facets.rated["item"]["values"]
    assert isinstance(values, list)
    rows = rows_of(pl.Series(values, dtype=pl.String), items)
    return [("item", value) for value in values], ItemValuePairs(items, rows, np.arange(len(rows)), len(rows))


def _unmatched(rows: Ints, which: str) -> list[str]:
    return [f"left out {counted(count, 'rating')} {which}"] if (count := int((rows < 0).sum())) else []


def _left_out(table: Table, reasons: Mapping[str, str], option: str) -> list[str]:
    columns = defaultdict(list)
    for column, reason in reasons.items():
        columns[reason].append(quote(column))
    remarks = [f"{table.name}: left out {listing(names)}: {reason}" for reason, names in columns.items()]
    if option and sum(column.startswith(UNNAMED) for column in table.frame.columns) > 1:
        remarks.append(f"{table.name}: columns without a name go by their number; name them with {option}")
    return remarks
