"""Beliefs and items, from the compiled rules."""

from typing import Annotated, ClassVar

from anyio import to_thread
from fastapi import Body, Query, Request
from pydantic import BeforeValidator, Field, WithJsonSchema

from ...advice.withheld import Kind
from ...api.knowledge_base import KnowledgeBase
from ...api.reloading import Snapshot
from ...errors import InputError
from ...frames.profile import Profile
from ...text import quote
from ..errors import RequestError, status_of
from ..routing import ConcurrencyLimit, CurrentSnapshot, at_most, current_snapshot, json_router
from ..schemas import ItemCount, ProfileRequest, RawProfile, Reply, ReplyPart, RequestBody, omitted_if_none
from ..settings import MOST_BATCH_BYTES, MOST_BATCH_ITEMS, MOST_ITEMS, MOST_PROFILES, THREADS

router = json_router("/v1")
ranking = ConcurrencyLimit(THREADS.ranking)

DEFAULT_TOP = 5  # as for `consult`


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
    BeforeValidator(lambda item: str(item) if type(item) is int else item),
    WithJsonSchema({"type": ["string", "integer"]}),
]


class RecommendRequest(ProfileRequest):
    n: ItemCount = 10
    among: list[ItemId] | None = Field(default=None, description="The ids of the only items to consider.")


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
    recommendations: list[RecommendationSchema]


class InferReply(AdviceReply):
    stereotypes: dict[str, float] = Field(description="The probability of each active one, highest first.")
    beliefs: dict[str, dict[str, float]] = Field(description="By facet and value, from -1 to 1.")
    forbidden: dict[str, list[str]] = Field(description="By facet, the values never to offer.")
    recommendations: list[RecommendationSchema] | None = omitted_if_none("Only with a catalogue or ratings.")


class BatchReply(Reply):
    results: list[InferReply]


def inference(snapshot: Snapshot, profile: RawProfile, top: int) -> InferReply:
    """What `consult --json` prints, less the explanations."""
    kb, person = snapshot.kb, snapshot.kb.reader.read(profile)
    advice: dict[str, object] = {}
    if _needs_advisor(kb, person, top):
        advice = kb.advisor.offers(profile).report(top)
    elif kb.has_items:
        advice = {"recommendations": []}
    elif person.user and kb.users.has_table and kb.users.absent([person.user]):
        advice = {"unknown_user": person.user}
    return InferReply.of(snapshot, kb.infer(profile if person.user else person).to_dict() | advice)


def _needs_advisor(kb: KnowledgeBase, person: Profile, top: int) -> bool:
    """For a list of items, or for what a history does to the beliefs."""
    return kb.has_items and bool(top or person.history or person.user)


@router.post("/infer", summary="Stereotypes, beliefs, bans and items for one person")
async def infer(
    profile: Annotated[RawProfile, Body()], request: Request, top: Top = DEFAULT_TOP
) -> InferReply:
    # Inferring alone is quicker than a dependency, or than handing it to a thread.
    kb = (snapshot := await current_snapshot(request)).kb
    if not (kb.has_items and _needs_advisor(kb, kb.reader.read(profile), top)):
        return inference(snapshot, profile, top)
    async with ranking.turn(request):
        return await to_thread.run_sync(inference, snapshot, profile, top)


@router.post("/recommend", summary="The best items", dependencies=[ranking.dependency])
def recommend(body: RecommendRequest, snapshot: CurrentSnapshot) -> RecommendReply:
    return RecommendReply.of(snapshot, snapshot.kb.advisor.offers(body.profile).report(body.n, body.among))


@router.post("/batch", summary="Infer for many people", dependencies=[at_most(THREADS.batches)])
def batch(body: BatchRequest, snapshot: CurrentSnapshot) -> BatchReply:
    if body.top * len(body.profiles) > MOST_BATCH_ITEMS:
        raise RequestError(
            413, f"top: a batch may ask for {MOST_BATCH_ITEMS:,} items in all; split it", "top"
        )
    results = []
    for index, profile in enumerate(body.profiles):
        try:
            results.append(inference(snapshot, profile, body.top))
        except InputError as error:
            place = f"profiles[{index}]"
            raise RequestError(status_of(error), f"{place}: {error}", f"{place}.{error.field}") from None
    return BatchReply.of(snapshot, {"results": results})
