"""The user's files, in whatever layout, as three tables: users, ratings and items."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

import polars as pl

from ...errors import InputError
from ...tables import Table
from ...tables.frame import scale_of
from ...tables.ratings import HEADERS, Ratings, ratings_in
from ...tables.scale import DeclaredScale
from ...text import counted, fold_name, listing, quote, suggest
from . import logs
from .columns import found_columns
from .inputs import TableInput


@dataclass(frozen=True)
class ColumnChoices:
    """What the expert says about the columns. The fields are keywords of `learn`."""

    attributes: Collection[str] = ()
    without: Collection[str] = ()
    facets: Collection[str] = ()
    bans_only: Collection[str] = ()
    context: Collection[str] = ()
    rated: Collection[str] = ()
    types: Mapping[str, str] = field(default_factory=dict)
    scale: DeclaredScale = None
    like: float | None = None
    feedback: Mapping[str, float] | None = None


@dataclass
class InputTables:
    inputs: dict[str, TableInput]  # by role
    users: Table
    ratings: Ratings
    items: Table | None
    context: list[str]  # the columns of the ratings that tell the situation
    survey: list[str] = field(default_factory=list)  # the columns on a survey's scale, chosen or not
    notes: list[str] = field(default_factory=list)


def read_inputs(
    users: TableInput | None, ratings: TableInput, items: TableInput | None, choices: ColumnChoices
) -> InputTables:
    """Without `users`, the ratings are a survey or a joined log, and describe the users themselves."""
    table, notes = ratings.read([*HEADERS, *choices.context]), list[str]()
    for old, new in (ratings.options.get("rename") or {}).items():
        if new in ("item", "rating") and new not in table.written and not table.find(old):
            table.need(old)
    numbers = None if users else _people_without_ids(table, choices, notes)
    try:
        rated = ratings_in(
            table,
            item=None if numbers is None else "item",
            users=numbers,
            scale=choices.scale or scale_of(ratings.source),
            like=choices.like,
            feedback=choices.feedback,
            known=choices.context,
        )
    except InputError as error:
        if error.field not in ("user", "item") or table.find("item"):
            raise
        hint = "Give a joined log as --ratings alone, and name its columns with --item and --verdict"
        raise InputError(f"{error}. {hint}", error.field) from None
    inputs, goods = {"ratings": ratings}, None
    if items:
        inputs["items"], goods = items.opened()
    is_survey = "item" not in rated.columns
    if users or is_survey:
        inputs["users"], people = (users or replace(ratings, role="users", scale={})).opened()
        tables = InputTables(
            inputs, people, rated, goods, found_columns(rated.table, choices.context), notes=notes
        )
    else:
        tables = _split_log(InputTables(inputs, table, rated, goods, [], notes=notes), choices)
    if is_survey:
        _choose_survey_items(tables, choices)
    elif choices.rated:
        raise InputError(
            f"{table.name} has a row for each rating, so it has no rated columns to choose", "rated"
        )
    return tables


def _people_without_ids(table: Table, choices: ColumnChoices, notes: list[str]) -> pl.Series | None:
    """Each row's user, for a joined log that has a column of items and none of users."""
    if not table.find("item"):
        return None
    try:
        table.log_column("user")
    except InputError:
        said = found_columns(
            table, [*choices.context, *choices.facets, *filter(table.find, ("item", "rating"))]
        )
        others = [column for column in table.frame.columns if column not in said]
        personal = logs.personal_columns(table, others) or found_columns(table, choices.attributes)
        if personal := personal or (others if choices.context else []):
            notes.append(
                f"{table.name}: it has no user ids, so rows with the same answers about the user are one"
            )
        else:
            notes.append(
                f"{table.name}: it has no user ids, so each row is a user. If people gave several "
                "answers, chance may pass for a pattern; name the situation's columns with --context"
            )
        return logs.numbered_people(table, personal)
    return None


def _split_log(tables: InputTables, choices: ColumnChoices) -> InputTables:
    """Columns with one value for each user, or item, go to their tables. The rest are the situation."""
    rated, log = tables.ratings, logs.with_decimal_points(tables.ratings.table)
    context, facets = (
        found_columns(log, choices.context),
        found_columns(log, () if tables.items else choices.facets),
    )
    facets += [] if tables.items else list(filter(None, map(log.find, choices.bans_only)))
    attributes = found_columns(log, choices.attributes)
    # Together, these two describe the list that showed the item, as in a store's log.
    of_lists = [log.find("position"), log.find("answer", "answer id")]
    taken = {*context, *facets, *attributes, *(of_lists if all(of_lists) else ())}
    free = [column for column in rated.others if column not in taken]
    users, items = rated.rows["user"].alias("user"), rated.rows["item"].alias("item")
    of_users, of_items = (logs.constant_columns(log, ids, free) for ids in (users, items))
    facets += [column for column, share in of_items.items() if share > of_users.get(column, 0)]
    one_each = users.n_unique() == len(users)
    attributes += [column for column in free if column not in facets and (one_each or column in of_users)]
    barred = set(map(log.find, choices.without))
    tables.context = context or [column for column in free if column not in {*facets, *attributes, *barred}]
    tables.users = logs.one_row_each(log, users, attributes)
    tables.inputs["users"] = TableInput("users", tables.users.frame, derived=True)
    if tables.items is None:
        tables.items = logs.one_row_each(log, items, facets)
        tables.inputs["items"] = TableInput("items", tables.items.frame, derived=True)
    if "user" not in rated.columns:
        frame = log.frame.drop(*attributes, *facets).insert_column(0, users)
        tables.inputs["ratings"] = TableInput(
            "ratings", frame, scale=tables.inputs["ratings"].scale, derived=True
        )
    kinds = {"the user": attributes, "the item": facets, "the situation": tables.context}
    told = (f"about {kind}: {listing(columns, most=40)}" for kind, columns in kinds.items() if columns)
    tables.notes.append(f"{log.name}: read as a joined log; " + "; ".join(told))
    return tables


def _choose_survey_items(tables: InputTables, choices: ColumnChoices) -> None:
    rated = tables.ratings
    present = set(rated.rows["item"].unique())
    tables.survey = [
        name.strip()
        for name in tables.inputs["ratings"].read(HEADERS).frame.columns
        if name.strip() in present
    ]
    barred = set(map(fold_name, [*choices.without, *choices.attributes]))
    chosen = [
        name for name in pick(tables.survey, choices.rated) or tables.survey if fold_name(name) not in barred
    ]
    if not chosen:
        raise InputError(f"{rated.table.name}: no rated column is left to learn from", "rated")
    if len(chosen) < len(tables.survey):
        rows = rated.rows["item"].is_in(chosen).arg_true()
        tables.ratings = replace(rated, rows=rated.rows[rows], table=rated.table.take(rows))
        scale = (
            {"scale": (rated.scale.low, rated.scale.high), "like": rated.scale.like}
            if rated.scale.graded
            else {}
        )
        tables.inputs["ratings"] = TableInput("ratings", tables.ratings.rows, scale=scale, derived=True)
    tables.notes.append(
        f"{rated.table.name} is read as a survey, with {counted(len(chosen), 'column')} as items, "
        f"where a high mark means liking: {listing(map(quote, chosen), most=len(chosen))}. "
        "--rated chooses among them"
    )


def pick(columns: Sequence[str], wanted: Collection[str]) -> list[str]:
    """The columns meant by names, by numbers from 1, or by ranges of either: `Music..Pets`, `1-19`."""
    places = {str(at + 1): at for at in range(len(columns))} | {
        fold_name(name): at for at, name in enumerate(columns)
    }
    picked = set[int]()
    for each in wanted:
        parts = (
            [each]
            if each in columns
            else re.split(r"\.\.|(?<=^\d)-|(?<=^\d\d)-|(?<=^\d\d\d)-", each, maxsplit=1)
        )
        if unknown := [part for part in parts if fold_name(part) not in places]:
            raise InputError(
                f"{quote(unknown[0])} is not a rated column; {suggest(unknown[0], columns)}", "rated"
            )
        ends = sorted(places[fold_name(part)] for part in parts)
        picked.update(range(ends[0], ends[-1] + 1))
    return [columns[at] for at in sorted(picked)]
