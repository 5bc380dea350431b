"""From the tables of a knowledge base to its counsel."""

import os
from functools import partial

from ..errors import InputError
from ..text import quote
from .counsel import Counsel
from .data import Data
from .linking import linked_ratings
from .record import Record
from .requirements import Requirements
from .users import Users


def gather(data: Data, requirements: Requirements | None, users: Users) -> Counsel:
    counsel_for = partial(Counsel, users.reader.knowledge, requirements, users)
    if (fitted := data.given.get("fitted")) is not None:
        from .saving import restore

        if "ratings" in data.given or not isinstance(fitted, str | os.PathLike):
            raise InputError("fitted must be a file, and holds its own ratings: give it or ratings, not both")
        counsel = restore(fitted, counsel_for)
    else:
        linked = linked_ratings(data, requirements.catalogue if requirements else None, users)
        ratings = linked.ratings.latest() if linked else None
        counsel = counsel_for(None if ratings is None or ratings.is_empty() else Record.of(ratings))
        counsel.notes += filter(None, [linked and linked.ratings.collapsed()])
        _note_strangers(counsel)
    stock = counsel.stock
    if (
        not (stock.catalogue and len(stock.catalogue) and stock.rated)
        or (stock.rows[: stock.rated] >= 0).any()
    ):
        return counsel
    if "items" in data.given and not data.given.keys() & {"ratings", "fitted"}:
        return counsel_for(None)  # they are the ratings of the catalogue that was replaced
    raise InputError(
        f"no item of the ratings is in {stock.catalogue.table.name}: they have ids such as "
        f"{quote(stock.ids[0])}, and it has ids such as {quote(stock.ids[-1])}"
    )


def _note_strangers(counsel: Counsel) -> None:
    """Ratings by people who are not in the users table are of use, but it may be a slip."""
    record, everyone = counsel.record, counsel.users.everyone if counsel.record else None
    if (
        record
        and everyone
        and everyone.ids is not None
        and not record.users.is_in(everyone.ids.implode()).any()
    ):
        counsel.notes.append(
            "no user of the ratings is in the users table, so there are no peers: they have ids such as "
            f"{quote(record.users[0])}, and it has ids such as {quote(everyone.ids[0])}"
        )
