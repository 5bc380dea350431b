"""What the expert's page asks for. These routes may change in any release."""

from anyio import to_process
from fastapi import Request

from .. import expert_views
from ..routing import CurrentSnapshot, at_most, json_router
from ..schemas import ProfileRequest, Reply
from ..settings import THREADS

router = json_router("/expert", include_in_schema=False)
viewing = at_most(THREADS.ranking)


class ViewRequest(ProfileRequest):
    revision: str | None = None  # of the outline that the page has


@router.post("/view", dependencies=[viewing])
def view(body: ViewRequest, snapshot: CurrentSnapshot) -> Reply:
    """With the outline if the page's is out of date, so that both always come from one snapshot."""
    outline = None if body.revision == snapshot.revision else expert_views.outline(snapshot.kb)
    return Reply.of(snapshot, expert_views.view(snapshot.kb, body.profile) | {"outline": outline})


@router.post("/test", dependencies=[viewing])
def copy_as_test(body: ProfileRequest, snapshot: CurrentSnapshot) -> Reply:
    return Reply.of(snapshot, {"text": expert_views.copied_test(snapshot.kb, body.profile)})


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
