"""How the expert's tools take a knowledge base: already loaded, or by its path."""

import os
from pathlib import Path
from typing import Unpack

from ..api.knowledge_base import KnowledgeBase, LoadOptions, load
from ..frames.source import locate

KnowledgeSource = KnowledgeBase | str | os.PathLike[str]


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
