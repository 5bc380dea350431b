"""What the expert's page asks for. These routes may change in any release."""

from anyio import to_process
from fastapi import Request

from .. import views
from ..routing import CurrentSnapshot, at_most, json_router
from ..schemas import ProfileRequest, Reply
from ..settings import THREADS

router = json_router("/expert", include_in_schema=False)
viewing = at_most(THREADS.ranking)


@router.get("/outline", dependencies=[viewing])
def outline(snapshot: CurrentSnapshot) -> Reply:
    return Reply.of(snapshot, views.outline(snapshot.kb))


@router.post("/view", dependencies=[viewing])
def view(body: ProfileRequest, snapshot: CurrentSnapshot) -> Reply:
    return Reply.of(snapshot, views.view(snapshot.kb, body.profile))


@router.get("/review", dependencies=[at_most(1)])
async def review(request: Request, snapshot: CurrentSnapshot) -> Reply:
    """In another process, so that seconds of checking hold up nothing here. The last result is kept."""
    state = request.app.state
    revision, result = getattr(state, "review", (None, {}))
    if revision != snapshot.revision:
        files = state.reloader.watcher.home, state.settings.tables, snapshot.revision
        if (result := await to_process.run_sync(views.review, *files, cancellable=True)) is None:
            return Reply.of(snapshot, {"findings": None, "tests": None})
        state.review = snapshot.revision, result
    return Reply.of(snapshot, result)
