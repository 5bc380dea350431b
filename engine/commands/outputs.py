"""The checks that a command makes of its output, before it starts to work."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import click

from ..errors import GrundyError, InputError
from ..files import overwriting, refuse_input

#: The key in the context's `meta` of input files that no parameter holds as a path.
FURTHER_INPUTS = "grundy.inputs"


def check_output(path: Path | None, force: bool, resumed: Path | None = None) -> None:
    """Refuses an input of the running command, and without `force` any file that exists or appears meanwhile.

    `resumed` is the one input that is meant to be replaced.
    """
    if path is None:
        return
    context = click.get_current_context()
    named = [each for each in _named_paths(context) if each is not path and each is not resumed]
    try:
        refuse_input(path, [*named, *(_knowledge_files(context, named) if path.resolve().exists() else ())])
    except InputError as error:
        raise click.UsageError(str(error)) from None
    claim_output(path, force or resumed is not None)


def claim_output(path: Path, force: bool) -> None:
    """`check_output` for a command that has no inputs."""
    if path.resolve().exists() and not force:
        raise InputError(f"{path} already exists; choose another name, or pass --force to overwrite it")
    click.get_current_context().with_resource(overwriting(path, allowed=force))


def _named_paths(context: click.Context) -> Iterator[Path]:
    yield from context.meta.get(FURTHER_INPUTS, ())
    for parameter in context.command.params:
        given = context.params.get(str(parameter.name))
        for each in given if isinstance(given, tuple) else [given]:
            if isinstance(each, Path):
                yield each
            elif isinstance(each, str) and isinstance(parameter, click.Argument):
                yield Path(each)


def _knowledge_files(context: click.Context, named: list[Path]) -> Iterator[Path]:
    """The files of each knowledge base among the paths, and the tables that it names."""
    from ..advice.data import Data
    from ..api.revision import input_paths
    from .inputs import is_knowledge, knowledge_of

    for source in filter(is_knowledge, named):
        with suppress(GrundyError):  # the command reports that itself
            data = Data(knowledge_of(source))
            yield from input_paths(data)
            given = {role: context.params.get(role) for role in data.knowledge.data}
            yield from input_paths(replace(data, folder=context.params.get("data")).replacing(**given))
