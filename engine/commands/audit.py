"""grundy audit"""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ..text import counted, listing, quote
from . import inputs, options, stores
from .outputs import check_output
from .terminal import say, show, show_json, show_table
from .tune import FEEDBACK

if TYPE_CHECKING:
    from ..api.knowledge_base import LoadOptions
    from ..authoring.audit.report import Accuracy, AuditReport, RefutedRating, Sensitivity

_MEANINGS = {
    "probability": "the stereotype's mean probability among the people whom it fits",
    "written": "the rating in the YAML",
    "estimate": "the rating that the feedback supports, given the other stereotypes; tune starts from it",
    "like/neutral/dislike": "the verdicts of the people for whom the rating counts",
    "said": "the share of them who like the value, less the share who dislike it",
    "believed": "their mean belief now, from all their stereotypes; it should be near what they said",
    "picked": "how often the people for whom the rating counts bought or clicked an item with the value",
    "expected": "how often they would without any taste, given what they were shown or could be offered",
    "covered": "the share who fit any stereotype",
    "specific": "the share who fit one that is not for everybody",
    "answers": "their verdicts on the facets that the stereotypes rate",
    "error": "the mean squared difference between belief and verdict; lower is better",
    "baseline": "the same for the other people's average verdict",
    "bias": "the mean belief less the mean verdict",
    "agree": "of the likes and dislikes that meet a belief, the share on its side",
    "full": "the share who are offered a whole list, and not fewer items",
    "nDCG": "how high the items that they liked stand when only their attributes are known, from 0 to 1",
    "no knowledge": "the same without stereotypes, but with the bans and requirements",
}


@click.command()
@click.argument("kb")
@inputs.tables("users", "items", "ratings", "events", besides=["scale"])
@click.option("--feedback", type=options.FILE, metavar="FILE", help=f"{FEEDBACK} By default the ratings.")
@stores.option("Take what a server has kept, in place of --feedback.")
@options.scale
@click.option("--by", multiple=True, metavar="ATTRIBUTE", help="Audit this like the sensitive attributes.")
@click.option(
    "--thin", type=click.IntRange(0), default=30, show_default=True, help="Flag fewer people than this."
)
@click.option("--top", type=click.IntRange(1), default=10, show_default=True, help="The length of a list.")
@click.option("--plot", type=options.FILE, metavar="FILE", help="Draw it too, as .png, .svg or .pdf.")
@options.force
@options.as_json
def command(
    kb: str,
    tables: "LoadOptions",
    feedback: Path | None,
    store: str | None,
    scale: tuple[float, float] | None,
    by: tuple[str, ...],
    thin: int,
    top: int,
    plot: Path | None,
    force: bool,
    as_json: bool,
) -> None:
    """See whether the stereotypes help, and whom they miss, misjudge or treat differently."""
    from ..api.knowledge_base import load
    from ..authoring.audit.auditing import audit

    if plot:
        from ..evaluation.audit_plot import save_audit_plot
        from ..evaluation.plots import check_name

        check_name(plot)
        check_output(plot, force)
    base = load(kb, **tables)
    log = stores.read_log(store, "--feedback", feedback, needed=False)
    base, rows = stores.as_feedback(log, base) if log else (base, feedback)
    result = audit(base, rows, by=by, thin=thin, top=top, scale=scale)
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


def _show(audit: "AuditReport") -> None:
    show(f"{audit.summary}\n\n{audit.name}: {_people(audit.people)}")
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
    _explain("probability")
    _show_refuted(audit)
    _show_groups(audit)
    _show_lists(audit)
    for each in audit.sensitivity:
        show("\n" + "\n  ".join(_sensitivity_lines(each, audit)))
    if not audit.sensitivity:
        show("\nNo attribute is marked sensitive: true; --by divides people by any.")


def _said(each: "RefutedRating") -> dict[str, str]:
    if each.expected is not None:
        return {"picked": f"{each.like:,}", "expected": f"{each.expected:,.0f}"}
    return {
        "like/neutral/dislike": f"{each.like:,}/{each.neutral:,}/{each.dislike:,}",
        "said": f"{each.balance:z.2f}",
        "believed": f"{each.belief:z.2f}",
    }


def _show_refuted(audit: "AuditReport") -> None:
    rows = [
        (
            each.stereotype,
            f"{each.facet}.{each.value}",
            f"{each.rating:g}",
            f"{each.estimate:z.2f}",
            *_said(each).values(),
            each.how,
        )
        for each in audit.refuted
    ]
    if rows:
        columns = ["written", "estimate", *_said(audit.refuted[0])]
        show_table(["stereotype", "value", *columns, ""], rows, "\nRefuted ratings")
        _explain(*columns)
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


def _show_groups(audit: "AuditReport") -> None:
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
    _explain("covered", "specific", *scores)


def _show_lists(audit: "AuditReport") -> None:
    if audit.lists is None:
        return
    groups = [
        ("everybody", audit.lists),
        *((f"{each.attribute}: {each.group}", each.lists) for each in audit.groups),
    ]
    rows = (
        (name, f"{own.full:.0%}", *(f"{each:.3f}" for each in (own.ndcg, own.baseline) if each is not None))
        for name, own in groups
        if own
    )
    columns = ["full", *["nDCG", "no knowledge"] * (audit.lists.ndcg is not None)]
    show_table(["group", *columns], rows, "\nLists")
    _explain(*columns)


def _explain(*columns: str) -> None:
    show("\n".join(f"  {column}: {_MEANINGS[column]}" for column in columns))


def _sensitivity_lines(effect: "Sensitivity", audit: "AuditReport") -> Iterator[str]:
    usual = f"with {effect.attribute} {quote(effect.reference)}"
    if effect.people:
        yield f"Treated otherwise than {usual}: {_people(effect.people)} ({effect.people / audit.people:.0%})"
    else:
        yield f"Nobody's stereotypes, beliefs or bans depend on {effect.attribute}."
    parts = {
        "stereotypes": [f"{name} ({count:,})" for name, count in effect.stereotypes.items()],
        "beliefs": [
            f"{each.facet}.{each.value} ({each.people:,}, by up to {each.largest:.2f})"
            for each in effect.beliefs
        ],
        "bans": [f"{each.facet}.{each.value} ({each.people:,})" for each in effect.bans],
        "requirements": effect.requirements,
    }
    yield from (f"{title}: {listing(found, most=8)}" for title, found in parts.items() if found)
    if effect.lists is not None:
        yield f"lists: {effect.lists:,} of {audit.listed:,} get other items than {usual}"
    for each in effect.proxies:
        shares = f"{each.share:.0%} of {quote(each.group)}, and {each.share_of_others:.0%} of the others"
        yield f"proxy: {each.stereotype} holds for {shares}"
