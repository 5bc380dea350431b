"""What events mean: the kinds that are accepted, their weights, and a person's own as a history."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from ...errors import InputError
from ...frames.scalars import Names
from ...store import Event, StoredEvent
from ...text import fold_name, listing, quote
from ..loaded import LoadedKnowledge

#: For knowledge that declares no `feedback`.
USUAL_FEEDBACK = {"shown": 0.0, "click": 0.3, "like": 1.0, "buy": 1.0, "dislike": -1.0, "returned": -1.0}
RATED = "rate"  # the kind of an event that only brings a rating


class EventKinds:
    """Those of `feedback`, and the attributes of type event, which weigh 0 unless it names them too."""

    def __init__(self, kb: LoadedKnowledge) -> None:
        self.scale = kb.advice.scale
        self.weights: dict[str, float] = dict(kb.data.meaning()["feedback"] or USUAL_FEEDBACK)
        named = set(map(fold_name, self.weights))
        self.weights |= {name: 0.0 for name in (*kb.reader.events, RATED) if fold_name(name) not in named}
        self.names, self._attributes = Names(self.weights, "a kind of event"), Names(kb.reader.events, "")

    def weight(self, kind: str, rating: float | None) -> float:
        """A rating says more than its event: 1 for a like, −1 for a dislike, and 0 between them."""
        if rating is not None and self.scale.known:
            return float(self.scale.opinions(rating))
        return self.weights.get(self.names.find(kind) or "", 0.0)

    def faults(self, event: Event) -> Iterator[tuple[str, str]]:
        """Each field at fault, with the cause."""
        if (kind := self.names.find(event["event"])) is None:
            known = listing(self.weights, "or", most=20)
            yield "event", f'{quote(event["event"])} is not {known}; give it a weight under "feedback"'
        if (rating := event.get("rating")) is not None:
            try:
                self.scale.rating(rating)
            except InputError as error:
                yield "rating", str(error).partition(";")[0] + "; declare it as data: {ratings: {scale: …}}"
        elif kind == RATED and not self.weights[kind]:
            yield "rating", "it is missing"

    def history(self, events: Sequence[StoredEvent]) -> dict[str, float | str | None]:
        """For each item: the latest rating or dislike, or else a like. Events of weight 0 say nothing."""
        history: dict[str, float | str | None] = {}
        for event in sorted(events, key=lambda each: each.time):
            if event.rating is not None and self.scale.low <= event.rating <= self.scale.high:
                history[event.item] = event.rating if self.scale.known else None
            elif (weight := self.weight(event.event, event.rating)) < 0:
                history[event.item] = "dislike"
            elif weight > 0 and not isinstance(history.get(event.item), float):
                history[event.item] = "like"
        return history

    def tally(self, events: Iterable[StoredEvent]) -> Counter[str]:
        """How often each attribute of type event happened."""
        return Counter(filter(None, (self._attributes.find(each.event) for each in events)))
