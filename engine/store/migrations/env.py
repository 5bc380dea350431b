"""The script that Alembic runs to apply the migrations."""

from alembic import context

context.configure(**context.config.attributes)
context.run_migrations()
