"""A report as a picture: a panel for each measure."""

import os
from math import ceil
from pathlib import Path
from textwrap import fill
from typing import Any

from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..errors import InputError
from ..files import replacing
from ..text import listing
from .report import Measure, Report

ENDINGS = (".png", ".svg", ".pdf")
_MARKERS = "osD^vPX*"


def check_name(path: str | os.PathLike[str]) -> None:
    """Lets a caller find a slip before the experiment is run."""
    if Path(path).suffix.lower() not in ENDINGS:
        raise InputError(f"{path}: the name of a plot must end in {listing(ENDINGS, 'or')}")
    if not Path(path).resolve().parent.is_dir():
        raise InputError(f"{path}: cannot be written: there is no such folder")


def save_plot(report: Report, path: str | os.PathLike[str]) -> None:
    save_figure(draw(report), path)


def save_figure(figure: Figure, path: str | os.PathLike[str]) -> None:
    check_name(path)
    with replacing(path) as draft:
        figure.savefig(draft, format=Path(path).suffix[1:].lower(), dpi=110)


def draw(report: Report) -> Figure:
    """Lines across the conditions, or a dot for each method where a measure has only one."""
    measures = report.measures
    rows = max(1, ceil(len(measures) / 4))
    columns, height = max(1, ceil(len(measures) / rows)), max(2.9, 1 + 0.25 * len(report.methods))
    figure = Figure(figsize=(max(7, 3.8 * columns), height * rows + 0.8), layout="constrained")
    figure.suptitle(plain(fill(report.title, 40 * max(2, columns))), fontsize=11)
    for number, measure in enumerate(measures, 1):
        panel, conditions = figure.add_subplot(rows, columns, number), report.conditions(measure.key)
        (_lines if len(conditions) > 1 else _dots)(panel, report, measure, conditions)
        title = measure.label + (f" ({measure.better} is better)" if measure.better else "")
        panel.set_title(title, fontsize=10, loc="left")
        panel.spines[["top", "right"]].set_visible(False)
        panel.grid(color="0.92")
        panel.tick_params(labelsize=9)
    drawn = {
        name: line
        for panel in figure.axes
        for line, name in zip(*panel.get_legend_handles_labels(), strict=True)
    }
    if drawn:
        figure.legend(
            drawn.values(), drawn.keys(), loc="outside lower center", ncols=2 * columns, frameon=False
        )
    return figure


def _lines(panel: Axes, report: Report, measure: Measure, conditions: list[int | None]) -> None:
    for number, method in enumerate(report.methods):
        figures = [(at, report.figure(method, measure.key, each)) for at, each in enumerate(conditions)]
        if points := [(at, each.mean, each.spread or 0) for at, each in figures if each]:
            places, means, spreads = zip(*points, strict=True)
            _mark(panel, number, x=places, y=means, yerr=spreads, label=plain(method))
    panel.set_xticks(range(len(conditions)), list(map(str, conditions)))
    panel.set_xlabel(report.axis or "")


def _dots(panel: Axes, report: Report, measure: Measure, conditions: list[int | None]) -> None:
    for number, method in enumerate(report.methods):
        if figure := report.figure(method, measure.key, conditions[0]):
            _mark(panel, number, x=figure.mean, y=number, xerr=figure.spread)
    panel.set_yticks(range(len(report.methods)), list(map(plain, report.methods)))
    panel.set_ylim(len(report.methods) - 0.5, -0.5)
    panel.locator_params(axis="x", nbins=4)
    panel.set_xlabel(f"{report.axis}: {conditions[0]}" if report.axis else "")


def _mark(panel: Axes, method: int, **data: Any) -> None:
    """A method keeps its colour and its marker from panel to panel."""
    color, marker = colormaps["tab10"](method % 10), _MARKERS[method % len(_MARKERS)]
    panel.errorbar(**data, color=color, marker=marker, markersize=5, capsize=3, linewidth=1.4)


def plain(text: str) -> str:
    """Between dollar signs Matplotlib would read a formula."""
    return text.replace("$", r"\$")
