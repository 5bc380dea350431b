"""Options that mean the same in every command."""

from importlib.util import find_spec
from pathlib import Path

import click

from ..errors import InputError

FILE = click.Path(path_type=Path)

as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
encoding = click.option("--encoding", help="The tables' encoding, if not UTF-8, UTF-16 or Windows-1252.")
force = click.option("--force", is_flag=True, help="Overwrite the output if it exists.")


def need_extra(extra: str, *modules: str) -> None:
    if not all(map(find_spec, modules)):
        raise InputError(
            f'this needs the extra "{extra}"; in the folder that holds Grundy\'s pyproject.toml, run: '
            f'pip install ".[{extra}]"'
        )
