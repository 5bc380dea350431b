"""grundy tune"""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ..text import counted, listing
from . import inputs, options, stores
from .terminal import harmless, interactive, say, show, show_json

if TYPE_CHECKING:
    from ..api.knowledge_base import LoadOptions
    from ..authoring.tune.proposals import BeforeAfter, ProposedChange
    from ..authoring.tune.tuning import Tuning

MOST_WITHHELD = 20  # lines; when the lists get worse, there may be a thousand with one reason
FEEDBACK = "Verdicts (user, facet, value, verdict), ratings (user, item, rating), purchases or clicks."


@click.command()
@click.argument("kb")
@click.option("--feedback", type=options.FILE, metavar="FILE", help=FEEDBACK)
@stores.option("Take what a server has kept, in place of --feedback.")
@inputs.tables("users", "items", "events")
@options.scale
@click.option("--write", is_flag=True, help="Write every proposal into the YAML.")
@click.option(
    "--ask/--no-ask",
    default=None,
    help="Whether to ask which proposals to write. By default yes in a terminal, without --write or --json.",
)
@options.as_json
def command(
    kb: str,
    feedback: Path | None,
    store: str | None,
    tables: "LoadOptions",
    scale: tuple[float, float] | None,
    write: bool,
    ask: bool | None,
    as_json: bool,
) -> None:
    """Compare beliefs with feedback, and propose changes to the YAML.

    Nothing is written unless you accept it, or pass --write.
    """
    from ..api.knowledge_base import load
    from ..authoring.tune.files import refuse_bundled
    from ..authoring.tune.tuning import Tuning
    from ..frames.source import is_bundled, locate

    if ask and not interactive():
        raise click.UsageError("--ask needs a terminal; --write accepts every proposal")
    if write or ask:
        refuse_bundled(locate(kb))
    if log := stores.read_log(store, "--feedback", feedback):
        tuning = Tuning(*stores.as_feedback(log, load(kb, **tables)), scale)
    else:
        assert feedback
        tuning = Tuning(kb, feedback, scale, **tables)
    inputs.mention_catalogue(tuning.kb)
    for note in tuning.notes:
        say(f"note: {note}")
    if not as_json:
        _show(tuning)
    if ask is None:
        ask = interactive() and not (write or as_json or is_bundled(locate(kb)))
    accepted = _choose(tuning.proposals) if ask else tuning.proposals if write else []
    written = _write(tuning, accepted) if (write or accepted) and not tuning.settled else []
    if as_json:
        show_json(tuning.to_dict() | {"written": [each.to_dict() for each in written]})
    elif tuning.proposals and not (write or accepted):
        say("Nothing was written." + ("" if ask else " Pass --write to apply these proposals."))


def _shift(shift: "BeforeAfter", digits: int) -> str:
    return "unknown" if shift.before is None else f"{shift.before:z.{digits}f} → {shift.after:z.{digits}f}"


def _described(proposal: "ProposedChange") -> str:
    heard = proposal.heard
    said = f"{heard.like:,} like, {heard.neutral:,} neutral, {heard.dislike:,} dislike"
    if heard.expected is not None:
        said = f"{heard.like:,} picked, against {heard.expected:,.0f} without any taste"
    earlier = f", {proposal.earlier:,} earlier" if proposal.earlier else ""
    return (
        f"{proposal.change.key.stereotype}: {proposal}\n"
        f"  {said}{earlier}; "
        f"belief {_shift(proposal.belief, 2)}; held-out error {_shift(proposal.error, 2)}"
    )


def _show(tuning: "Tuning") -> None:
    show(tuning.summary)
    if tuning.settled:
        return
    answers = (
        counted(tuning.answers, "pick")
        if tuning.picks
        else f"{counted(tuning.answers, 'answer')} on facet values"
    )
    show(f"\n{counted(tuning.rows, 'row')} of feedback ({tuning.new_rows:,} new): {answers}.\n")
    if tuning.proposals:
        show("\n".join(map(_described, tuning.proposals)))
        proposals = counted(len(tuning.proposals), "proposal")
        show(f"\n{proposals}. Held-out error on all answers: {_shift(tuning.error, 4)}")
    for each in tuning.withheld[:MOST_WITHHELD]:
        show(_refusal(each))
    if (more := len(tuning.withheld) - MOST_WITHHELD) > 0:
        show(f"Withheld: {more:,} more, which --json lists.")
    reasons = Counter(each.reason for each in tuning.unchanged).most_common()
    if reasons:
        show(f"Ratings that stay: {listing(f'{count:,} ({reason})' for reason, count in reasons)}.")


def _refusal(proposal: "ProposedChange") -> str:
    return f"Withheld: {proposal.change.key.stereotype}: {proposal}, as {proposal.withheld}."


def _choose(proposals: list["ProposedChange"]) -> list["ProposedChange"]:
    accepted = []
    if proposals:
        say("\ny: yes, n: no, a: this and all the rest, d: done. Ctrl-C writes nothing.")
    for at, each in enumerate(proposals):
        question = harmless(f"{at + 1}/{len(proposals)} {_described(each)}\n  write it?")
        reply = click.prompt(question, "n", type=click.Choice("ynad", case_sensitive=False), err=True)
        accepted += {"y": [each], "a": proposals[at:]}.get(reply, [])
        if reply in "ad":
            break
    return accepted


def _write(tuning: "Tuning", accepted: list["ProposedChange"]) -> list["ProposedChange"]:
    known = len(tuning.withheld)
    written = tuning.write(accepted)
    for each in tuning.withheld[known:]:
        say(_refusal(each))
    changes = f"Wrote {counted(len(written), 'change')} to {tuning.files.home}. " if written else ""
    say(f"{changes}The feedback is noted in {tuning.record_path}.")
    return written
