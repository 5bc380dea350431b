from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ..text import counted, listing, quote
from . import inputs, options
from .outputs import check_output
from .terminal import say, show, show_json, show_table
from .tune import FEEDBACK, scale_option

if TYPE_CHECKING:
    from ..authoring.audit.findings import Accuracy, Audit, Hinge


@click.command()
@click.argument("kb")
@inputs.tables("users", "items", "ratings", "events")
@click.option("--feedback", type=options.FILE, metavar="FILE", help=f"{FEEDBACK} By default the ratings.")
@scale_option
@click.option("--by", multiple=True, metavar="ATTRIBUTE", help="Audit this like the sensitive attributes.")
@click.option(
    "--thin", type=click.IntRange(0), default=30, show_default=True, help="Flag fewer people than this."
)
@click.option("--plot", type=options.FILE, metavar="FILE", help="Draw it too, as .png, .svg or .pdf.")
@options.force
@options.as_json
def command(
    kb: str,
    tables: dict[str, Any],
    feedback: Path | None,
    scale: tuple[float, float] | None,
    by: tuple[str, ...],
    thin: int,
    plot: Path | None,
    force: bool,
    as_json: bool,
) -> None:
    """See whom the stereotypes miss, misjudge or treat differently."""
    from ..api.knowledge_base import load
    from ..authoring.audit.auditing import audit

    if plot:
        from ..evaluation.audit_plot import save_audit_plot
        from ..evaluation.plots import check_name

        check_name(plot)
        check_output(plot, force)
    base = load(kb, **tables)
    result = audit(base, feedback, by=by, thin=thin, scale=scale)
    if result.accuracy:
        inputs.mention_catalogue(base)
    for note in result.notes:
        say(f"note: {note}")
    if as_json:
        show_json(result.to_dict())
    else:
        _show(result)
    if plot:
        save_audit_plot(result, plot)
        say(f"Wrote {plot}.")


def _people(count: int) -> str:
    return counted(count, "person", "people")


def _show(audit: "Audit") -> None:
    show(f"{audit.name}: {_people(audit.people)}")
    for title, ids in (
        ("Fit no stereotype", audit.unfit),
        ("Fit only what everybody fits", audit.only_generic),
    ):
        if ids or ids is audit.unfit:
            show(
                f"{title}: {len(ids):,} ({len(ids) / audit.people:.0%})"
                + f": {listing(ids, most=6)}" * bool(ids)
            )
    support = [
        (
            each.stereotype,
            f"{each.people:,}",
            f"{each.share:.0%}",
            f"{each.probability:.2f}" * bool(each.people),
            "thin" * each.thin,
        )
        for each in audit.support
    ]
    show_table(["stereotype", "people", "share", "probability", ""], support, "\nSupport")
    _show_refuted(audit)
    _show_groups(audit)
    for hinge in audit.hinges:
        show("\n" + "\n  ".join(_hinge_lines(hinge, audit.people)))


def _show_refuted(audit: "Audit") -> None:
    rows = [
        (
            each.stereotype,
            f"{each.facet}.{each.value}",
            f"{each.rating:g}",
            f"{each.supported:z.2f}",
            f"{each.like:,}/{each.neutral:,}/{each.dislike:,}",
            each.how,
        )
        for each in audit.refuted
    ]
    if rows:
        show_table(
            ["stereotype", "value", "written", "data", "like/neutral/dislike", ""], rows, "\nRefuted ratings"
        )
    elif audit.accuracy:
        show("\nThe data refute no rating.")
    else:
        show("\nWithout --feedback or --ratings, neither ratings nor accuracy can be judged.")


def _scores(accuracy: "Accuracy | None") -> list[str]:
    if accuracy is None:
        return []
    agreement = "-" if accuracy.agreement is None else f"{accuracy.agreement:.0%}"
    return [
        f"{accuracy.answers:,}",
        f"{accuracy.error:.3f}",
        f"{accuracy.baseline:.3f}",
        f"{accuracy.bias:+z.2f}",
        agreement,
    ]


def _show_groups(audit: "Audit") -> None:
    covered = audit.people - len(audit.unfit)
    shares = (f"{count / audit.people:.0%}" for count in (covered, covered - len(audit.only_generic)))
    rows = [["everybody", f"{audit.people:,}", *shares, *_scores(audit.accuracy)]]
    for each in audit.groups:
        people, name = f"{each.people:,}" + " (thin)" * each.thin, f"{each.attribute}: {each.group}"
        rows.append([name, people, f"{each.coverage:.0%}", f"{each.specific:.0%}", *_scores(each.accuracy)])
    scores = ["answers", "error", "baseline", "bias", "agree"] if audit.accuracy else []
    show_table(
        ["group", "people", "covered", "specific", *scores],
        rows,
        "\nCoverage" + " and accuracy" * bool(scores),
    )
    if not audit.hinges:
        show("No attribute is marked sensitive: true; --by divides people by any.")


def _hinge_lines(hinge: "Hinge", people: int) -> Iterator[str]:
    if hinge.people:
        yield f"Hinges on {hinge.attribute}, for {_people(hinge.people)} ({hinge.people / people:.0%}):"
    else:
        yield f"No stereotype, belief or ban hinges on {hinge.attribute}."
    parts = {
        "stereotypes": [f"{name} ({count:,})" for name, count in hinge.stereotypes.items()],
        "beliefs": [
            f"{each.facet}.{each.value} ({each.people:,}, by up to {each.largest:.2f})"
            for each in hinge.beliefs
        ],
        "bans": [f"{each.facet}.{each.value} ({each.people:,})" for each in hinge.bans],
        "requirements": hinge.requirements,
    }
    yield from (f"{title}: {listing(found, most=8)}" for title, found in parts.items() if found)
    for each in hinge.proxies:
        shares = f"{each.share:.0%} of {quote(each.group)}, and {each.share_of_others:.0%} of the others"
        yield f"proxy: {each.stereotype} holds for {shares}"
