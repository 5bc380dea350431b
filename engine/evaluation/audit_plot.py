"""An audit as a picture: support, coverage and error by group, and whom each attribute affects."""

from collections.abc import Callable, Sequence
from math import ceil
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from ..authoring.audit.report import AuditReport, GroupResult
from ..text import counted
from .plots import plain, save_figure

MOST_BARS = 30
USUAL, FLAGGED, PALE, MARK = "tab:blue", "tab:orange", "#c6dbef", "0.2"


def save_audit_plot(audit: AuditReport, path: Path) -> None:
    save_figure(draw_audit(audit), path)


def draw_audit(audit: AuditReport) -> Figure:
    panels: list[tuple[Callable[[Axes, AuditReport], None], int]] = [
        (_support, len(audit.support)),
        (_refuted, len(audit.refuted)),
        (_coverage, len(audit.groups)),
        (_error, sum(each.accuracy is not None for each in audit.groups)),
        (_sensitivity, len(audit.sensitivity)),
    ]
    panels = [panel for at, panel in enumerate(panels) if panel[1] or not at]
    columns = min(len(panels), 2)
    rows = range(ceil(len(panels) / columns))
    heights = [1.3 + 0.22 * min(MOST_BARS, max(bars for _, bars in panels[2 * row :][:2])) for row in rows]
    figure = Figure(figsize=(6.2 * columns, sum(heights) + 0.5), layout="constrained")
    unfit = f"{len(audit.unfit):,} fit no stereotype"
    figure.suptitle(plain(f"{audit.name}: {counted(audit.people, 'person', 'people')}, {unfit}"), fontsize=11)
    grid = figure.add_gridspec(len(heights), columns, height_ratios=heights)
    for at, (draw, _) in enumerate(panels):
        panel = figure.add_subplot(grid[divmod(at, columns)])
        draw(panel, audit)
        panel.spines[["top", "right"]].set_visible(False)
        panel.grid(axis="x", color="0.92")
        panel.set_axisbelow(True)
        panel.tick_params(labelsize=9)
        if panel.get_legend_handles_labels()[0]:
            panel.legend(
                loc="lower right", bbox_to_anchor=(1, 1), ncols=2, frameon=False, fontsize=8, borderaxespad=0
            )
    return figure


def _rows(panel: Axes, title: str, labels: Sequence[str], total: int) -> range:
    panel.set_title(title + f" ({len(labels)} of {total:,})" * (total > len(labels)), fontsize=10, loc="left")
    panel.set_yticks(
        range(len(labels)), [plain(each if len(each) <= 44 else f"{each[:43]}…") for each in labels]
    )
    panel.set_ylim(max(len(labels), 1) - 0.5, -0.5)
    return range(len(labels))


def _as_shares(panel: Axes) -> None:
    panel.set_xlim(0, 1)
    panel.xaxis.set_major_formatter(PercentFormatter(1))


def _support(panel: Axes, audit: AuditReport) -> None:
    half = MOST_BARS // 2
    shown = audit.support if len(audit.support) <= MOST_BARS else audit.support[:half] + audit.support[-half:]
    rows = _rows(
        panel, "People who fit each stereotype", [each.stereotype for each in shown], len(audit.support)
    )
    bars = panel.barh(
        rows, [each.people for each in shown], color=[FLAGGED if each.thin else USUAL for each in shown]
    )
    panel.bar_label(
        bars, [f"{each.people:,}" + " (thin)" * each.thin for each in shown], padding=3, fontsize=8
    )
    panel.set_xlim(0, 1.15 * audit.people)


def _refuted(panel: Axes, audit: AuditReport) -> None:
    shown = audit.refuted[:MOST_BARS]
    labels = [f"{each.stereotype}: {each.facet}.{each.value}" for each in shown]
    rows = _rows(panel, "Refuted ratings", labels, len(audit.refuted))
    written, estimates = [each.rating for each in shown], [each.estimate for each in shown]
    panel.axvline(0, color="0.6", linewidth=0.8)
    panel.hlines(rows, written, estimates, color="0.7")
    panel.plot(written, rows, "o", color=FLAGGED, label="written")
    panel.plot(estimates, rows, "s", color=USUAL, label="estimate")
    panel.set_xlim(-1.05, 1.05)


def _label(group: GroupResult) -> str:
    return f"{group.attribute}: {group.group} ({group.people:,})"


def _coverage(panel: Axes, audit: AuditReport) -> None:
    shown = audit.groups[:MOST_BARS]
    rows = _rows(panel, "Coverage", list(map(_label, shown)), len(audit.groups))
    panel.barh(rows, [each.coverage for each in shown], color=PALE, label="any stereotype")
    panel.barh(rows, [each.specific for each in shown], color=USUAL, label="a specific one")
    _as_shares(panel)


def _error(panel: Axes, audit: AuditReport) -> None:
    scored = [(_label(each), each.accuracy) for each in audit.groups if each.accuracy]
    labels, shown = zip(*scored[:MOST_BARS], strict=True)
    rows = _rows(panel, "Squared error", labels, len(scored))
    panel.barh(rows, [each.error for each in shown], color=USUAL, label="beliefs")
    panel.plot(
        [each.baseline for each in shown], rows, "D", color=MARK, markersize=4, label="everybody's average"
    )


def _sensitivity(panel: Axes, audit: AuditReport) -> None:
    shown = audit.sensitivity[:MOST_BARS]
    rows = _rows(
        panel,
        "People treated differently because of",
        [each.attribute for each in shown],
        len(audit.sensitivity),
    )
    bars = panel.barh(rows, [each.people / audit.people for each in shown], 0.5, color=USUAL)
    panel.bar_label(bars, [f"{each.people:,}" for each in shown], padding=3, fontsize=8)
    _as_shares(panel)
