"""The visitors' page, and the two calls that it makes. With --public, anybody may reach these."""

import hashlib
import html
import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from string import Template
from typing import TYPE_CHECKING, Annotated, ClassVar, Literal

from fastapi import HTTPException, Request, Response
from fastapi.responses import HTMLResponse, JSONResponse, RedirectResponse
from pydantic import Field, StringConstraints

from ...advice.withheld import Recommendations
from ...api.knowledge_base import KnowledgeBase
from ...api.reloading import log_bug
from ...consultation.languages import Language, choose_language
from ...consultation.page_words import page_words
from ...consultation.visitor import DISLIKE, LIKE, GivenAnswer, Json, VisitorDialogue, item_id
from ...consultation.wording import Wording
from ...errors import InputError
from ...text import fold
from ..errors import RequestError
from ..routing import ConcurrencyLimit, current_snapshot, json_router
from ..schemas import RequestBody
from ..settings import THREADS, VISITORS
from ..storing import WRITING, live_advisor
from .pages import file_reply, static_files

if TYPE_CHECKING:
    from ...api.live.advisor import LiveAdvisor

router = json_router(include_in_schema=False)
consulting = ConcurrencyLimit(THREADS.visitors)

_FILES = static_files("ask")
_PAGE = Template(_FILES.pop("index.html")[0].decode())

Id = Annotated[str, StringConstraints(pattern=r"^[\w-]{1,64}$")]
Tag = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9_-]{2,35}$")]
Typed = Annotated[str, StringConstraints(max_length=VISITORS.longest_text)]


class VisitorRequest(RequestBody):
    most_bytes: ClassVar[int] = VISITORS.most_bytes

    #: Made by the browser. Only whoever holds it can report on the lists that were shown for it.
    secret: Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{32}$")]

    @property
    def visitor(self) -> str:
        """What the store keeps. It cannot be the id of a visitor whom the shop's own calls name."""
        return "ask-" + hashlib.sha256(self.secret.encode()).hexdigest()[:32]


class AnswerSchema(RequestBody):
    question: Id
    choices: list[Id] | None = None
    text: Typed = ""
    language: Tag | None = None


class StepRequest(VisitorRequest):
    language: Tag | None = None
    context: dict[Typed, Typed] = Field(default={}, max_length=VISITORS.most_context)
    answers: list[AnswerSchema] = Field(default=[], max_length=VISITORS.most_answers)
    undone: Id | None = None  # an item whose verdict was just taken back
    finish: bool = False
    count: int = Field(default=6, ge=1, le=VISITORS.most_suggestions)


class EventRequest(VisitorRequest):
    answer: Id
    item: Id
    event: Literal["click"]


@router.api_route("/ask", methods=["GET", "HEAD"])
async def page(request: Request) -> Response:
    kb = (await current_snapshot(request)).kb
    offered = kb.knowledge.languages
    preferred = _accepted(request.headers.get("accept-language", ""))
    wording = Wording(kb, tag := choose_language(offered, request.query_params.get("lang"), preferred))
    words = page_words(wording.language)
    setup = {
        "words": words,
        "languages": {each: Language(each).name for each in dict.fromkeys([*offered, tag])},
        "longestText": VISITORS.longest_text,
        "mostSuggestions": VISITORS.most_suggestions,
    }
    parts = words | {
        "tag": tag,
        "title": wording.text(kb.knowledge.label) or words["title"],
        "description": wording.text(kb.knowledge.description),
        "privacy": words["stored" if live_advisor(request) else "private"],
        "setup": json.dumps(setup, ensure_ascii=False),
    }
    return HTMLResponse(_PAGE.substitute({key: html.escape(part) for key, part in parts.items()}))


def _accepted(header: str) -> list[str]:
    """The languages of Accept-Language. Browsers write them best first."""
    return [part.partition(";")[0] for part in header.split(",", 20)[:20]]


@router.get("/ask/")
async def page_without_slash(request: Request) -> Response:
    return RedirectResponse(f"../ask?{request.url.query}".removesuffix("?"))


@router.api_route("/ask/{name}", methods=["GET", "HEAD"])
async def page_file(name: str) -> Response:
    return file_reply(_FILES, name)


@contextmanager
def _discreetly() -> Iterator[None]:
    """Other messages are written for experts, and name what visitors must not see."""
    try:
        yield
    except InputError as error:
        if isinstance(error, RequestError) or error.field == "context":
            raise
        log_bug(error, "consulting a visitor")
        raise RequestError(422, "this cannot be answered") from None


@router.post("/ask/step")
async def step(body: StepRequest, request: Request) -> Response:
    if consulting.turn(request).statistics().tasks_waiting >= VISITORS.most_waiting:
        raise RequestError(503, "too many visitors are waiting; send this again later")
    kb = (await current_snapshot(request)).kb
    with _discreetly():
        return JSONResponse(await consulting.run(request, partial(_screen, body, kb, live_advisor(request))))


def _screen(body: StepRequest, kb: KnowledgeBase, live: "LiveAdvisor | None") -> Json:
    """The page's answers alone make the profile, and not past events, so that each can be taken back."""
    if live:
        kb = live.view({}, body.visitor, recall=False).kb
    answers = [GivenAnswer(**each.model_dump()) for each in body.answers]
    dialogue = VisitorDialogue(kb, body.language, body.context, answers)
    if live and (verdicts := dialogue.verdicts(body.undone)):
        from ...store import StoreUnavailableError

        with suppress(StoreUnavailableError):  # the next step brings them again
            live.judge(body.visitor, verdicts)
    if screen := dialogue.question_screen(body.finish):
        return screen
    session, judged, logged = dialogue.session, dialogue.judged(LIKE, DISLIKE), None
    if not kb.has_items:
        top = Recommendations()
    elif live:
        logged = live.recommend(session.profile, body.count, None, judged, body.visitor, recall=False)
        top = logged.recommendations
    else:
        top = session.offers.top(body.count, None, judged)
    return dialogue.suggestions_screen(top, body.count) | {"answer": logged and logged.id}


@router.post("/ask/event", status_code=204)
async def event(body: EventRequest, request: Request) -> None:
    if (live := live_advisor(request)) is None:
        raise HTTPException(404)
    with _discreetly():
        await WRITING.run(request, partial(_record, body, live))


def _record(body: EventRequest, live: "LiveAdvisor") -> None:
    """It counts once for its list and item. A kind of event that `feedback` leaves out is not kept."""
    from ...api.live.verdicts import impression_of

    lists = [each for each in live.shown_to(body.visitor) if each.id.startswith(body.answer)]
    item = next((item for each in lists for item in each.items if item_id(item) == body.item), None)
    if item is None or (answer := impression_of(item, lists)) is None:
        raise RequestError(404, "answer: no such item was suggested to you", "answer")
    if body.event in map(fold, live.kinds):
        live.record([{"answer": answer, "item": item, "event": body.event}])
