"""A consultation's result, in the terminal."""

from itertools import islice
from typing import TYPE_CHECKING

from rich.console import Console
from rich.padding import Padding
from rich.table import Column, Table
from rich.text import Text

from ..api.session import Session
from ..consultation.wording import Wording
from ..inference.explanations import NOBODY_FITS, Explanation
from ..recommendation import in_short, unchecked_in_all
from ..text import listing

if TYPE_CHECKING:
    from ..advice.withheld import Recommendations
    from ..tables.titles import Titles

MOST_STEREOTYPES = 40  # about a screenful
MOST_BELIEFS = 8  # of one facet
MOST_TIES = 8  # more would push the suggestions off the screen
NARROW = 60


def show_report(out: Console, session: Session, top: int, wording: Wording) -> None:
    model, knowledge = session.model, session.kb.knowledge
    width = 5 if out.width < NARROW else 10
    out.print(Text("Stereotypes", "bold"))
    if not model.stereotypes:
        indented(out, Text(NOBODY_FITS))
    grid(
        out,
        [
            [
                name,
                f"{chance:.2f}",
                _bar(out, chance, width, "cyan"),
                Text(
                    "" if out.width < NARROW else wording.text(knowledge.stereotypes[name].description), "dim"
                ),
            ]
            for name, chance in islice(model.stereotypes.items(), MOST_STEREOTYPES)
        ],
        loose=(0, 3),
    )
    if (more := len(model.stereotypes) - MOST_STEREOTYPES) > 0:
        indented(out, Text(f'and {more:,} more, which "grundy why" lists', "dim"))
    corrected = session.corrected_beliefs
    if beliefs := model.beliefs if corrected is None else corrected:
        _heading(out, "Beliefs" if corrected is None else "Beliefs, corrected by the items judged")
        grid(
            out,
            [row for facet, held in beliefs.items() for row in _beliefs(out, facet, held, width)],
            loose=(0, 1),
        )
    if model.forbidden:
        _heading(out, "Never offered")
        for facet, values in model.forbidden.items():
            indented(out, Text(f"{facet}: {listing(values)}"))
    if session.kb.has_items and top:
        _heading(out, "Suggestions")
        show_offers(out, session.offers.top(top), session.offers.items.titles)
    _open(out, session)


def _beliefs(out: Console, facet: str, held: dict[str, float], width: int) -> list[list[str | Text]]:
    strongest = sorted(held, key=lambda value: -abs(held[value]))[:MOST_BELIEFS]
    rows: list[list[str | Text]] = []
    for value in sorted(strongest, key=lambda value: -held[value]):
        dislike, like = _bar(out, -held[value], width, "red"), _bar(out, held[value], width, "green")
        bars = Text.assemble(
            " " * (width - len(dislike)), dislike, ("|" if out.options.ascii_only else "│", "dim"), like
        )
        rows.append([Text("" if rows else facet, "dim"), value, f"{held[value]:+.2f}", bars])
    rows += [["", Text(f"and {len(held) - len(rows)} more", "dim"), "", ""]] * (len(held) > len(rows))
    if out.width >= NARROW:
        return rows
    return [["", Text(f"{facet}:", "dim"), "", ""], *(["", *row[1:]] for row in rows)]


def show_offers(out: Console, offers: "Recommendations", titles: "Titles") -> None:
    if not offers:
        indented(
            out, Text('No item is left to offer. "grundy why" with an item\'s name tells what withholds it.')
        )
    rows: list[list[str | Text]] = []
    unchecked = unchecked_in_all(offers)
    for place, offer in enumerate(offers, 1):
        item, score, source, _ = offer
        title = Text.assemble((titles[item], "bold"), (f" ({item})" if titles[item] != item else "", "dim"))
        why = Text.assemble((f"{source}: ", "cyan"), in_short(offer, titles.__getitem__, unchecked))
        rows.append([f"{place}.", f"{score:z.2f}", Text("\n").join([title, why])])
    grid(out, rows, loose=(2,))
    for condition in unchecked:
        indented(out, Text(f"Not checked: {condition.name}", "dim"))
    for line in offers.withheld.lines(unchecked=False):
        indented(out, Text(line.strip(), "dim"), 4 if line.startswith(" ") else 2)


def _open(out: Console, session: Session) -> None:
    questions = list(session.questions())
    if questions:
        _heading(out, "Still open")
    if unknown := [each.key for each in questions if each.attribute]:
        indented(out, Text(f"It would help to know {listing(unknown, most=8)}."))
    ties = [each for each in questions if not each.attribute]
    for tie in ties[:MOST_TIES]:
        indented(out, Text(tie.reason))
    if len(ties) > MOST_TIES:
        indented(out, Text(f"and {len(ties) - MOST_TIES:,} more, which --json lists", "dim"))


def show_explanation(out: Console, explanation: Explanation) -> None:
    for depth, line in explanation.lines():
        if out.is_terminal:
            out.print(Padding.indent(Text(line, "" if depth else "bold"), 2 * depth))
        else:
            out.print("  " * depth + line, soft_wrap=True)


def _heading(out: Console, title: str) -> None:
    out.print(Text(f"\n{title}", "bold"))


def indented(out: Console, content: Text | Table, by: int = 2) -> None:
    if out.is_terminal:
        out.print(Padding.indent(content, by))
        return
    for line in out.render_lines(Padding.indent(content, by)):  # without the padding at the ends
        out.print("".join(piece.text for piece in line).rstrip(), soft_wrap=True)


def _bar(out: Console, share: float, width: int, colour: str) -> Text:
    return Text(
        ("#" if out.options.ascii_only else "█") * (max(1, round(share * width)) if share > 0 else 0), colour
    )


def grid(out: Console, rows: list[list[str | Text]], loose: tuple[int, ...]) -> None:
    """Only the `loose` columns wrap in a narrow terminal."""
    # Rich squeezes the other columns to make room for an empty one.
    if used := [at for at, cells in enumerate(zip(*rows, strict=True)) if any(cells)]:
        columns = (Column(no_wrap=at not in loose, overflow="fold") for at in used)
        table = Table.grid(*columns, padding=(0, 1 if out.width < NARROW else 2))
        for row in rows:
            table.add_row(*(row[at] for at in used))
        indented(out, table)
