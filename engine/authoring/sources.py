"""How the expert's tools take a knowledge base: already loaded, or by its path."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, TypedDict, Unpack

from ..api.knowledge_base import KnowledgeBase, load
from ..frames.source import locate

if TYPE_CHECKING:
    from ..tables import TableSource

KnowledgeSource = KnowledgeBase | str | os.PathLike[str]


class LoadOptions(TypedDict, total=False):
    """The keywords of `grundy.load`."""

    data: str | os.PathLike[str] | None
    items: "TableSource | None"
    users: "TableSource | None"
    ratings: "TableSource | None"
    events: "TableSource | None"
    fitted: str | os.PathLike[str] | None
    encoding: str | None
    separator: str | None
    header: int | None
    like: float | None


def as_knowledge_base(source: KnowledgeSource, **tables: Unpack[LoadOptions]) -> KnowledgeBase:
    """Loads a path. A loaded knowledge base keeps its tables, except those that `tables` replace."""
    if not isinstance(source, KnowledgeBase):
        return load(source, **tables)
    if all(each is None for each in tables.values()):
        return source
    return KnowledgeBase(source.data.replacing(**tables))


def home_of(source: KnowledgeSource) -> Path:
    """The file of a knowledge base, or the folder of its files."""
    if not isinstance(source, KnowledgeBase):
        return locate(source)
    return Path(os.path.commonpath(source.knowledge.source.files))
