"""Values in requirements, and in the columns that they test, which can match nothing."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from ...errors import Problem
from ...frames.conditions import Not, Relation, RelationTerm, terms_in
from ...text import counted, listing, near_miss, quote
from .codes import finding

if TYPE_CHECKING:
    from ...advice.requirements import Requirements


def unmatched(requirements: "Requirements") -> Iterator[Problem]:
    knowledge = requirements.knowledge
    for condition, path in knowledge.item_conditions:
        negated = {part.operand for part in condition.walk() if isinstance(part, Not)}
        for part in condition.walk():
            if not isinstance(part, Relation) or len(part.terms) != 2 or part.op == "contains":
                continue
            if part not in negated and _may_mean_all(requirements, part):
                cell, among = f"item.{part.terms[0].value}", part.terms[1].value
                message = (
                    f'some cells of {cell} hold several values, and "in" is content with any one of them'
                )
                hint = f"write {cell} within {among} to need them all, or {cell} overlaps {among}"
                yield finding(knowledge, "unmatched", path, message, hint)
            for column, other in (part.terms, part.terms[::-1]):
                if column.origin == "item" and column.sort in ("text", "set"):
                    for message, hint in _unmatched_values(requirements, part.op, column, other):
                        yield finding(knowledge, "unmatched", path, message, hint)


def unread_by_boosts(requirements: "Requirements") -> Iterator[Problem]:
    """A cell that cannot be read only costs its item the boost, so no list would tell of it."""
    for condition, _, path in requirements.knowledge.offers.boosts:
        for term in dict.fromkeys(each for each in terms_in(condition) if each.origin == "item"):
            if len(faults := requirements.columns[term].cells.misread):
                file, line, cause = faults.select("file", "line", "cause").row(0)
                count = counted(faults["row"].n_unique(), "item")
                message = f"this cannot be checked for {count}; in {file}, row {line}, {cause}"
                yield finding(requirements.knowledge, "data", path, message, "correct the cell")


def _may_mean_all(requirements: "Requirements", relation: Relation) -> bool:
    """Whether it is like `item.prerequisites in passed`, with several prerequisites in a cell."""
    cell, among = relation.terms
    if (cell.origin, cell.sort, relation.op, among.origin, among.sort) != (
        "item",
        "text",
        "in",
        "person",
        "set",
    ):
        return False
    is_facet = requirements.knowledge.facet_names.find(cell.value)
    return not is_facet and any(len(each) > 1 for each in requirements.columns[cell].members)


def _unmatched_values(
    requirements: "Requirements", op: str, column: RelationTerm, other: RelationTerm
) -> Iterator[tuple[str, str]]:
    from ...advice.columns import comparable

    def matched(values: Iterable[str]) -> set[str]:
        return set(map(comparable, values))

    knowledge, catalogue = requirements.knowledge, requirements.catalogue
    found = set[str]().union(*requirements.columns[column].members)
    if other.origin == "constant":
        facet = knowledge.facets.get(knowledge.facet_names.find(column.value) or "")
        known = found | matched(facet.values if facet else ())
        for word in sorted(
            matched(other.value if isinstance(other.value, frozenset) else [other.value]) - known
        ):
            # A value that merely no item has today is no slip; one that is nearly another is.
            if (hint := near_miss(word, sorted(known), cutoff=0.8)) and not word.isdigit():
                yield f"no item has {quote(word)} under {column.value}", hint
    elif op == "within" and other.origin == "person":
        attribute = knowledge.attributes[other.value]
        possible = matched([*attribute.values, *(catalogue.ids if attribute.open else ())])
        if (unknown := sorted(found - possible)) and (not attribute.open or len(unknown) <= len(found) / 2):
            kind = "the id of an item" if attribute.open else f"a value of {attribute.name}"
            message = f"{listing(map(quote, unknown), most=5)} under {column.value} is not {kind}"
            yield f"{catalogue.table.name}: {message}", 'correct the cell; separate several values with "|"'
