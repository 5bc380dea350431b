"""Why a past answer was given, from what was logged with it. Today's knowledge plays no part."""

from datetime import UTC, datetime
from typing import Any

from ..errors import InputError
from ..text import quote
from .store import Store


def recall(store: Store, answer_id: str) -> dict[str, Any]:
    """The answer as plain data, with each item's reasons and the events that followed."""
    answer = next(iter(store.answers.get([answer_id.strip()]).values()), None)
    if answer is None:
        cause = f"there is no answer {quote(answer_id)}; it may have expired, or its user have been deleted"
        raise InputError(f"{store.database.name}: {cause}", "answer")
    details: dict[str, Any] = dict(answer.details)
    entries = zip(answer.items, details.get("names") or answer.items, details["reasons"], strict=True)
    return {
        "id": answer.id,
        "time": _moment(answer.time),
        **{key: getattr(answer, key) for key in ("revision", "variant", "user", "profile", "stereotypes")},
        "forbidden": details.get("forbidden", {}),
        "recommendations": [
            {"item": item, "name": name, "score": score, "source": source, "why": why}
            for item, name, (score, source, why) in entries
        ],
        "withheld": details.get("withheld", []),
        "events": [
            {"item": each.item, "event": each.event, "rating": each.rating, "time": _moment(each.time)}
            for each in store.events.of_answers([answer.id])
        ],
    }


def _moment(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="seconds")
