"""Why, or why not: from a live run of the Experta rules."""

from functools import partial
from typing import Literal

from fastapi import Request
from pydantic import Field

from ...api.reloading import Snapshot
from ...api.session import Session
from ...errors import InputError
from ...inference.explanations import Explanation
from ..errors import RequestError
from ..routing import ConcurrencyLimit, json_router
from ..schemas import PersonRequest, RawProfile, Reply, ReplyPart, omitted_if_none
from ..settings import THREADS
from ..storing import visit_of

router = json_router("/v1")
explaining = ConcurrencyLimit(THREADS.explanations)


class WhyRequest(PersonRequest):
    subject: str | None = Field(
        None, description='A stereotype, a facet, facet.value, an item, or "sources". Without it, the model.'
    )
    kind: Literal["facet", "item", "sources"] | None = Field(
        None, description="For a name that means several things."
    )


class ExplanationSchema(ReplyPart):
    kind: str
    subject: str
    summary: str
    details: list[str]
    parts: list["ExplanationSchema"] | None = omitted_if_none("The explanations that this one is made of.")


class WhyReply(Reply, ExplanationSchema):
    pass


@router.post("/why", summary="Why, or why not")
async def why(body: WhyRequest, request: Request) -> WhyReply:
    return await explaining.run(request, partial(explanation, body, *await visit_of(request, body)))


def explanation(body: WhyRequest, snapshot: Snapshot, profile: RawProfile) -> WhyReply:
    session = snapshot.kb.session(profile)
    try:
        return WhyReply.of(snapshot, _explain(session, body.subject, body.kind).to_dict())
    except InputError as error:
        raise RequestError(404, str(error), "subject") from None


def _explain(session: Session, subject: str | None, kind: str | None) -> Explanation:
    if subject is None or kind is None:
        return session.why(subject)
    if kind == "item":
        return session.why_item(subject)
    if kind == "sources":
        return session.why_sources()
    return session.why_facet(subject)
