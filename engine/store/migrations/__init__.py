"""Alembic migrations. Each file of `versions` leads to one version of the schema, and is never edited."""

from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from sqlalchemy import Connection

from ...errors import InputError
from ..schema import VERSION, VERSION_TABLE


def upgrade(connection: Connection, name: str) -> None:
    """Bring the tables up to this release's schema, within the caller's transaction."""
    config = Config(attributes={"connection": connection, "version_table": VERSION_TABLE})
    config.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
    try:
        command.upgrade(config, VERSION)
    except CommandError:
        raise InputError(f"{name}: this store was written by a newer release; upgrade Grundy") from None
