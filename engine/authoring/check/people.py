"""The knowledge against its tables of users, ratings and events. Only the first users are read."""

from collections.abc import Iterator
from difflib import get_close_matches
from typing import TYPE_CHECKING

from ...api.knowledge_base import KnowledgeBase
from ...errors import InputError, Problem
from ...text import fold_name, quote
from .codes import finding

if TYPE_CHECKING:
    from ...tables import TableSource

SAMPLE = 1_000


def data_findings(kb: KnowledgeBase) -> Iterator[Problem]:
    for role in ("users", "ratings", "events"):
        try:
            if (source := kb.data.source(role)) is not None and role == "users":
                yield from _misspelt_columns(kb, source)
        except InputError as error:
            yield finding(kb.knowledge, "data", ("data", role), str(error))


def _misspelt_columns(kb: KnowledgeBase, source: "TableSource") -> Iterator[Problem]:
    table = next(kb.data.scan("users", source, SAMPLE))
    spare = {fold_name(column): column for column in table.frame.columns if not kb.reader.keys.find(column)}
    for name, attribute in kb.knowledge.attributes.items():
        if attribute.context:
            continue
        for wanted in filter(None, (name, attribute.years_since)):
            close = get_close_matches(fold_name(wanted), spare, n=1, cutoff=0.8)
            if close and not table.find(name, attribute.years_since or name):
                message = f"{table.name} has no column {quote(wanted)}, so that is unknown for everybody"
                hint = f"if {quote(spare[close[0]])} is meant, correct the header, or use rename under data:"
                yield finding(kb.knowledge, "data", ("attributes", name), message, hint)
