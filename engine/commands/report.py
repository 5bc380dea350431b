"""A consultation's result, in the terminal."""

from rich.console import Console
from rich.padding import Padding
from rich.table import Column, Table
from rich.text import Text

from ..api.session import Session
from ..inference.explanations import NOBODY_FITS, Explanation
from ..recommendation import Recommendation
from ..text import listing

MOST_BELIEFS = 8  # of one facet
NARROW = 60


def show_report(out: Console, session: Session, top: int) -> None:
    model, knowledge = session.model, session.kb.knowledge
    width = 5 if out.width < NARROW else 10
    _heading(out, "Stereotypes")
    if not model.stereotypes:
        _indented(out, Text(NOBODY_FITS))
    _grid(
        out,
        [
            [
                name,
                f"{chance:.2f}",
                _bar(out, chance, width, "cyan"),
                Text("" if out.width < NARROW else knowledge.stereotypes[name].description, "dim"),
            ]
            for name, chance in model.stereotypes.items()
        ],
        loose=(0, 3),
    )
    if model.beliefs:
        _heading(out, "Beliefs")
        _grid(
            out,
            [row for facet, held in model.beliefs.items() for row in _beliefs(out, facet, held, width)],
            loose=(0, 1),
        )
    if model.forbidden:
        _heading(out, "Never offered")
        for facet, values in model.forbidden.items():
            _indented(out, Text(f"{facet}: {listing(values)}"))
    _offers(out, session, top)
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
    return rows + [["", Text(f"and {len(held) - len(rows)} more", "dim"), "", ""]] * (len(held) > len(rows))


def _offers(out: Console, session: Session, top: int) -> None:
    if (catalogue := session.kb.catalogue) is None or not top:
        return
    _heading(out, "Suggestions")
    offers = session.recommend(top)
    if not offers:
        _indented(
            out, Text('No item is left to offer. "grundy why" with an item\'s name tells what withholds it.')
        )
    rows: list[list[str | Text]] = []
    for place, offer in enumerate(offers, 1):
        name = catalogue.names[catalogue.index[offer.item]]
        title = Text.assemble((name, "bold"), (f" ({offer.item})" if name != offer.item else "", "dim"))
        rows.append(
            [f"{place}.", f"{offer.score:.2f}", Text("\n").join([title, *map(Text, _reasons(offer))])]
        )
    _grid(out, rows, loose=(2,))


def _reasons(offer: Recommendation) -> list[str]:
    likes = [each.name for each in offer.because if each.weight > 0][:3]
    dislikes = [each.name for each in offer.because if each.weight < 0][-2:]
    unchecked = [f"not checked: {each.name}" for each in offer.because if each.kind == "unchecked"]
    parts = [f"{word} {listing(names)}" for word, names in (("for", likes), ("despite", dislikes)) if names]
    return ["; ".join(parts) or "no belief speaks for it", *unchecked]


def _open(out: Console, session: Session) -> None:
    questions = list(session.questions())
    if questions:
        _heading(out, "Still open")
    if unknown := [each.key for each in questions if each.attribute]:
        _indented(out, Text(f"It would help to know {listing(unknown, most=8)}."))
    for tie in (each for each in questions if not each.attribute):
        _indented(out, Text(tie.reason))


def show_explanation(out: Console, explanation: Explanation) -> None:
    for depth, line in explanation.lines():
        if out.is_terminal:
            out.print(Padding.indent(Text(line, "" if depth else "bold"), 2 * depth))
        else:
            out.print("  " * depth + line, soft_wrap=True)


def _heading(out: Console, title: str) -> None:
    out.print(Text(f"\n{title}", "bold"))


def _indented(out: Console, content: Text | Table) -> None:
    out.print(Padding.indent(content, 2))


def _bar(out: Console, share: float, width: int, colour: str) -> Text:
    return Text(
        ("#" if out.options.ascii_only else "█") * (max(1, round(share * width)) if share > 0 else 0), colour
    )


def _grid(out: Console, rows: list[list[str | Text]], loose: tuple[int, ...]) -> None:
    """Only the `loose` columns wrap in a narrow terminal."""
    # Rich squeezes the other columns to make room for an empty one.
    if used := [at for at, cells in enumerate(zip(*rows, strict=True)) if any(cells)]:
        columns = (Column(no_wrap=at not in loose, overflow="fold") for at in used)
        grid = Table.grid(*columns, padding=(0, 1 if out.width < NARROW else 2))
        for row in rows:
            grid.add_row(*(row[at] for at in used))
        _indented(out, grid)
