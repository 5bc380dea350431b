"""Runs a knowledge base's own tests on Experta, and measures their coverage of triggers and ratings."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from ..advice.withheld import Withheld
from ..errors import InputError, Place
from ..frames.dates import fixed_today
from ..frames.expectations import ExpectedResult, Test, read_tests
from ..frames.knowledge import Knowledge
from ..frames.nodes import Path
from ..frames.profile import Profile
from ..inference.experta_run import Run
from ..inference.explanations import Explanation, why_stereotype, why_value
from ..inference.facts import Counts, Rated, Verdict
from ..inference.model import Model
from ..inference.steps import Rules
from ..text import quote, suggest

if TYPE_CHECKING:
    from ..api.knowledge_base import KnowledgeBase

TOLERANCE = 0.0005 + 1e-12  # a belief may be written to three decimals
FEW_INFERENCES = 500  # tests × stereotypes: Experta does so many before Numba has started

# Whether an expectation is met, what is the case, and how to explain that.
_Comparison = tuple[bool, str, Callable[[Run], Explanation] | None]


def _located(place: Place) -> dict[str, object]:
    return {"file": place.file, "line": place.line, "column": place.column}


@dataclass(frozen=True)
class TestFailure:
    place: Place
    subject: str
    expected: str
    actual: str
    explanation: Explanation | None = None

    def __str__(self) -> str:
        why = str(self.explanation or "").splitlines()
        lines = [f"expected: {self.expected}", f"actual:   {self.actual}", *why]
        return "\n  ".join([f"{self.place}: {self.subject}", *lines])

    def to_dict(self) -> dict[str, object]:
        told = {"subject": self.subject, "expected": self.expected, "actual": self.actual}
        return _located(self.place) | told | {"explanation": self.explanation and self.explanation.to_dict()}


@dataclass(frozen=True)
class TestResult:
    name: str
    place: Place
    failures: tuple[TestFailure, ...]
    withheld: Withheld | None = None  # if the test is about items

    @property
    def passed(self) -> bool:
        return not self.failures

    def to_dict(self) -> dict[str, object]:
        failures = [failure.to_dict() for failure in self.failures]
        told = {"name": self.name, "passed": self.passed, **_located(self.place), "failures": failures}
        return told | ({"withheld": self.withheld.to_dict()} if self.withheld else {})


@dataclass(frozen=True)
class CoverageItem:
    """A trigger or a rating, and whether some test reaches it."""

    stereotype: str
    text: str
    place: Place
    reached: bool

    def to_dict(self) -> dict[str, object]:
        return {"stereotype": self.stereotype, "text": self.text, **_located(self.place)}


@dataclass(frozen=True)
class TestReport:
    tests: tuple[TestResult, ...]
    triggers: tuple[CoverageItem, ...]
    ratings: tuple[CoverageItem, ...]

    @property
    def failed(self) -> list[TestResult]:
        return [test for test in self.tests if not test.passed]

    @property
    def passed(self) -> bool:
        return not self.failed

    def to_dict(self) -> dict[str, object]:
        parts = {"triggers": self.triggers, "ratings": self.ratings}
        return {
            "passed": len(self.tests) - len(self.failed),
            "failed": len(self.failed),
            "tests": [test.to_dict() for test in self.tests],
            "unreached": {
                kind: [part.to_dict() for part in own if not part.reached] for kind, own in parts.items()
            },
        }


def run_tests(kb: "KnowledgeBase") -> TestReport:
    """A test reaches a trigger that is true for its profile, and a rating that counts for it."""
    knowledge, engine = kb.knowledge, Rules(kb.knowledge)
    outcomes, reached = [], set[Path]()
    for test in read_tests(knowledge):
        withheld = None
        with fixed_today(test.today):
            try:
                run = Run(engine, kb.reader, kb.profile(test.profile))
            except InputError as error:
                failures = [_unreadable(knowledge, test, error)]
            else:
                test_run = _TestRun(kb, test, run.profile, run.model())
                failures, withheld = list(test_run.failures(run)), test_run.withheld
                reached.update(_reached(run))
        outcomes.append(TestResult(test.name, knowledge.source.place(test.path), tuple(failures), withheld))
    return TestReport(tuple(outcomes), *_coverage(knowledge, reached))


def first_failures(kb: "KnowledgeBase", compiled: bool = False) -> list[TestFailure | None]:
    """Each test's first failure, unexplained. A few run on Experta, unless `compiled` is asked for."""
    tests = read_tests(kb.knowledge)
    few = not compiled and len(tests) * len(kb.knowledge.stereotypes) <= FEW_INFERENCES
    engine = Rules(kb.knowledge) if few else None

    def first(test: Test) -> TestFailure | None:
        try:
            profile = kb.profile(test.profile)
        except InputError as error:
            return _unreadable(kb.knowledge, test, error)
        model = Run(engine, kb.reader, profile).model() if engine else kb.infer(test.profile)
        return next(_TestRun(kb, test, profile, model).failures(None), None)

    return [fixed_today(test.today)(first)(test) for test in tests]


def _unreadable(knowledge: Knowledge, test: Test, error: InputError) -> TestFailure:
    place = knowledge.source.place((*test.path, "profile"))
    return TestFailure(place, "profile", "one that fits the data", str(error))


def _reached(run: Run) -> Iterator[Path]:
    stereotypes = run.knowledge.stereotypes
    for verdict in run.find(Verdict, truth="true"):
        yield stereotypes[verdict["stereotype"]].triggers[verdict["index"]].path
    facts: list[Rated | Counts] = [*run.find(Counts), *run.find(Rated, rating=0.0)]
    for fact in facts:
        ratings = stereotypes[fact["stereotype"]].ratings
        yield next(each.path for each in ratings if each[:2] == (fact["facet"], fact["value"]))


def _coverage(
    knowledge: Knowledge, reached: set[Path]
) -> tuple[tuple[CoverageItem, ...], tuple[CoverageItem, ...]]:
    def part(text: str, path: Path) -> CoverageItem:
        return CoverageItem(str(path[1]), text, knowledge.source.place(path), path in reached)

    stereotypes = knowledge.stereotypes.values()
    return (
        tuple(part(each.when.text, each.path) for own in stereotypes for each in own.triggers),
        tuple(part(f"{each.facet}.{each.value}", each.path) for own in stereotypes for each in own.ratings),
    )


class _TestRun:
    """One test's expectations, against one model."""

    def __init__(self, kb: "KnowledgeBase", test: Test, profile: Profile, model: Model) -> None:
        self.kb, self.test, self.profile, self.model = kb, test, profile, model
        self.withheld: Withheld | None = None  # once an expectation about items has been compared

    def failures(self, run: Run | None) -> Iterator[TestFailure]:
        for expectation in self.test.expectations:
            met, actual, why = self.compare(expectation)
            if not met:
                place = self.kb.knowledge.source.place(expectation.path)
                yield TestFailure(
                    place,
                    ".".join(expectation.subject),
                    self.wording(expectation),
                    actual,
                    why(run) if why and run else None,
                )

    def wording(self, expectation: ExpectedResult) -> str:
        offered = f"among the top {self.test.top}" if self.test.top else "offered"
        bounds = (f"{word} {bound:g}".removeprefix("equal ") for word, bound in expectation.bounds.items())
        return {
            "stereotypes": "active",
            "absent": "not active",
            "beliefs": " and ".join(bounds),
            "forbidden": "banned",
            "allowed": "allowed",
            "offered": offered,
            "not_offered": f"not {offered}",
        }[expectation.kind]

    def compare(self, expectation: ExpectedResult) -> _Comparison:
        kind, subject = expectation.kind, expectation.subject
        if kind in ("stereotypes", "absent"):
            active = subject[0] in self.model.stereotypes
            actual = "active" if active else "not active"
            return active == (kind == "stereotypes"), actual, lambda run: why_stereotype(run, *subject)
        if kind in ("offered", "not_offered"):
            return self.item(subject[0], kind == "offered")
        return self.value(expectation)

    def value(self, expectation: ExpectedResult) -> _Comparison:
        facet, value = expectation.subject
        if value not in (values := self.kb.knowledge.facets[facet].values):
            return False, f"{quote(value)} is not a value of {facet}; {suggest(value, values)}", None
        why = partial(why_value, facet=facet, value=value)
        if expectation.kind != "beliefs":
            banned = value in self.model.forbidden.get(facet, ())
            return banned == (expectation.kind == "forbidden"), "banned" if banned else "allowed", why
        belief, bounds = self.model.beliefs.get(facet, {}).get(value, 0.0), expectation.bounds
        within = bounds.get("above", -2) < belief < bounds.get("below", 2)
        return within and abs(belief - bounds.get("equal", belief)) <= TOLERANCE, f"{belief:.6g}", why

    def item(self, written: str, wanted: bool) -> _Comparison:
        if not self.kb.has_items:
            return False, "there is no catalogue; name one under data: items:, or pass --items", None
        from ..advice.explanations import why_item
        from ..advice.offers import Offers

        offers = Offers(self.kb.advice, self.profile, self.model, self.kb.reader.stated(self.profile))
        self.withheld = offers.top(0).withheld
        if (item := offers.items.find(written)) is None:
            hint = suggest(written, [*offers.items.ids, *offers.items.names()])
            return False, f"it is not in the catalogue; {hint}", None
        place = offers.place(item)
        offered = place is not None and place <= (self.test.top or place)
        return (
            offered == wanted,
            f"number {place}" if place else "not offered",
            lambda run: why_item(offers, run, item),
        )
