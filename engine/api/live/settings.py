"""How long a live advisor waits and how often it looks at its store, in seconds; and how much it reads."""

from dataclasses import dataclass


@dataclass(frozen=True)
class LiveSettings:
    items_every: float = 0.2  # leaves most of a second to bring a change into service
    learn_every: float = 1.0
    rest: float = 9.0  # times as long as the last round of learning took, which leaves the time to requests
    longest_rest: float = 60.0  # or else catching up on a long log would stop learning for minutes
    first_reading: float = 2.0  # of the logs since the checkpoint, before the first answer
    checkpoint_every: float = 60.0  # a restart reads again what came since
    expire_every: float = 3600.0
    user_wait: float = 2.0  # for a user's profile; after that the request is refused
    visitor_wait: float = 0.5  # for a visitor's events; after that advice is given without them
    erase_wait: float = 60.0  # a user may have many answers
    latest_answers: int = 200  # of a visitor, among which a refreshed list finds those before it
    unlisted_verdicts: int = 10  # of a visitor: two interviews. One request could otherwise bring hundreds


LIVE = LiveSettings()
