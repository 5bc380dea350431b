"""grundy graph"""

import click

from . import options
from .terminal import say, show, show_json


@click.command("graph")
@click.argument("kb")
@click.option(
    "--format",
    "form",
    type=click.Choice(["tree", "mermaid", "dot"], case_sensitive=False),
    default="tree",
    show_default=True,
    help="A tree for the terminal, or text for Mermaid or Graphviz.",
)
@options.as_json
def command(kb: str, form: str, as_json: bool) -> None:
    """Draw the hierarchy of stereotypes, and who contradicts whom."""
    from ..authoring import graph
    from ..frames.loading import load_knowledge

    knowledge = load_knowledge(kb)
    if as_json:
        show_json(graph.as_data(knowledge))
    elif drawing := {"tree": graph.as_tree, "mermaid": graph.as_mermaid, "dot": graph.as_dot}[form](
        knowledge
    ):
        show(drawing)
    else:
        say("There are no stereotypes.")
