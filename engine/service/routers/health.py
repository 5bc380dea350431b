"""Whether the server runs on its files as they are now."""

from typing import Literal

from fastapi import Request
from pydantic import Field

from ..routing import CurrentSnapshot, json_router
from ..schemas import ReplyPart, omitted_if_none

router = json_router()


class ProblemSchema(ReplyPart):
    code: str
    severity: Literal["error", "warning", "note"]
    file: str
    line: int
    column: int
    message: str


class HealthReply(ReplyPart):
    """A caller without the token gets only the status."""

    status: Literal["ok", "stale"] = Field(description="Stale: the last save is not in service.")
    revision: str | None = omitted_if_none("A hash of the YAML and the tables in service.")
    errors: list[ProblemSchema] | None = omitted_if_none("Why the last save did not load.")
    waiting: list[str] | None = omitted_if_none("Files that look cut short, and are being waited for.")


@router.get("/health")
async def health(request: Request, snapshot: CurrentSnapshot) -> HealthReply:
    details = {
        "revision": snapshot.revision,
        "errors": [each.to_dict() | {"excerpt": each.place.excerpt("")} for each in snapshot.errors],
        "waiting": [str(path) for path in snapshot.waiting] or None,
    }
    status = {"status": "stale" if snapshot.stale else "ok"}
    return HealthReply.model_validate(status | details if request.scope["trusted"] else status)
