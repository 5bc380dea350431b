"""What the expert's page asks for. These routes may change in any release."""

from anyio import to_process, to_thread
from fastapi import Request

from .. import expert_views
from ..expert_form import Completion
from ..routing import CurrentSnapshot, at_most, json_router
from ..schemas import ProfileRequest, Reply
from ..settings import THREADS
from ..storing import live_advisor, stored_view

router = json_router("/expert", include_in_schema=False)
viewing = at_most(THREADS.ranking)


class ViewRequest(ProfileRequest):
    revision: str | None = None  # of the outline that the page has


@router.post("/view", dependencies=[viewing])
async def view(body: ViewRequest, request: Request) -> Reply:
    """With the outline if the page's is out of date, so that both always come from one snapshot."""
    (snapshot, _), live = await stored_view(request, {}, variant="A"), live_advisor(request)
    complete: Completion = (lambda raw: live.view(raw, variant="A").profile) if live else dict

    def draw() -> Reply:
        outline = (
            None if body.revision == snapshot.revision else expert_views.outline(snapshot.kb, bool(live))
        )
        return Reply.of(
            snapshot, expert_views.view(snapshot.kb, body.profile, complete) | {"outline": outline}
        )

    return await to_thread.run_sync(draw)


@router.post("/test", dependencies=[viewing])
async def copy_as_test(body: ProfileRequest, request: Request) -> Reply:
    snapshot, profile = await stored_view(request, body.profile, variant="A")
    return Reply.of(
        snapshot, {"text": await to_thread.run_sync(expert_views.copied_test, snapshot.kb, profile)}
    )


@router.get("/review", dependencies=[at_most(1)])
async def review(request: Request, snapshot: CurrentSnapshot) -> Reply:
    """In another process, so that seconds of checking hold up nothing here. The last result is kept.

    It reads the files, so there is none while they differ from the snapshot by a save that did not load.
    """
    state = request.app.state
    result, revision = getattr(state, "review", ({}, None))
    if revision != snapshot.revision and snapshot.stale:
        return Reply.of(snapshot, {})
    if revision != snapshot.revision:
        files = state.reloader.watcher.home, state.settings.tables
        result, _ = state.review = await to_process.run_sync(expert_views.review, *files, cancellable=True)
    return Reply.of(snapshot, result)
