"""What to ask a person next."""

from pydantic import Field, JsonValue

from ..routing import CurrentSnapshot, at_most, json_router
from ..schemas import ProfileRequest, Reply, ReplyPart, omitted_if_none
from ..settings import THREADS

router = json_router("/v1", dependencies=[at_most(THREADS.questions)])


class NextQuestionRequest(ProfileRequest):
    skipped: list[str] = Field(
        default=[], description="The keys of questions that are not to be asked again."
    )


class NextItemRequest(ProfileRequest):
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
def next_question(body: NextQuestionRequest, snapshot: CurrentSnapshot) -> NextQuestionReply:
    question = snapshot.kb.next_question(body.profile, body.skipped)
    return NextQuestionReply.of(snapshot, {"question": question and question.to_dict()})


@router.post("/next-item", summary="Which item to ask about")
def next_item(body: NextItemRequest, snapshot: CurrentSnapshot) -> NextItemReply:
    kb = snapshot.kb
    item = kb.advisor.offers(body.profile).next_item(body.skipped)
    ratings = {
        "like": kb.advice.plain_rating(liked=True),
        "dislike": kb.advice.plain_rating(liked=False),
        "don't know it": None,
    }
    return NextItemReply.of(
        snapshot, {"item": item, "name": item and kb.advisor.title(item), "ratings": ratings}
    )
