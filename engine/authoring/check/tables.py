"""How each table of a knowledge base was read, so that the expert can see a misreading."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Literal, get_args

from ...advice.data import Role
from ...api.knowledge_base import KnowledgeBase
from ...errors import InputError, Place, Problem
from ...frames.scalars import Names
from ...text import counted, fold, listing, quote
from .codes import finding

if TYPE_CHECKING:
    from ...tables import Table
    from ...tables.ids import IdMatch

MOST_NAMED = 5  # examples of ids


@dataclass(frozen=True)
class IdSummary:
    """The distinct ids of a table, against those of the catalogue or the users table."""

    respelled: int  # matched regardless of case and spacing
    unmatched: int
    examples: list[str]  # of the unmatched

    @classmethod
    def of(cls, match: "IdMatch") -> "IdSummary":
        return cls(len(match.respelled), len(match.unmatched), match.unmatched.head(MOST_NAMED).to_list())


@dataclass(frozen=True)
class TableSummary:
    role: str
    file: str
    rows: int
    id_columns: list[str]  # empty where the rows are numbered
    ignored_columns: list[str]
    ids: dict[str, IdSummary] = field(default_factory=dict)  # by "item" and "user"
    scale: str | None = None
    like: float | None = None  # the lowest rating that is a like
    likes: int | None = None
    notes: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        ids = f"ids in {listing(map(quote, self.id_columns))}" if self.id_columns else "numbered from 1"
        lines = [f"{self.role}: {self.file}: {counted(self.rows, 'row')}, {ids}"]
        if self.likes is not None:
            threshold = "" if self.like is None else f" ({self.like:g} or more)"
            lines.append(f"scale: {self.scale}; {counted(self.likes, 'like')}{threshold}")
        if self.ignored_columns:
            lines.append(f"ignored columns: {listing(map(quote, self.ignored_columns))}")
        for kind, each in self.ids.items():
            if each.respelled:
                lines.append(f"{counted(each.respelled, f'{kind} id')} matched in spite of case or spacing")
            if each.unmatched:
                named = ("such as " if each.unmatched > MOST_NAMED else "") + listing(
                    map(quote, each.examples)
                )
                lines.append(f"{counted(each.unmatched, f'{kind} id')} not among the {kind}s: {named}")
        return "\n  ".join([*lines, *self.notes])

    def to_dict(self) -> dict[str, object]:
        """In the shape of a finding, with the figures under "table"."""
        note = Problem("table", Place(self.file), str(self).replace("\n ", ";"), severity="note")
        return note.to_dict() | {"table": asdict(self)}


def read_tables(kb: KnowledgeBase) -> tuple[list[TableSummary], list[Problem]]:
    """Reads every table in full, as the advisor would. Faults that other checks report are passed over."""
    found: list[TableSummary | Problem] = []
    for role, read in zip(get_args(Role), (_items, _users, _ratings, _events), strict=True):
        present = False
        try:
            present = kb.data.source(role) is not None
            found += read(kb) if present else ()
        except InputError as error:
            if present and role != "items" and not _is_reported(kb, error, found):
                found.append(Problem("data", kb.knowledge.source.place(("data", role), key=True), str(error)))
    summaries = [each for each in found if isinstance(each, TableSummary)]
    return summaries, [each for each in found if isinstance(each, Problem)]


def _is_reported(kb: KnowledgeBase, error: InputError, found: Iterable[TableSummary | Problem]) -> bool:
    """The ratings cannot be matched to a table that is missing or unreadable, and fail with its fault."""
    try:
        _ = kb.catalogue, kb.data.source("users"), kb.data.source("events")
    except InputError as earlier:
        return str(earlier) == str(error)
    return any(isinstance(each, Problem) and each.message == str(error) for each in found)


def _summary(
    role: Role, table: "Table", keys: list[str], used: Iterable[str | None], **details: object
) -> TableSummary:
    kept = {*keys, *used}
    last = str(table.frame[keys[0]][-1]) if keys and len(table) and role in ("items", "users") else ""
    if re.fullmatch(r"(?i)\s*((grand )?totals?|sum):?\s*", last):
        details["notes"] = [f"the last row, {quote(last)}, counts as data; remove it if it is a total"]
    ignored = [cells.name for cells in table.frame if cells.name not in kept and cells.count()]
    keys, ignored = ([table.written.get(name, name).strip() for name in names] for names in (keys, ignored))
    return TableSummary(role, table.name, len(table), keys, ignored, **details)  # type: ignore[arg-type]


def _sides(role: Role, table: "Table") -> Iterator[TableSummary]:
    """The joined tables. Their columns count as the main table's."""
    kind: Literal["item", "user"] = "item" if role == "items" else "user"
    parts = (part for column in table.joined.values() for part in column.parts)
    for part in {part.table.name: part for part in parts if part.table.name != table.name}.values():
        key = part.table.log_column(kind)
        lost = part.table.ids(key).filter(part.rows < 0).unique(maintain_order=True)
        ids = {str(kind): IdSummary(0, len(lost), lost.head(MOST_NAMED).to_list())}
        yield TableSummary(f"joined to {role}", part.table.name, len(part.table), [key], [], ids)


def _items(kb: KnowledgeBase) -> Iterator[TableSummary]:
    from ...advice.facet_columns import flag_columns
    from ...consultation.items import display_columns

    assert kb.requirements
    catalogue, facets = kb.requirements.catalogue, kb.knowledge.facets
    table = catalogue.table
    named = [*facets, *(term.value for term in kb.requirements.columns)]
    named += [each.column for each in kb.knowledge.offers.variety]
    for language in kb.knowledge.languages:
        named += [column for columns in display_columns(catalogue, language).values() for column in columns]
    flags = [header for facet in facets.values() for header in flag_columns(table, facet, kb.knowledge)]
    used = [catalogue.name_column, *map(table.find, named), *flags]
    summary = _summary("items", table, [catalogue.key], used)
    likely = [each for each in summary.ignored_columns if fold(each).endswith(("name", "title"))]
    if likely and not catalogue.name_column:
        summary.notes.append(f"items are shown by id; for names, add rename: {{{quote(likely[0])}: name}}")
    yield summary
    yield from _sides("items", table)


def _users(kb: KnowledgeBase) -> Iterator[TableSummary]:
    table, _ = kb.data.table("users"), kb.users.everyone
    assert table is not None
    key = table.id_column("user", besides=kb.reader.keys.names)
    yield _summary("users", table, [key] if key else [], _profile_keys(kb, table))
    yield from _sides("users", table)


def _ratings(kb: KnowledgeBase) -> Iterator[TableSummary | Problem]:
    from ...advice.linking import linked_ratings

    linked = linked_ratings(kb.data, kb.catalogue, kb.users)
    assert linked
    ratings, scale, latest = linked.ratings, linked.ratings.scale, linked.ratings.latest()
    rated, notes = "rating" in latest.columns, []
    if len(latest) < len(ratings.rows):
        rule = "the heaviest event or a last dislike" if "event" in ratings.columns else "the latest rating"
        notes.append(f"{counted(len(latest), 'pair')} of user and item; of several rows, {rule} counts")
    context = _profile_keys(kb, ratings.table)
    yield _summary(
        "ratings",
        ratings.table,
        [ratings.columns[kind] for kind in ("user", "item") if kind in ratings.columns],
        {*ratings.table.frame.columns} - {*ratings.others} | {*context},
        ids={kind: IdSummary.of(match) for kind, match in linked.matches.items()},
        scale="the weights under feedback" if "event" in ratings.columns else str(scale),
        like=scale.like if rated else None,
        likes=int((scale.opinions(latest["rating"].to_numpy()) > 0).sum()) if rated else len(latest),
        notes=notes,
    )
    yield from _near_misses(kb, "ratings", ratings.table.name, linked.matches)


def _profile_keys(kb: KnowledgeBase, table: "Table") -> list[str]:
    return [column for column in table.frame.columns if kb.reader.keys.find(column)]


def _events(kb: KnowledgeBase) -> Iterator[TableSummary | Problem]:
    table, _ = kb.data.table("events"), kb.users.find("")  # a search tallies them
    assert table is not None
    key = table.log_column("user")
    matches = {"user": match} if (match := kb.users.match(table.ids(key), table.name)) else {}
    ids = {kind: IdSummary.of(match) for kind, match in matches.items()}
    column, declared = table.need("event", "action"), Names(kb.reader.events, "an event")
    kinds = table.texts(column, declared.names).drop_nulls().unique().sort()
    strays = [quote(kind) for kind in kinds if not declared.find(kind)]
    notes = [f"undeclared events, left out: {listing(strays, most=MOST_NAMED)}"] if strays else []
    yield _summary("events", table, [key], [column], ids=ids, notes=notes)
    yield from _near_misses(kb, "events", table.name, matches)


def _near_misses(
    kb: KnowledgeBase, role: Role, name: str, matches: Mapping[str, "IdMatch"]
) -> Iterator[Problem]:
    """Ids that have lost their leading zeros or their punctuation, which are too unlike to be matched."""
    from ...tables.ids import near_ids

    people = kb.users.everyone
    known = {"item": kb.catalogue.ids if kb.catalogue else None, "user": people.ids if people else None}
    for kind, match in matches.items():
        if (ids := known[kind]) is not None and (near := near_ids(match.unmatched, ids)):
            pairs = listing((f"{quote(one)} for {quote(other)}" for one, other in near.items()), most=3)
            message = (
                f"{name} has {kind}s that are nearly those of the {kind}s table, but count as others: {pairs}"
            )
            yield finding(kb.knowledge, "data", ("data", role), message, "spell each id the same in both")
