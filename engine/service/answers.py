"""What each endpoint answers, as plain data from one edition."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from orjson import Fragment

from ..advice.record import Marks
from ..errors import InputError
from ..frames.profile import Profile
from ..inference.explanations import why_facet
from ..text import quote, suggest
from . import shapes
from .editions import Edition
from .messages import Refusal
from .settings import MOST_BATCH_ITEMS


@contextmanager
def _looking_up(field: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise Refusal(404, str(error), field) from None


def recommend(edition: Edition, asked: shapes.Recommend) -> dict[str, Any]:
    return edition.kb.advisor.offers(asked.profile).report(asked.n, asked.among)


def why(edition: Edition, asked: shapes.Why) -> dict[str, Any]:
    session, subject = edition.kb.session(asked.profile), asked.subject
    with _looking_up("subject"):
        if subject is None or asked.kind is None:
            return session.why(subject).to_dict()
        if asked.kind == "item":
            return session.why_item(subject).to_dict()
        if asked.kind == "sources":
            return session.why_sources().to_dict()
        if subject not in (facets := edition.kb.knowledge.facets):
            raise InputError(f"{quote(subject)} is not a facet; {suggest(subject, facets)}")
        return why_facet(session.run, subject).to_dict()


def next_question(edition: Edition, asked: shapes.NextQuestion) -> dict[str, Any]:
    session = edition.kb.session(asked.profile)
    session.skipped.update(asked.skipped)
    question = session.next_question()
    return {"question": question and question.to_dict()}


def next_item(edition: Edition, asked: shapes.NextItem) -> dict[str, Any]:
    advisor, person = edition.kb.advisor, edition.kb.profile(asked.profile)
    item, marks = advisor.offers(asked.profile).next_item(asked.skipped), marks_of(edition, person)
    ratings = {"like": marks.high, "dislike": marks.low, "don't know it": None}
    return {"item": item, "name": item and advisor.title(item), "ratings": ratings}


def marks_of(edition: Edition, person: Profile) -> Marks:
    return edition.kb.counsel.marks(person.history if isinstance(person.history, Mapping) else {})


def batch(edition: Edition, asked: shapes.Batch) -> dict[str, Any]:
    if asked.top * len(asked.profiles) > MOST_BATCH_ITEMS:
        raise Refusal(413, f"top: a batch may ask for {MOST_BATCH_ITEMS:,} items in all; split it", "top")
    results = []
    for index, profile in enumerate(asked.profiles):
        try:
            results.append(Fragment(edition.report(profile, asked.top)))
        except InputError as error:
            place = f"profiles[{index}]"
            raise Refusal(status_of(error), f"{place}: {error}", f"{place}.{error.field}") from None
    return {"results": results}


def status_of(error: InputError) -> int:
    """404 for an id that the data does not have."""
    if isinstance(error, Refusal):
        return error.status
    return 404 if error.field in ("user", "among") else 422


def health(edition: Edition, trusted: bool) -> dict[str, Any]:
    told = {"status": "stale" if edition.errors else "ok"}
    errors = [each.to_dict() | {"excerpt": each.place.excerpt("")} for each in edition.errors]
    return told | {"revision": edition.revision, "errors": errors} if trusted else told
