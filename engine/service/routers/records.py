"""Events, items and users: the routes that need a store."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, ClassVar, TypeVar

from fastapi import APIRouter, Body, Request
from pydantic import Field, SkipValidation

from ...errors import InputError
from ...store import Event
from ..errors import RequestError
from ..routing import ConcurrencyLimit, json_router
from ..schemas import RawProfile, ReplyPart, RequestBody, omitted_if_none
from ..settings import MOST_EVENT_BYTES
from ..storing import READING, WRITING

if TYPE_CHECKING:
    from ...api.live.advisor import LiveAdvisor

router = json_router("/v1")
#: Takes the place of `router` on a server without a store.
switched_off = APIRouter(prefix="/v1", include_in_schema=False)

_STILL_IN_FILES = "the files still have this id; remove it there too"

T = TypeVar("T")
Cells = Annotated[dict[str, object], Body(description="By column of the catalogue; null makes a cell blank.")]
StoredProfile = Annotated[RawProfile, Body()]


class EventsRequest(RequestBody):
    most_bytes: ClassVar[int] = MOST_EVENT_BYTES

    events: SkipValidation[list[Event]]  # the store checks them, and names every fault


class EventsReply(ReplyPart):
    recorded: int = Field(description="How many are new. They are durable now.")
    duplicates: int = Field(description="How many were stored already, and count once.")
    dropped: int = Field(0, description="How many name a deleted user.", exclude_if=lambda count: not count)


class ItemReply(ReplyPart):
    id: str
    item: dict[str, object] = Field(description="Its cells as they now are, from the file and the store.")


class UserReply(ReplyPart):
    id: str
    profile: dict[str, object] = Field(description="As it now is, from the file and the store.")


class DeletedReply(ReplyPart):
    id: str
    deleted: bool = True
    note: str | None = omitted_if_none("What is left for you to do.")


async def _call(request: Request, work: Callable[["LiveAdvisor"], T], limit: ConcurrencyLimit = WRITING) -> T:
    try:
        return await limit.run(request, lambda: work(request.app.state.backend.live))
    except InputError as error:
        raise RequestError(404 if error.field == "id" else 422, str(error), error.field) from None


@router.post("/events", summary="Report what people did")
async def record_events(body: EventsRequest, request: Request) -> EventsReply:
    return EventsReply(**(await _call(request, lambda live: live.record(body.events)))._asdict())


@router.get("/items/{id:path}", summary="An item as it now is")
async def get_item(id: str, request: Request) -> ItemReply:
    return ItemReply(id=id, item=await _call(request, lambda live: live.item(id), READING))


@router.put("/items/{id:path}", summary="Add an item, or replace all its cells")
async def put_item(id: str, cells: Cells, request: Request) -> ItemReply:
    return ItemReply(id=id, item=await _call(request, lambda live: live.put_item(id, cells)))


@router.patch("/items/{id:path}", summary="Change some cells of an item")
async def patch_item(id: str, cells: Cells, request: Request) -> ItemReply:
    return ItemReply(id=id, item=await _call(request, lambda live: live.patch_item(id, cells)))


@router.delete("/items/{id:path}", summary="Stop offering an item")
async def delete_item(id: str, request: Request) -> DeletedReply:
    await _call(request, lambda live: live.delete_item(id))
    return DeletedReply(id=id)


@router.delete("/item-changes/{id:path}", summary="Go back to what the file says of an item")
async def reset_item(id: str, request: Request) -> DeletedReply:
    await _call(request, lambda live: live.reset_item(id))
    return DeletedReply(id=id)


@router.get("/users/{id:path}", summary="A user as they now are")
async def get_user(id: str, request: Request) -> UserReply:
    return UserReply(id=id, profile=await _call(request, lambda live: live.user(id), READING))


@router.put("/users/{id:path}", summary="Add a user, or replace their profile")
async def put_user(id: str, profile: StoredProfile, request: Request) -> UserReply:
    return UserReply(id=id, profile=await _call(request, lambda live: live.put_user(id, profile)))


@router.patch("/users/{id:path}", summary="Change some answers of a user")
async def patch_user(id: str, profile: StoredProfile, request: Request) -> UserReply:
    return UserReply(id=id, profile=await _call(request, lambda live: live.patch_user(id, profile)))


@router.delete("/users/{id:path}", summary="Erase a user, with their answers and events")
async def delete_user(id: str, request: Request) -> DeletedReply:
    in_files = await _call(request, lambda live: live.delete_user(id))
    return DeletedReply(id=id, note=_STILL_IN_FILES if in_files else None)


async def _refuse() -> None:
    raise RequestError(404, "this server keeps nothing, so this route is off; start it with --store shop.db")


for path in ("/events", "/items/{id:path}", "/item-changes/{id:path}", "/users/{id:path}"):
    switched_off.add_api_route(path, _refuse, methods=["GET", "POST", "PUT", "PATCH", "DELETE"])
