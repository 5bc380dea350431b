"""`grundy evaluate`."""

from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ..evaluation.protocols import PROTOCOLS, evaluate, protocol_named
from ..text import quote
from . import models, options, stores
from .outputs import check_output
from .terminal import console, progress, say, show, show_json, show_table

if TYPE_CHECKING:
    from ..evaluation.report import Report

# An option that only one protocol has, and that chooses it.
_IMPLIED = dict.fromkeys(("sizes", "similar", "members"), "accounts") | dict.fromkeys(
    ("users", "knowledge", "likes", "questions"), "cold-start"
)


def _sizes(_context: click.Context, _option: click.Parameter, written: str | None) -> list[int] | None:
    try:
        return None if written is None else [int(size) for size in written.split(",")]
    except ValueError:
        raise click.BadParameter(
            f"write {quote(written)} as whole numbers with commas, such as 2,3"
        ) from None


@click.command("evaluate")
@click.argument("source", metavar="[RATINGS]", type=options.FILE, required=False)
@stores.option("Take the events that a server has kept, in place of RATINGS.")
@click.option(
    "-m", "--method", "methods", multiple=True, help="Such as ib or item-knn:k=40; repeat it to compare."
)
@click.option("--protocol", type=click.Choice(list(PROTOCOLS)), help="The experiment.  [default: holdout]")
@click.option(
    "--runs",
    "--folds",
    "--seeds",
    type=click.IntRange(1, 1000),
    help="How many folds, periods or seeds.  [default: 5]",
)
@click.option("--seed", type=click.IntRange(0), help="The first seed.  [default: 0]")
@click.option(
    "--split",
    type=click.Choice(["folds", "leave-one-out", "time"]),
    help="holdout: what is hidden.  [default: folds]",
)
@click.option(
    "-n", "--top", "n", type=click.IntRange(1, 1000), help="holdout: the length of a list.  [default: 10]"
)
@click.option("--test-users", type=click.IntRange(1), help="holdout: judge only so many users a run.")
@click.option(
    "--sizes", callback=_sizes, metavar="N,…", help="accounts: members of synthetic ones.  [default: 1,2,3,4]"
)
@click.option("--similar", is_flag=True, default=None, help="accounts: merge similar users, not random ones.")
@click.option("--members", type=options.FILE, help="accounts: real ones, from the columns account and user.")
@click.option("--min-fans", type=click.IntRange(1), help="accounts: leave out items that fewer users like.")
@click.option(
    "--users", type=options.FILE, help="cold-start: people's attributes, to learn stereotypes from."
)
@click.option(
    "--knowledge",
    metavar="KB",
    multiple=True,
    help="cold-start: use these stereotypes; repeat it to compare.",
)
@click.option(
    "--likes",
    callback=_sizes,
    metavar="N,…",
    help="cold-start: lengths of history.  [default: 0,1,3,5,10,50]",
)
@click.option("--questions", type=click.IntRange(0, 50), help="cold-start: of the interview.  [default: 5]")
@models.with_data
@click.option("--plot", type=options.FILE, help="Draw the results to a PNG, SVG or PDF file.")
@options.force
@options.as_json
def command(
    data: models.RatingsSource, methods: tuple[str, ...], protocol: str | None, plot: Path | None,
    force: bool, as_json: bool, store: str | None, **given: Any,
) -> None:  # fmt: skip
    """Compare methods of collaborative filtering on your ratings.

    The protocol holdout hides some ratings and measures how well each method finds them again.
    The protocol accounts merges users into shared accounts and measures whom the lists serve.
    The protocol cold-start measures the advisor and each of its sources on newcomers.
    """
    given = {name: value for name, value in given.items() if value not in (None, ())}
    protocol = _protocol(protocol, given)
    if log := stores.read_log(store, "RATINGS", data.source):
        from ..tables.ratings import read_ratings

        weights = log.weights | data.declared.get("feedback", {})
        data.ratings = read_ratings(log.joined, **(data.declared | {"feedback": weights}))
        if protocol == "cold-start" and log.users.width > 1:
            given.setdefault("users", log.users)
    if plot is not None:
        from ..evaluation.plots import check_name, save_plot

        check_output(plot, force)
        check_name(plot)
    report = _run(data, methods, protocol, given)
    report.title = f"{'The store' if log else data.source.name}. {report.title}"
    if as_json:
        show_json(report.to_dict())
    else:
        _show(report)
    if plot is not None:
        save_plot(report, plot)
        say(f"Drew {plot}.")


def _protocol(named: str | None, given: dict[str, Any]) -> str:
    protocol = named or next((_IMPLIED[name] for name in given if name in _IMPLIED), "holdout")
    for name in given.keys() - protocol_named(protocol).SETTINGS.model_fields.keys():
        flag = "--top" if name == "n" else f"--{name.replace('_', '-')}"
        raise click.UsageError(f"{flag} is not an option of --protocol {protocol}")
    if "members" in given and given.keys() & {"sizes", "similar"}:
        raise click.UsageError(
            "give --sizes or --similar for synthetic accounts or --members for real ones, not both"
        )
    return protocol


def _run(
    data: models.RatingsSource, methods: tuple[str, ...], protocol: str, given: dict[str, Any]
) -> "Report":
    common = data.options
    given |= {name: common.pop(name) for name in ("scale", "like", "half_life") if name in common}
    with progress() as bars:
        bar, started = bars.add_task("Reading", total=None), count()

        def step(label: str, steps: int) -> None:
            bars.update(bar, description=label, total=steps, completed=next(started))

        return evaluate(
            data.ratings,
            methods or None,
            protocol,
            options=common,
            items=data.items if protocol == "cold-start" else data.catalogue,
            progress=step,
            **given,
        )


def _show(report: "Report") -> None:
    """Measures go into several tables where they have other conditions, or the terminal is too narrow."""
    headers, rows = report.table()
    widths = [max(map(len, column)) + 3 for column in zip(headers, *rows, strict=True)]
    names = list(range(headers.index("method") + 1))
    tables = [names.copy()]
    conditions = dict(enumerate((report.conditions(each.key) for each in report.measures), len(names)))
    for column in conditions:
        too_wide = sum(widths[at] for at in [*tables[-1], column]) - 3 > console().width
        if tables[-1] != names and (too_wide or conditions[column] != conditions[column - 1]):
            tables.append(names.copy())
        tables[-1].append(column)
    show("\n".join([*[report.summary, ""] * bool(report.summary), report.title, *report.notes]))
    for columns in tables:
        show("")
        taken = [row for row in rows if any(row[at] != "–" for at in columns[len(names) :])]
        show_table([headers[at] for at in columns], [[row[at] for at in columns] for row in taken])
