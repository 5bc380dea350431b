"""The ratings in the advisor's codes, with the situations in which they were given."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl

from ..frames.profile import ProfileReader
from ..inference.people import People, read_people
from ..numeric.arrays import Ints
from ..numeric.csr import CSR
from ..ragged import starts_of
from ..tables import read_table
from ..tables.ids import codes_in
from ..tables.index import IdIndex
from ..tables.interactions import Histories, Interactions
from ..tables.ratings import Ratings


@dataclass(frozen=True)
class CodedRatings:
    """Items are numbered from the most rated down, so the well-known ones are a range of codes.

    An occasion is one user in one situation. Where the ratings tell of no situations, each user is one.
    """

    interactions: Interactions  # one rating for each user and item
    occasions: CSR  # [occasion, item]: every rating that counts; an item may be repeated in a row
    owners: Ints  # the user of each occasion, ascending
    situations: pl.DataFrame  # for each occasion, the attributes that the ratings have columns for

    @classmethod
    def of(cls, found: Interactions) -> Self:
        """From ratings without situations."""
        known = found.histories.rated()
        order = np.argsort(-np.bincount(known.columns, minlength=len(found.items)), kind="stable")
        known = known._replace(columns=np.argsort(order).astype(np.uint32)[known.columns]).sorted()
        items = IdIndex("item", found.items.series.gather(order))
        coded = replace(found, items=items, histories=Histories.of(*known), days=None)
        return cls(coded, known, np.arange(known.height), pl.DataFrame())

    @classmethod
    def read(cls, ratings: Ratings, reader: ProfileReader) -> Self | None:
        """A column that is named like an attribute gives its value at the time of each rating.

        None if no row holds a rating.
        """
        if (latest := ratings.latest()).is_empty():
            return None
        coded = cls.of(Interactions.read(latest, ratings.scale))
        table, rows = ratings.table, ratings.rows
        named = [column for name in reader.knowledge.attributes if (column := table.find(name))]
        if named := [column for column in named if column in ratings.others]:
            found = read_people(reader, replace(table, frame=table.frame.select(named))).columns
            return coded._with_rows(rows, pl.DataFrame([_plain(column) for column in found.values()]))
        if "event" in ratings.columns:  # what was only shown is in no history, but was passed over
            pair = ["user", "item"]
            latest = latest.select(*pair, "rating")
            shown = rows.select(latest.columns).join(latest, pair, "anti").unique(pair, maintain_order=True)
            return coded._with_rows(pl.concat([latest, shown]), pl.DataFrame())
        return coded

    def _with_rows(self, rows: pl.DataFrame, situations: pl.DataFrame) -> Self:
        """With these rows as the ratings that count. `situations` goes with them row for row, or is empty."""
        users, items = self.interactions.users.find(rows["user"]), self.interactions.items.find(rows["item"])
        kept = (users >= 0) & (items >= 0)
        keys = pl.DataFrame([pl.Series("user", users), *situations]).filter(kept)
        # The rank of a row among the distinct ones is its occasion, so they are in order of user.
        places = keys.select(pl.struct(pl.all()).rank("dense")).to_series().to_numpy().astype(np.int64) - 1
        order = np.lexsort((items[kept], places))
        values = rows["rating"].to_numpy()[kept][order] if "rating" in rows.columns else None
        occasions = CSR.of(starts_of(np.bincount(places)), items[kept][order], values)
        firsts = keys[order[occasions.starts[:-1]]]
        return replace(
            self, occasions=occasions, owners=firsts["user"].to_numpy(), situations=firsts.drop("user")
        )

    def people(self, users: People | None, reader: ProfileReader) -> People:
        """A row for each occasion: what the users table says of its user, and over that its situation."""
        people = People(len(self.owners), {})
        if users is not None and users.ids is not None:
            rows = codes_in(users.ids, self.interactions.users.series)[self.owners]
            places = pl.Series(rows).scatter(np.flatnonzero(rows < 0), None)
            columns = {name: column.gather(places) for name, column in users.columns.items()}
            prefers = {at: users.prefers[row] for at, row in enumerate(rows.tolist()) if row in users.prefers}
            people = People(len(rows), columns, prefers=prefers)
        if self.situations.is_empty():
            return people
        merged = [
            own.zip_with(own.is_not_null(), _plain(people.columns[own.name]))
            if own.name in people.columns
            else own
            for own in self.situations
        ]
        situations = read_people(reader, read_table(pl.DataFrame(merged), name="the ratings"))
        return replace(people, columns=people.columns | situations.columns)


def _plain(column: pl.Series) -> pl.Series:
    """A column of People with text in place of its own codes."""
    if column.dtype == pl.List:
        return column.cast(pl.List(pl.String))
    return column.cast(pl.String) if column.dtype == pl.Enum else column
