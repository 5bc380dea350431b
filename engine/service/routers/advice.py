"""Beliefs and items, from the compiled rules."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Annotated, ClassVar

from fastapi import Body, Query, Request
from pydantic import BeforeValidator, Field, WithJsonSchema

from ...advice.withheld import Kind
from ...api.knowledge_base import KnowledgeBase
from ...api.reloading import Snapshot
from ...errors import InputError
from ...frames.profile import Profile
from ...text import quote
from ..errors import RequestError, revision_keys, status_of
from ..routing import ConcurrencyLimit, JsonReply, current_snapshot, json_router
from ..schemas import (
    ItemCount,
    RawProfile,
    Reply,
    ReplyPart,
    RequestBody,
    VisitRequest,
    omitted_if_none,
    whole,
)
from ..settings import BRIEF, MOST_BATCH_BYTES, MOST_BATCH_ITEMS, MOST_ITEMS, MOST_PROFILES, THREADS
from ..storing import READING, Visit, live_advisor, names_somebody, stored_view, stored_views

router = json_router("/v1")
ranking = ConcurrencyLimit(THREADS.ranking)
batching, brief = ConcurrencyLimit(THREADS.batches), ConcurrencyLimit(BRIEF.at_a_time)

DEFAULT_TOP = 5  # as for `consult`
Content = dict[str, object]  # of a reply


def _read_top(written: object) -> int:
    if not ((text := str(written)).isdecimal() and len(text) < 9 and int(text) <= MOST_ITEMS):
        raise ValueError(f"{quote(text)} is not a whole number from 0 to {MOST_ITEMS:,}")
    return int(text)


Top = Annotated[
    int,
    Query(ge=0, le=MOST_ITEMS, description="How many items to recommend."),
    BeforeValidator(_read_top),
]
ItemId = Annotated[
    str,
    BeforeValidator(lambda item: str(number) if type(number := whole(item)) is int else item),
    WithJsonSchema({"type": ["string", "integer"]}),
]


class RecommendRequest(VisitRequest):
    n: ItemCount = 10
    among: list[ItemId] | None = Field(default=None, description="The ids of the only items to consider.")
    exclude: list[ItemId] | None = Field(default=None, description="The ids of items to leave out.")


class BatchRequest(RequestBody):
    most_bytes: ClassVar[int] = MOST_BATCH_BYTES

    profiles: list[RawProfile] = Field(max_length=MOST_PROFILES)
    top: ItemCount = Field(0, description="How many items to recommend to each.")


class ReasonSchema(ReplyPart):
    kind: str
    name: str
    weight: float


class RecommendationSchema(ReplyPart):
    item: str
    name: str
    score: float
    source: str = Field(description="The knowledge source that speaks most for it.")
    because: list[ReasonSchema]
    why: str = Field(description="The reasons in words.")


class WithheldGroupSchema(ReplyPart):
    kind: Kind
    rule: str = Field(description="The banned or disliked value, or the requirement.")
    count: int
    examples: dict[str, str] = Field(description="Of unreadable items, a few ids, each with the cause.")
    text: str = Field(description="All of that in words.")


class WithheldSchema(ReplyPart):
    count: int = Field(description="How many items the person may not be offered.")
    items: int = Field(description="How many were considered.")
    groups: list[WithheldGroupSchema] = Field(description="Each withheld item is in one.")
    unchecked: list[str] = Field(description="The requirements that need an answer from the person.")


class AdviceReply(Reply):
    withheld: WithheldSchema | None = omitted_if_none("Only if there are items, and some were asked for.")
    unknown_user: str | None = omitted_if_none("The profile's user, if no table has that id.")
    corrected_beliefs: dict[str, dict[str, float]] | None = omitted_if_none("If the history changes any.")
    unknown_items: list[str] | None = omitted_if_none("What the history names, though it is no item.")


class RecommendReply(AdviceReply):
    id: str | None = omitted_if_none("With a store: what events name as their `answer`.")
    recommendations: list[RecommendationSchema]


class InferReply(AdviceReply):
    stereotypes: dict[str, float] = Field(description="The probability of each active one, highest first.")
    beliefs: dict[str, dict[str, float]] = Field(description="By facet and value, from -1 to 1.")
    forbidden: dict[str, list[str]] = Field(description="By facet, the values never to offer.")
    recommendations: list[RecommendationSchema] | None = omitted_if_none("Only with a catalogue or ratings.")


class BatchReply(Reply):
    results: list[InferReply]


def _content(snapshot: Snapshot, own: Mapping[str, object]) -> Content:
    return {**own, **revision_keys(snapshot)}


def inference(snapshot: Snapshot, profile: RawProfile, top: int) -> Content:
    """An `InferReply`: what `consult --json` prints, less the explanations."""
    kb, person = snapshot.kb, snapshot.kb.reader.read(profile)
    advice: Content = {}
    if _needs_advisor(kb, person, top):
        advice = kb.advisor.offers(profile).report(top)
    elif kb.has_items:
        advice = {"recommendations": []}
    elif person.user and kb.users.has_table and kb.users.absent([person.user]):
        advice = {"unknown_user": person.user}
    return _content(snapshot, kb.infer(profile if person.user else person).to_dict() | advice)


def _needs_advisor(kb: KnowledgeBase, person: Profile, top: int) -> bool:
    """For a list of items, or for what a history does to the beliefs."""
    return kb.has_items and bool(top or person.history or person.user)


async def _if_brief(request: Request, kb: KnowledgeBase, profile: RawProfile, n: int) -> Profile | None:
    """The checked profile, if its advice is so quick that it may hold the event loop and spare a thread.

    An id that is not known as it is written starts a search, and a shared account an analysis.
    """
    index, is_long = kb.advice.items, n > BRIEF.items or len(await request.body()) > BRIEF.most_bytes
    if is_long or len(index) > BRIEF.catalogue:
        return None
    if (person := kb.reader.read(profile)).user:
        if kb.users.known is None or person.user not in kb.users.known.rows:
            return None
        person = kb.profile(profile)
    return None if person.shared or not all(map(index.codes.__contains__, person.history)) else person


@router.post(
    "/infer", summary="Stereotypes, beliefs, bans and items for one person", response_model=InferReply
)
async def infer(
    profile: Annotated[RawProfile, Body()], request: Request, top: Top = DEFAULT_TOP
) -> JsonReply:
    snapshot, profile = await stored_view(request, profile)
    kb, work = snapshot.kb, partial(inference, snapshot, profile, top)
    if not (kb.has_items and _needs_advisor(kb, kb.reader.read(profile), top)):
        return JsonReply(work())
    if live_advisor(request) is None and await _if_brief(request, kb, profile, top):
        return JsonReply(await brief.run_here(request, work))
    return JsonReply(await ranking.run(request, work))


@router.post("/recommend", summary="The best items", response_model=RecommendReply)
async def recommend(body: RecommendRequest, request: Request) -> JsonReply:
    snapshot = await current_snapshot(request)
    if (live := live_advisor(request)) is None:
        if person := await _if_brief(request, snapshot.kb, body.profile, body.n):
            return JsonReply(await brief.run_here(request, partial(recommendation, body, snapshot, person)))
        return JsonReply(await ranking.run(request, partial(recommendation, body, snapshot, body.profile)))
    backend = request.app.state.backend  # with a variant, a profile may have attributes that `snapshot` lacks
    work = partial(live.recommend, body.profile, body.n, body.among, body.exclude, body.visitor, wait=False)
    if names_somebody(snapshot, body.profile, body.visitor):
        answer = await READING.run(request, work)
    elif backend.variant is None and await _if_brief(request, snapshot.kb, body.profile, body.n):
        answer = await brief.run_here(request, work)
    else:
        answer = await ranking.run(request, work)
    await backend.answers_logged()
    served = replace(snapshot, revision=answer.revision, variant=answer.variant or "A")
    return JsonReply(_content(served, answer.to_dict()))


def recommendation(body: RecommendRequest, snapshot: Snapshot, profile: RawProfile | Profile) -> Content:
    """A `RecommendReply`, for the body's profile as it is written or checked."""
    return _content(snapshot, snapshot.kb.advisor.offers(profile).report(body.n, body.among, body.exclude))


@router.post("/batch", summary="Infer for many people", response_model=BatchReply)
async def batch(body: BatchRequest, request: Request) -> JsonReply:
    if body.top * len(body.profiles) > MOST_BATCH_ITEMS:
        raise RequestError(
            413, f"top: a batch may ask for {MOST_BATCH_ITEMS:,} items in all; split it", "top"
        )
    snapshot = await current_snapshot(request)
    anonymous, visits = await stored_view(request, {}), await stored_views(request, snapshot, body.profiles)

    def work() -> JsonReply:
        return JsonReply(_content(snapshot, {"results": inferences(body, visits, anonymous)}))

    return await batching.run(request, work)


def inferences(body: BatchRequest, visits: Sequence[Visit | InputError], anonymous: Visit) -> list[Content]:
    """A profile that has only an id, which nobody has, is reported and counts as `anonymous`.

    It gets no items, since the id may be a slip for that of somebody with bans.
    """
    results = []
    for index, visit in enumerate(visits):
        try:
            if isinstance(visit, InputError):
                raise visit
            results.append(inference(*visit, body.top))
        except InputError as error:
            user, is_alone = body.profiles[index].get("user"), len(body.profiles[index]) == 1
            if error.field == "user" and is_alone and type(user) in (str, int):
                results.append(inference(*anonymous, top=0) | {"unknown_user": str(user)})
                continue
            place = f"profiles[{index}]"
            raise RequestError(status_of(error), f"{place}: {error}", f"{place}.{error.field}") from None
    return results
