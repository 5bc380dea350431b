"""The shared-account experiment on public data, and `household` against its targets."""

from collections.abc import Iterator
from pathlib import Path

import grundy
from grundy.evaluation.accounts import METHODS
from grundy.evaluation.plots import save_plot
from grundy.evaluation.report import Report

from .timing import table

PAGES = Path(__file__).parent.parent / "docs" / "benchmarks"
SETS = {  # the file, and the fewest fans an item must have
    "lastfm": ("lastfm/user_artists.dat", 5),
    "lastfm-whole": ("lastfm/user_artists.dat", 1),
    "ml-1m": ("ml-1m/ratings.dat", 1),
    "book-crossing": ("book-crossing/BX-Book-Ratings.csv", 1),
}
RIVAL = "damib-cover:p=0.75"
SAME_P = "household:p=0.75"


def measure(data: Path) -> Iterator[tuple[str, str]]:
    verdicts = []
    for name, (file, min_fans) in SETS.items():
        methods = [*METHODS, *[SAME_P] * (name == "lastfm")]
        report = grundy.evaluate(data / file, methods, "accounts", min_fans=min_fans)
        report.title = f"{name}. {report.title}"
        save_plot(report, PAGES / f"accounts-{name}.png")
        verdicts += [[name, *row] for row in targets(report, name.startswith("lastfm"))]
        yield name, f"{' '.join(report.notes)}\n\n{table(*report.table())}"
    yield "targets", table(["data", "measure", "household", "against", "ratio", "target", ""], verdicts)


def targets(report: Report, music: bool) -> Iterator[list[str]]:
    def row(key: str, label: str, size: int, rival: str, sign: str, bar: float) -> list[str]:
        ours, theirs = (report.figure(method, key, size) for method in ("household", rival))
        assert ours and theirs
        ratio = ours.mean / theirs.mean
        met = {"≤": ratio <= bar, "<": ratio < bar, "≥": ratio >= bar, ">": ratio > bar}[sign]
        figures = f"{ours.mean:.4f}", f"{theirs.mean:.4f} (`{rival}`)", f"{ratio:.3f}"
        return [label, *figures, f"{sign} {bar:g}", "met" if met else "**missed**"]

    yield row("rec0", "rec0, 2 members", 2, RIVAL, "≤", 0.5 if music else 1)
    for size in (3, 4):
        yield row("rec0", f"rec0, {size} members", size, RIVAL, "<" if music else "≤", 1)
    if music:
        yield row("ident1", "ident = 1, 2 members", 2, RIVAL, ">", 1)
    yield row("hit_rate", "HR@5, unshared", 1, "ib", "≥", 0.95)
