"""Version 1: answers, events, changes to items and users, and checkpoints."""

from alembic import op
from sqlalchemy import BigInteger, Column, Double, Integer, LargeBinary, Text, text

revision = "1"
down_revision = None


def upgrade() -> None:
    _numbered_table(
        "grundy_answers",
        Column("time", Double, nullable=False, index=True),
        Column("person", BigInteger, nullable=False),
        *_texts("user_id", "visitor", "variant", "rival", nullable=True),
        *_texts("revision", "knowledge", "items", "stereotypes", "profile", "details"),
    )
    _numbered_table(
        "grundy_events",
        Column("time", Double, nullable=False),
        *_texts("answer", "user_id", nullable=True),
        *_texts("item", "event"),
        Column("rating", Double),
    )
    for name in ("grundy_items", "grundy_users"):
        _numbered_table(
            name,
            Column("loose_id", Text, nullable=False, index=True),
            Column("time", Double, nullable=False),
            *_texts("kind", "cells", "file_cells"),
        )
    _sparse_indexes("grundy_answers", "user_id", "visitor")
    _sparse_indexes("grundy_events", "user_id", "answer")
    op.create_table(
        "grundy_checkpoints",
        Column("name", Text, primary_key=True),
        Column("time", Double, nullable=False),
        Column("data", LargeBinary, nullable=False),
    )
    counters = op.create_table(
        "grundy_counters", Column("name", Text, primary_key=True), Column("value", BigInteger, nullable=False)
    )
    names = ("grundy_answers", "grundy_events", "grundy_items", "grundy_users", "grundy_checkpoints")
    op.bulk_insert(counters, [{"name": name, "value": 0} for name in names])


def _numbered_table(name: str, *columns: Column[str] | Column[float] | Column[int]) -> None:
    seq = Column("seq", BigInteger().with_variant(Integer, "sqlite"), primary_key=True, autoincrement=False)
    op.create_table(name, seq, Column("id", Text, nullable=False, unique=True), *columns)


def _texts(*names: str, nullable: bool = False) -> list[Column[str]]:
    return [Column(name, Text, nullable=nullable) for name in names]


def _sparse_indexes(table: str, *columns: str) -> None:
    for column in columns:
        present = text(f"{column} IS NOT NULL")
        op.create_index(f"{table}_{column}", table, [column], sqlite_where=present, postgresql_where=present)
