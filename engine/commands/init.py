"""grundy init"""

from pathlib import Path

import click

from ..errors import InputError
from ..files import write_text
from . import options
from .outputs import claim_output
from .terminal import say

SCHEMA = "grundy.schema.json"


@click.command()
@click.argument("path", type=options.FILE, default="knowledge.yaml")
@options.force
def command(path: Path, force: bool) -> None:
    """Write a small commented knowledge base to start from.

    PATH is a .yaml file (knowledge.yaml by default), or a folder to put it in.
    """
    from ..frames.source import BUNDLED
    from ..frames.validation import schema_text

    if path.suffix.lower() not in (".yaml", ".yml"):
        path /= "knowledge.yaml"
    claim_output(path, force)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{path.parent}: this folder cannot be made: {error.strerror}") from None
    write_text(path, (BUNDLED / "starter.txt").read_text(encoding="utf-8"))
    if not path.with_name(SCHEMA).exists():
        write_text(path.with_name(SCHEMA), schema_text())
    say(f"Wrote {path}, with {SCHEMA} beside it for your editor. Next:")
    say("\n".join(f"  grundy {step} {path}" for step in ("consult", "check", "test", "serve")))
