"""A visitor's verdicts as events: one for each item, which is corrected when they change their mind."""

from collections.abc import Mapping, Sequence

from ...store import Event, LoggedAnswer, Store, person_key
from ...store.impressions import SHOWN
from .people import LATEST_EVENTS
from .settings import LIVE


def store_verdicts(
    store: Store, visitor: str, kinds: Mapping[str, str | None], shown: Sequence[LoggedAnswer]
) -> None:
    """`kinds` is by item. A verdict names the answer that showed its item, if that is one of `shown`."""
    user = f"visitor-{visitor}"  # as the log of impressions names them
    unlisted = store.events.of_user(user, LATEST_EVENTS)
    stored = {each.id: each.event for each in (*unlisted, *store.events.of_visitor(visitor, LATEST_EVENTS))}
    new, room = list[Event](), LIVE.unlisted_verdicts - len(unlisted)
    for item, kind in kinds.items():
        id = f"{visitor}-{person_key(item):x}"
        if id in stored:
            if stored[id] != (kind or SHOWN):
                store.events.correct(id, kind or SHOWN)
        elif kind and (answer := impression_of(item, shown)):
            new.append(Event(id=id, item=item, event=kind, answer=answer))
        elif kind and room > 0:
            new.append(Event(id=id, item=item, event=kind, user=user))
            room -= 1
    store.events.record(new)


def impression_of(item: str, shown: Sequence[LoggedAnswer]) -> str | None:
    """The id of the last answer in which the item counts as shown."""
    for answer in reversed(shown):
        priors = answer.details["priors"]
        if item in answer.items and isinstance(priors, list) and priors[answer.items.index(item)] is not None:
            return answer.id
    return None
