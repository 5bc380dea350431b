"""Catalogue rows that are withheld because a cell cannot be read, and answers that no ban heeds."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING

from ...errors import Place, Problem
from ...frames.answer_guard import SupportingTests, inherited_bans
from ...frames.conditions import Atom, Case, Condition, Not, Relation, terms_in
from ...frames.knowledge import Ban, Knowledge
from ...frames.lookalikes import LookalikeIndex, resembles
from ...text import counted, fold, fold_name, listing, quote
from .analysis import Analysis
from .codes import CODES, finding

if TYPE_CHECKING:
    import polars as pl

    from ...advice.catalogue import Catalogue
    from ...advice.requirements import Requirements

MOST_CAUSES = 25  # for one facet or requirement; with more, the whole column needs correcting
MOST_ROWS = 20  # that one finding lists


def withheld_rows(requirements: "Requirements") -> Iterator[Problem]:
    """A warning for each kind of bad cell in a column on which a ban or a requirement depends."""
    import polars as pl

    from ...advice.facet_columns import banned_values

    catalogue = requirements.catalogue
    for facet in catalogue.facets:
        if banned := banned_values(catalogue.knowledge, facet):
            faults = pl.concat(catalogue.doubts(facet, value).faults for value in banned)
            yield from _warnings(catalogue, faults, f"the ban on {facet}")
    for condition in requirements.conditions:
        if found := list(_requirement_faults(requirements, condition)):
            yield from _warnings(catalogue, pl.concat(found, how="diagonal_relaxed"), f"[{condition.text}]")


def _requirement_faults(requirements: "Requirements", condition: Condition) -> Iterator["pl.DataFrame"]:
    knowledge, catalogue = requirements.knowledge, requirements.catalogue
    known = (part for part in condition.walk() if isinstance(part, Relation) and part.op == "known")
    provided_for = {fold_name(part.terms[0].value) for part in known}
    for term in dict.fromkeys(terms_in(condition)):
        if term.origin == "item" and fold_name(term.value) not in provided_for:
            yield requirements.columns[term].cells.faults
    if not any(isinstance(part, Not) for part in condition.walk()):
        return  # a look-alike fails a positive test anyway
    every_answer = Case({name: frozenset(each.values) for name, each in knowledge.attributes.items()}, {})
    for term, values in requirements.comparisons(every_answer, condition):
        if not catalogue.is_identifier(term.value):
            cells = requirements.columns[term].cells
            index = LookalikeIndex(cells.values["value"].unique(), catalogue.thesaurus)
            yield from (cells.lookalikes(index.find(value), value) for value in sorted(values))


def _warnings(catalogue: "Catalogue", faults: "pl.DataFrame", rule: str) -> Iterator[Problem]:
    distinct = faults.unique(["row", "file", "line", "column", "cause"], maintain_order=True).sort(
        "line", "row"
    )
    groups = distinct.group_by("file", "column", "cause", maintain_order=True).agg("row", "line")
    for file, column, cause, rows, lines in islice(groups.iter_rows(), MOST_CAUSES):
        items = listing((catalogue.ids[row] for row in dict.fromkeys(rows)), most=MOST_ROWS)
        where = (
            f"{'rows' if len(lines) > 1 else 'row'} {listing(lines, most=MOST_ROWS)}, " if lines[0] else ""
        )
        message = f"{where}column {quote(column)}: {cause}, so {rule} withholds {items}"
        yield Problem(
            "withheld", Place(file, lines[0] or 1), message, _hint(cause), CODES["withheld"].severity
        )
    if len(rest := groups[MOST_CAUSES:]):
        message = (
            f"{rule} withholds {counted(rest['row'].explode().n_unique(), 'more item')} for other causes"
        )
        yield Problem("withheld", Place(rest["file"][0]), message, "", CODES["withheld"].severity)


def _hint(cause: str) -> str:
    if " looks like " in cause:
        return 'list it under "aliases" if it is that, and under "distinct" if it is not'
    if " is not a value of " in cause:
        return 'add it to the facet\'s "values" or "aliases", or correct the cell; for nothing, write "none"'
    empty = "blank" in cause or "stands for unknown" in cause
    return 'correct the table; for an empty set, write "none"' if empty else "correct the table"


def unheeded_answers(analysis: Analysis) -> Iterator[Problem]:
    """Where the answer `nuts` bans the value `nuts`, an answer `egg` that bans nothing was forgotten."""
    knowledge = analysis.knowledge
    for (name, facet), bans in _bans_by_answer(knowledge).items():
        attribute, values = knowledge.attributes[name], knowledge.facets[facet]
        namesakes = [ban for answer, own in bans.items() for ban in own if resembles(answer, ban.value)]
        if not namesakes or _is_required(knowledge, name, facet):
            continue
        answers = values.values if attribute.open else filter(values.find, attribute.values)
        if forgotten := [each for each in answers if fold(attribute.find(each) or each) not in bans]:
            message = (
                f"an answer to {name} can ban {facet}: {namesakes[0].value}, but "
                f"{listing(map(quote, forgotten), 'or')} bans nothing, though {facet} has that value too"
            )
            hint = f"to cover them all, require: not (item.{facet} overlaps {name})"
            if attribute.sort != "set":
                hint = f"to cover them all, require: {name} not in item.{facet}"
            yield finding(knowledge, "unheeded-answer", ("attributes", name), message, hint)


def _bans_by_answer(knowledge: Knowledge) -> dict[tuple[str, str], dict[str, list[Ban]]]:
    """By (attribute, facet) and then by folded answer, the bans to which that answer can lead."""
    found: dict[tuple[str, str], dict[str, list[Ban]]] = defaultdict(lambda: defaultdict(list))
    logic = SupportingTests(knowledge.fitted)
    for name, bans in inherited_bans(knowledge).items():
        tests = logic.all(logic.surely(each.when) for each in knowledge.stereotypes[name].triggers)
        for test, truth in sorted(tests, key=lambda each: each[0].text):
            if (
                truth
                and isinstance(test, Atom)
                and knowledge.attributes[test.attribute].sort in ("text", "set")
            ):
                for ban in sorted(bans, key=lambda each: each[:2]):
                    for answer in sorted(test.constant):
                        found[test.attribute, ban.facet][answer].append(ban)
    return found


def _is_required(knowledge: Knowledge, attribute: str, facet: str) -> bool:
    """Whether a requirement compares the two."""
    wanted = {("person", fold_name(attribute)), ("item", fold_name(facet))}
    return any(
        wanted <= {(term.origin, fold_name(str(term.value))) for term in terms_in(each.condition)}
        for each in knowledge.requirements
    )
