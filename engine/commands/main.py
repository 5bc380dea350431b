"""The `grundy` command. Each subcommand is the `command` of the module of its name."""

import atexit
import codecs
import gc
import io
import sys
import warnings
from importlib import import_module
from typing import Any

import click

from ..errors import GrundyError, KnowledgeError
from ..text import suggest
from .options import with_scale_joined
from .terminal import harmless, say

COMMANDS = [
    "consult", "why", "recommend", "batch", "serve", "report", "export",
    "init", "check", "test", "diff", "graph", "schema",
    "merge", "learn", "tune", "audit",
    "fit", "similar", "evaluate",
]  # fmt: skip


def _transliterate(error: UnicodeError) -> tuple[str, int]:
    """An error handler for old code pages, in which a plain "?" would turn −0.5 into ?0.5."""
    from anyascii import anyascii

    assert isinstance(error, UnicodeEncodeError)
    return "".join(anyascii(each) or "?" for each in error.object[error.start : error.end]), error.end


class Commands(click.Group):
    def main(self, *args: Any, **options: Any) -> Any:
        codecs.register_error("grundy.transliterate", _transliterate)
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(errors="grundy.transliterate")
        return super().main(*args, **options)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        return super().parse_args(ctx, with_scale_joined(args))

    def list_commands(self, ctx: click.Context) -> list[str]:
        return COMMANDS

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        if cmd_name not in COMMANDS:
            ctx.fail(f'there is no command "{cmd_name}"; {suggest(cmd_name, COMMANDS)}')
        command: click.Command = import_module(f".{cmd_name}", __package__).command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with warnings.catch_warnings():
                warnings.showwarning = lambda message, *_args, **_options: say(f"warning: {message}")
                return super().invoke(ctx)
        except GrundyError as error:
            click.echo(
                harmless(str(error) if isinstance(error, KnowledgeError) else f"error: {error}"), err=True
            )
            sys.exit(1)


@click.group("grundy", cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="grundy")
def main() -> None:
    """What to offer a person about whom almost nothing is known, and why.

    KB is a YAML file, a folder of them, or a bundled name. Try: grundy consult travel
    """
    # Frames and facts are many and live long, so looking for cycles is waste.
    gc.set_threshold(50_000, 20, 20)
    sys.setswitchinterval(0.0005)  # a thread in NumPy waits this long for the interpreter after each call
    atexit.register(gc.freeze)  # so is the last search, at exit, which can take a sixth of a short command
