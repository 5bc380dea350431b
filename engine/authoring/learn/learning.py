"""Learning a knowledge base from users, their ratings and, if there is one, a table of items."""

import os
from collections.abc import Collection, Mapping, Sequence

from ...tables import TableSource
from .evidence import Choices, gather
from .groups import Limits
from .proposal import Proposal, propose
from .sources import Source


def learn(
    users: TableSource,
    ratings: TableSource,
    items: "TableSource | None" = None,
    *,
    most: int = 40,
    min_support: int | None = None,
    attributes: Collection[str] = (),
    without: Collection[str] = (),
    facets: Collection[str] = (),
    types: Mapping[str, str] | None = None,
    user_columns: Sequence[str] = (),
    item_columns: Sequence[str] = (),
    rating_columns: Sequence[str] = (),
    user_joins: Sequence[str | os.PathLike[str]] = (),
    item_joins: Sequence[str | os.PathLike[str]] = (),
    encoding: str | None = None,
) -> Proposal:
    """At most `most` stereotypes. `.text()` is their YAML, and `.load()` their knowledge base.

    Only users who have ratings are learned from. The keywords are the options of `grundy learn`.
    """
    evidence = gather(
        Source("users", users, user_columns, user_joins, encoding),
        Source("ratings", ratings, rating_columns, (), encoding),
        None if items is None else Source("items", items, item_columns, item_joins, encoding),
        Choices(attributes, without, facets, types),
    )
    return propose(evidence, Limits(most, min_support))
