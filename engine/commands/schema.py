"""grundy schema"""

import click


@click.command()
def command() -> None:
    """Print the JSON Schema, for completion in an editor."""
    from ..frames.validation import schema_text

    click.echo(schema_text(), nl=False)
