"""A file of feedback: who said what of which item or facet value."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from hashlib import blake2b
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ..advice.linking import matched_ids
from ..api.knowledge_base import KnowledgeBase
from ..errors import InputError
from ..frames.knowledge import Knowledge
from ..inference.people import People
from ..tables import Table, TableSource, read_table
from ..tables.names import ROLE_NAMES
from ..tables.ratings import HEADERS, Ratings, ratings_in
from ..tables.scale import DeclaredScale, Scale
from ..text import counted, fold, listing, quote, suggest
from .collecting import VERDICTS
from .occasions import find_occasions
from .verdicts import ItemValuePairs, VerdictMatrix, coded_verdicts, rows_of

_SPELLINGS = VERDICTS | {"likes": 1, "liked": 1, "dislikes": -1, "disliked": -1, "yes": 1, "no": -1}
_SPELLINGS |= {"1": 1, "+1": 1, "1.0": 1, "0": 0, "0.0": 0, "-1": -1, "−1": -1, "-1.0": -1}
_IN_WORDS = Scale(-1, 1, like=1, dislike=-1)
_USUAL_EVENTS = {"shown": 0, "click": 1, "buy": 1}  # for a log whose knowledge has no `feedback`

Hashes = NDArray[np.uint64]


@dataclass(frozen=True)
class Feedback:
    """Row k: person `users[k]` gave `ratings[k]` to `subjects[k]`, which is numbered as in `items`.

    A user whose rows carry different attributes is a row of `people` for each such occasion.
    """

    people: People
    items: ItemValuePairs
    users: NDArray[np.int32]
    subjects: NDArray[np.int32]
    ratings: NDArray[np.float64]
    scale: Scale
    in_words: bool = False
    notes: list[str] = field(default_factory=list)
    #: For a log with items that were only shown (rated 0): each row's `position`, `answer` and `time`.
    displays: pl.DataFrame | None = None
    #: Whether the rows say what was picked, such as purchases and clicks, and give no opinions.
    picks: bool = False

    def __len__(self) -> int:
        return len(self.users)

    def where(self, kept: NDArray[Any]) -> "Feedback":
        rows = replace(self, users=self.users[kept], subjects=self.subjects[kept], ratings=self.ratings[kept])
        return rows if self.displays is None else replace(rows, displays=self.displays.filter(kept))

    @cached_property
    def person_hashes(self) -> Hashes:
        assert self.people.ids is not None
        return _hashes(self.people.ids)

    @cached_property
    def owners(self) -> NDArray[np.int64]:
        """For each row of `people`, a number that the occasions of one user share."""
        return np.unique(self.person_hashes, return_inverse=True)[1]

    def fingerprints(self) -> Hashes:
        """For each row, a number that depends on neither the file's layout nor its order."""
        rating_bits = (self.ratings + 0.0).view(np.uint64)  # adding 0 turns −0 into 0
        said = _stirred(_hashes(self.items.ids)[self.subjects] ^ rating_bits)
        if self.displays is not None:  # each display counts, however often the item was shown before
            stamps = self.displays.select(pl.coalesce("answer", "time", pl.lit(""))).to_series()
            said += _hashes(distinct := stamps.unique())[rows_of(stamps, distinct)]
        return _stirred(self.person_hashes[self.users] + said)

    def verdicts(self) -> VerdictMatrix:
        """One for each person and value. Their last word on a value outweighs their ratings of items."""
        rows = self._last_words() if self.in_words else self
        found = coded_verdicts(
            rows.users, rows.subjects, rows.ratings, self.scale, len(self.people), self.items
        )
        if not self.in_words:
            return found
        values = rows.subjects - (len(self.items.ids) - self.items.count)
        cells = rows.users[values >= 0].astype(np.int64) * self.items.count + values[values >= 0]
        places = np.searchsorted(found.users * self.items.count + found.values, cells)
        found.verdicts[places] = rows.ratings[values >= 0]
        return found

    def verdicts_on(self, knowledge: Knowledge) -> VerdictMatrix:
        """The verdicts on the facets that some stereotype rates: of the others the knowledge says nothing."""
        rated = {rating.facet for each in knowledge.stereotypes.values() for rating in each.ratings}
        wanted = np.array([facet in rated for facet, _ in knowledge.values], bool)
        return self.verdicts().on_values(wanted & (np.bincount(self.items.values, minlength=len(wanted)) > 0))

    def liked_items(self) -> dict[int, set[str]]:
        """By person, for those who like any item."""
        rows = self._last_words() if self.in_words else self
        items = len(self.items.ids) - self.items.count * self.in_words
        liked = rows.where((self.scale.opinions(rows.ratings) > 0) & (rows.subjects < items))
        ids = pl.Series(self.items.ids, dtype=pl.String).gather(liked.subjects)
        pairs = pl.DataFrame({"user": liked.users, "item": ids})
        return {user: set(own) for user, own in pairs.group_by("user").agg("item").iter_rows()}

    def _last_words(self) -> "Feedback":
        pairs = pl.Series(self.users.astype(np.int64) * len(self.items.ids) + self.subjects)
        return self.where(pairs.is_last_distinct().to_numpy())


def _hashes(texts: Iterable[str]) -> Hashes:
    return np.frombuffer(b"".join([blake2b(text.encode(), digest_size=8).digest() for text in texts]), "<u8")


def _stirred(numbers: Hashes) -> Hashes:
    """The finaliser of SplitMix64."""
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
        numbers ^= numbers >> np.uint64(shift)
        numbers *= np.uint64(factor)
    return numbers


def read_feedback(kb: KnowledgeBase, source: TableSource, span: DeclaredScale = None) -> Feedback:
    """`span` holds the ends of the rating scale, where the ratings do not show them."""
    table = read_table(
        source,
        **kb.data.reading("ratings", source),
        expect=["facet", "verdict", *HEADERS],
        name="the feedback",
    )
    in_words = bool(table.find("verdict", "facet"))
    if in_words:
        rows = _verdict_rows(table, kb.knowledge)
        said = Ratings(rows, table.take(rows["row"]), _IN_WORDS, {}, tuple(table.frame.columns))
    else:
        said = _ratings(table, kb, span)
    said = replace(said, rows=matched_ids(said.rows, kb.catalogue, kb.users, table.name)[0])
    people, users, notes = find_occasions(kb, said.table, said.rows["user"], said.others)
    notes += _strays(table, said.rows["user"].filter(users < 0), len(users), "user", "the users table")
    said, displays = replace(said, rows=said.rows.with_columns(user=users)), _displays(said, kb)
    rows = said.rows if in_words or displays is not None else said.latest()
    items = _items(kb, rows["item"].drop_nulls(), table.name)
    users, subjects = rows["user"].to_numpy(), rows_of(rows["item"], items.ids)
    if in_words:
        values = rows["value"].fill_null(-1).to_numpy()
        subjects = np.where(values >= 0, len(items.ids) + values, subjects).astype(np.int32)
        items = _with_values(items, kb.knowledge)
    ratings = rows["rating"].cast(pl.Float64).to_numpy() if "rating" in rows.columns else np.ones(len(rows))
    lost = rows["item"].filter(subjects < 0)
    notes += _strays(table, lost, len(rows), "item", "the catalogue" if kb.catalogue else "the facets")
    picks = said.scale.dislike is None or "event" in said.columns or displays is not None
    feedback = Feedback(people, items, users, subjects, ratings, said.scale, in_words, notes, displays, picks)
    notes[:0] = [] if in_words or rows.is_empty() else [_reading(feedback)]
    kept = (users >= 0) & (subjects >= 0)
    return feedback if kept.all() else feedback.where(kept)


def _displays(said: Ratings, kb: KnowledgeBase) -> pl.DataFrame | None:
    """None unless the log says what was shown: by an event of weight 0, or by positions with 0 or 1."""
    table, rows = said.table, said.rows
    position, answer = table.find("position"), table.find("answer", "answer id")
    if "event" in said.columns:
        weights = kb.data.meaning()["feedback"] or _USUAL_EVENTS
        idle = {fold(kind) for kind, weight in weights.items() if not weight}
        if idle.isdisjoint(map(fold, table.texts(said.columns["event"]).drop_nulls().unique())):
            return None
    elif not (position and "rating" in said.columns and set(rows["rating"].unique()) == {0, 1}):
        return None
    return rows.with_columns(
        position=table.numbers(position) if position and table.texts(position).count() else pl.lit(1.0),
        answer=table.texts(answer) if answer else pl.lit(None, pl.String),
        time=pl.col("time").cast(pl.String) if "time" in rows.columns else pl.lit(None, pl.String),
    ).select("position", "answer", "time")


def _verdict_rows(table: Table, knowledge: Knowledge) -> pl.DataFrame:
    """Columns user, rating, and either item or value (its number). A row without a verdict is left out."""
    column = table.need("verdict")
    words = table.texts(column)
    meanings = {word: _SPELLINGS.get(fold(word).replace(",", ".")) for word in words.drop_nulls().unique()}
    ratings = words.replace_strict(meanings, default=None, return_dtype=pl.Float64)
    if (wrong := ratings.is_null() & words.is_not_null()).any():
        row = wrong.arg_true()[0]
        raise table.error(
            column, row, f"{quote(words[row])} is not a verdict; write {listing(VERDICTS, 'or')}"
        )
    item = table.find("item") or (None if table.find("facet") else table.id_column("item"))
    rows = pl.DataFrame({"user": table.ids(table.log_column("user")), "rating": ratings}).with_columns(
        item=_undisarmed(table.texts(item, ["na", "none"])) if item else pl.lit(None, pl.String),
        value=_values(table, knowledge) if table.find("facet") or not item else pl.lit(None, pl.Int64),
        row=pl.int_range(len(table)),
    )
    rows = rows.drop_nulls("rating")
    if len(blank := rows.filter(pl.col("item").is_null(), pl.col("value").is_null())):
        raise table.error(item or table.need("value"), blank["row"][0], "the verdict is on nothing")
    return rows


def _undisarmed(cells: pl.Series) -> pl.Series:
    return cells.str.replace(r"^'([-=+@])", "$1")


def _values(table: Table, knowledge: Knowledge) -> pl.Series:
    columns = table.need("facet"), table.need("value")
    spellings = [each for facet in knowledge.facets.values() for each in facet.spellings]
    pairs = pl.DataFrame(
        {"facet": table.texts(columns[0], knowledge.facets), "value": table.texts(columns[1], spellings)}
    ).select(pl.all().map_batches(_undisarmed, pl.String))
    distinct = pairs.with_row_index().unique(["facet", "value"], keep="first", maintain_order=True)
    numbers: list[int | None] = []
    for row, written, value in distinct.iter_rows():
        if value is None:
            numbers.append(None)
            continue
        if (facet := knowledge.facet_names.find(written or "")) is None:
            cause = f"{quote(written or '')} is not a facet; {suggest(written or '', knowledge.facets)}"
            raise table.error(columns[0], row, cause)
        try:
            numbers.append(knowledge.value_index[facet, knowledge.facets[facet].value(value)])
        except ValueError as error:
            hint = ", or give the catalogue that has it" if knowledge.facets[facet].open else ""
            raise table.error(
                columns[1], row, str(error).rstrip("?") + hint if hint else str(error)
            ) from None
    distinct = distinct.with_columns(number=pl.Series(numbers, dtype=pl.Int64))
    return pairs.join(distinct, on=["facet", "value"], how="left", maintain_order="left")["number"]


def _items(kb: KnowledgeBase, rated: pl.Series, name: str) -> ItemValuePairs:
    """Without a catalogue, an item stands for the facet value of its name."""
    if kb.catalogue is not None:
        return ItemValuePairs.of(kb.catalogue)
    knowledge = kb.knowledge
    named = [
        (item, knowledge.value_index[facet.name, value])
        for item in rated.unique().sort()
        for facet in knowledge.facets.values()
        if (value := facet.find(item))
    ]
    if len(rated) and not named:
        raise InputError(
            f"{name}: it rates items, but their facets are unknown; name a catalogue with --items"
        )
    ids = {item: row for row, item in enumerate(dict(named))}
    rows, values = np.array([(ids[item], value) for item, value in named], np.int64).reshape(-1, 2).T
    return ItemValuePairs(list(ids), rows, values, len(knowledge.values))


def _with_values(items: ItemValuePairs, knowledge: Knowledge) -> ItemValuePairs:
    """Each value follows the items as a subject that has only itself."""
    own = np.arange(items.count)
    names = [f"\0{fold(facet)}\0{fold(value)}" for facet, value in knowledge.values]
    rows = np.concatenate([items.rows, len(items.ids) + own])
    return ItemValuePairs([*items.ids, *names], rows, np.concatenate([items.values, own]), items.count)


def _ratings(table: Table, kb: KnowledgeBase, span: DeclaredScale) -> Ratings:
    """Feedback may well be all bad or all good, which a table of ratings never is."""
    meaning, event = kb.data.replacing(scale=span).meaning(), table.find(*ROLE_NAMES["event"])
    if event and not meaning["feedback"] and (table.texts(event).str.to_lowercase() == "shown").any():
        meaning["feedback"] = _USUAL_EVENTS
    ratings = ratings_in(table, known=[*kb.knowledge.attributes, *kb.knowledge.facets, "profile"], **meaning)
    scale, rows = ratings.scale, ratings.rows
    if "rating" in rows.columns and len(rows) and not (meaning["scale"] or scale.graded or scale.counts):
        if scale.high < 4:
            raise InputError(
                f"{table.name}: no rating is above {scale.high:g}, which may be a like or a dislike; "
                "give the ends of the scale, as in --scale 1 5"
            )
        return replace(ratings, scale=Scale.between(1, scale.high))
    return ratings


def _reading(feedback: Feedback) -> str:
    if feedback.picks:
        among = "they could have been offered" if feedback.displays is None else "they were shown"
        return f"the feedback holds no opinions, so what people picked is compared with what {among}"
    like, dislike = feedback.scale.like, feedback.scale.dislike
    return f"ratings from {like:g} up are likes, and from {dislike:g} down dislikes (see --scale)"


def _strays(table: Table, ids: pl.Series, rows: int, kind: str, where: str) -> list[str]:
    if ids.is_empty():
        return []
    examples = listing(map(quote, ids.unique(maintain_order=True)), most=4)
    if len(ids) == rows:
        raise InputError(f"{table.name}: none of its {kind}s ({examples}) is in {where}", kind)
    return [f"{table.name}: left out {counted(len(ids), 'row')} whose {kind} is not in {where}: {examples}"]
