"""What to ask a person next."""

from functools import partial

from fastapi import Request
from pydantic import Field, JsonValue

from ...api.reloading import Snapshot
from ...consultation.dialogue import Dialogue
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
    language: str | None = Field(default=None, max_length=35, description="Of the words, such as de.")


class NextItemRequest(PersonRequest):
    skipped: list[str] = Field(default=[], description="The ids of items that are not to be asked about.")


class QuestionSchema(ReplyPart):
    key: str = Field(description="The attribute's name, or a label for a tie.")
    text: str
    reason: str = Field(description="For experts: it names stereotypes and rules.")
    why: str = Field(description="The same, for visitors.")
    labels: dict[str, str] = Field(description="The answers to list, each with what visitors read for it.")
    for_visitors: bool = Field(description="False if the YAML has no words for it but its own names.")
    options: dict[str, dict[str, JsonValue]] | None = omitted_if_none(
        "Of a tie: what each answer adds to the profile."
    )


class NextQuestionReply(Reply):
    question: QuestionSchema | None
    progress: dict[str, int] = Field(
        description="How many questions are `done`, and how many `left` for now."
    )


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
    dialogue = Dialogue(snapshot.kb.session(profile), body.language, interview=0)
    dialogue.session.skipped.update(body.skipped)
    question, progress = dialogue.next_question(), dialogue.progress._asdict()
    return NextQuestionReply.of(snapshot, {"question": question and question.to_dict(), "progress": progress})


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
