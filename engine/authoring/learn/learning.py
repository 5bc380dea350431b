"""Learning a knowledge base from users, their ratings and, if there is one, a table of items."""

import os
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from ...advice.data import Role
from ...errors import InputError
from ...tables import TableSource
from ...tables.reading import ReadOptions
from ...tables.scale import DeclaredScale
from .dataset import training_data
from .inputs import TableInput
from .proposal import LearnedKnowledge
from .reading import ColumnChoices, read_inputs
from .subgroups import choose_groups


def learn(
    users: "TableSource | None" = None,
    ratings: "TableSource | None" = None,
    items: "TableSource | None" = None,
    *,
    most: int = 40,
    min_support: int | None = None,
    folds: int | None = None,
    context: Collection[str] = (),
    attributes: Collection[str] = (),
    facets: Collection[str] = (),
    bans_only: Collection[str] = (),
    without: Collection[str] = (),
    rated: Collection[str] = (),
    types: Mapping[str, str] | None = None,
    item: str | None = None,
    verdict: str | None = None,
    user_columns: Sequence[str] = (),
    item_columns: Sequence[str] = (),
    rating_columns: Sequence[str] = (),
    user_joins: Sequence[str | os.PathLike[str]] = (),
    item_joins: Sequence[str | os.PathLike[str]] = (),
    scale: DeclaredScale = None,
    like: float | None = None,
    feedback: Mapping[str, float] | None = None,
    rename: Mapping[str, str] | None = None,
    separator: str | None = None,
    header: int | None = None,
    encoding: str | None = None,
) -> LearnedKnowledge:
    """Proposes at most `most` stereotypes. The keywords are the options of `grundy learn`.

    One table alone is a survey or a joined log; `item` and `verdict` name a log's columns. `context` names
    columns of the ratings that tell the situation. Only users who have ratings are learned from.
    """
    if ratings is None:
        users, ratings = None, users
    elif not user_joins and (
        users is ratings or (isinstance(users, str | os.PathLike) and str(users) == str(ratings))
    ):
        users, rating_columns = None, rating_columns or user_columns
    if ratings is None:
        raise InputError("give the ratings to learn from", "ratings")

    def table(
        role: Role, source: TableSource, columns: Sequence[str], joins: Sequence[str | os.PathLike[str]]
    ) -> TableInput:
        options = ReadOptions(
            columns=list(columns) or None, separator=separator, header=header, encoding=encoding
        )
        if role != "ratings":
            return TableInput(role, source, options, joins)
        roles = {name: new for name, new in ((item, "item"), (verdict, "rating")) if name}
        declared = {"scale": scale if isinstance(scale, str | Sequence) else None, "like": like}
        return TableInput(
            role, source, options | {"rename": {**(rename or {}), **roles} or None}, (), declared
        )

    choices = ColumnChoices(
        attributes=_names(attributes),
        without=_names(without),
        facets=_names(facets),
        bans_only=_names(bans_only),
        context=_names(context),
        rated=_names(rated),
        types=types or {},
        scale=scale,
        like=like,
        feedback=feedback,
    )
    tables = read_inputs(
        None if users is None else table("users", users, user_columns, user_joins),
        table("ratings", ratings, rating_columns, ()),
        None if items is None else table("items", items, item_columns, item_joins),
        choices,
    )
    data = training_data(tables, choices)
    groups = choose_groups(data.attributes.features, data.behaviour, most, min_support)
    files = [
        Path(each)
        for each in (users, ratings, items, *user_joins, *item_joins)
        if isinstance(each, str | os.PathLike)
    ]
    return LearnedKnowledge(data, most, min_support, groups, folds, files)


def _names(given: Collection[str]) -> list[str]:
    return [given] if isinstance(given, str) else list(given)
