"""What happened, for the expert's page of a server with a store. This route may change in any release."""

import time
from dataclasses import asdict
from typing import Annotated

from fastapi import Query, Request

from ...store.outcomes import read_outcomes
from ...store.report import store_report
from ...store.timeline import timeline
from ..routing import at_most, json_router
from ..schemas import ReplyPart

router = json_router("/expert", include_in_schema=False)


@router.get("/activity", dependencies=[at_most(1)])
def activity(request: Request, days: Annotated[float, Query(gt=0, le=100_000)] = 30) -> ReplyPart:
    live = request.app.state.backend.live
    outcomes = read_outcomes(live.store)
    # The verdict is on the whole comparison, since one on a moving span would lose its guarantee.
    report = store_report(outcomes, live.store.weights())
    return ReplyPart.model_validate(
        {
            "verdict": report.verdict,
            "outcome": report.outcome,
            "edits": sorted(each.first for each in report.versions if each.variant != "B")[1:],
            "kinds": outcomes.kinds,
            **asdict(timeline(outcomes, since=time.time() - days * 86_400)),
            "ratings": live.evidence(),
        }
    )
