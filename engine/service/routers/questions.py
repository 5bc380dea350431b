"""What to ask a person next."""

from functools import partial

from fastapi import Request
from pydantic import Field, JsonValue

from ...api.reloading import Snapshot
from ..routing import ConcurrencyLimit, json_router
from ..schemas import PersonRequest, RawProfile, Reply, ReplyPart, omitted_if_none
from ..settings import THREADS
from ..storing import visit_of

router = json_router("/v1")
asking = ConcurrencyLimit(THREADS.questions)


class NextQuestionRequest(PersonRequest):
    skipped: list[str] = Field(
        default=[], description="The keys of questions that are not to be asked again."
    )


class NextItemRequest(PersonRequest):
    skipped: list[str] = Field(default=[], description="The ids of items that are not to be asked about.")


class QuestionSchema(ReplyPart):
    key: str = Field(description="The attribute's name, or a label for a tie.")
    text: str
    reason: str
    options: dict[str, dict[str, JsonValue]] | None = omitted_if_none(
        "Of a tie: what each answer adds to the profile."
    )


class NextQuestionReply(Reply):
    question: QuestionSchema | None


class NextItemReply(Reply):
    item: str | None
    name: str | None
    ratings: dict[str, float | str | None] = Field(
        description="For each answer, the rating to put in the history."
    )


@router.post("/next-question", summary="What to ask next")
async def next_question(body: NextQuestionRequest, request: Request) -> NextQuestionReply:
    return await asking.run(request, partial(question_for, body, *await visit_of(request, body)))


def question_for(body: NextQuestionRequest, snapshot: Snapshot, profile: RawProfile) -> NextQuestionReply:
    question = snapshot.kb.next_question(profile, body.skipped)
    return NextQuestionReply.of(snapshot, {"question": question and question.to_dict()})


@router.post("/next-item", summary="Which item to ask about")
async def next_item(body: NextItemRequest, request: Request) -> NextItemReply:
    return await asking.run(request, partial(item_for, body, *await visit_of(request, body)))


def item_for(body: NextItemRequest, snapshot: Snapshot, profile: RawProfile) -> NextItemReply:
    kb = snapshot.kb
    item = kb.advisor.offers(profile).next_item(body.skipped)
    ratings = {
        "like": kb.advice.plain_rating(liked=True),
        "dislike": kb.advice.plain_rating(liked=False),
        "don't know it": None,
    }
    return NextItemReply.of(
        snapshot, {"item": item, "name": item and kb.advisor.title(item), "ratings": ratings}
    )
