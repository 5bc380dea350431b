"""The tables of a store. A change here needs a migration and a new `VERSION`.

Times are seconds since 1970, and nested values are JSON text. `seq` numbers the rows of a table in the order
of their commits, so a reader can follow the table by asking for what comes after the last number that it saw.
"""

from sqlalchemy import BigInteger, Column, Double, Index, Integer, LargeBinary, MetaData, Table, Text, text

VERSION = "1"
VERSION_TABLE = "grundy_version"

# The names have a prefix because a shop's own database is likely to have `users` and `items`.
metadata = MetaData()


def _seq() -> Column[int]:
    # SQLite stores rows in the order of the key only if its type is called INTEGER.
    return Column("seq", BigInteger().with_variant(Integer, "sqlite"), primary_key=True, autoincrement=False)


def _sparse_index(table: str, column: str) -> Index:
    present = text(f"{column} IS NOT NULL")
    return Index(f"{table}_{column}", column, sqlite_where=present, postgresql_where=present)


counters = Table(
    "grundy_counters",
    metadata,
    Column("name", Text, primary_key=True),
    Column("value", BigInteger, nullable=False),
)

answers = Table(
    "grundy_answers",
    metadata,
    _seq(),
    Column("id", Text, nullable=False, unique=True),
    Column("time", Double, nullable=False, index=True),
    Column("user_id", Text),
    Column("visitor", Text),
    Column("person", BigInteger, nullable=False),
    Column("revision", Text, nullable=False),
    Column("variant", Text),
    Column("knowledge", Text, nullable=False),
    Column("rival", Text),
    Column("items", Text, nullable=False),
    Column("stereotypes", Text, nullable=False),
    Column("profile", Text, nullable=False),
    Column("details", Text, nullable=False),
    _sparse_index("grundy_answers", "user_id"),
    _sparse_index("grundy_answers", "visitor"),
)

events = Table(
    "grundy_events",
    metadata,
    _seq(),
    Column("id", Text, nullable=False, unique=True),
    Column("time", Double, nullable=False),
    Column("answer", Text),
    Column("user_id", Text),
    Column("item", Text, nullable=False),
    Column("event", Text, nullable=False),
    Column("rating", Double),
    _sparse_index("grundy_events", "user_id"),
    _sparse_index("grundy_events", "answer"),
)


def _changes(name: str) -> Table:
    return Table(
        name,
        metadata,
        _seq(),
        Column("id", Text, nullable=False, unique=True),
        Column("loose_id", Text, nullable=False, index=True),
        Column("time", Double, nullable=False),
        Column("kind", Text, nullable=False),
        Column("cells", Text, nullable=False),
        Column("file_cells", Text, nullable=False),
    )


items = _changes("grundy_items")
users = _changes("grundy_users")

checkpoints = Table(
    "grundy_checkpoints",
    metadata,
    Column("name", Text, primary_key=True),
    Column("time", Double, nullable=False),
    Column("data", LargeBinary, nullable=False),
)
