"""The Experta rules that choose the knowledge sources for a person, and weigh them."""

import threading
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from ..frames.conditions import TRUE, Case
from ..frames.sources import SOURCES, Weighing
from ..inference.shell import MATCH, NOT, TEST, Engine, Fact, Rule
from .experience import FEW_PEERS

LONG_HISTORY = 10  # likes
EVEN_LIKES = 1000  # with so many likes in the ratings, the stereotypes' beliefs keep half their weight
#: What is left of the catalogue's sources as collaborative filtering takes over.
FADES = {"none": 1.0, "answers": 1.0, "short": 1 / 2, "long": 1 / 8}
ACCOUNT_SOURCES = ("household", "damib-cover")


class Holdings(NamedTuple):
    """What data there are."""

    catalogue: bool
    likes: int  # in the ratings
    top_share: float  # of people, who like the best-liked item
    good_share: float  # the same for an item that only a tenth of the items beat

    @property
    def trust(self) -> float:
        """The weight of the catalogue's sources. Their scores reach 1, and the others' only the top share."""
        return self._room * self.top_share

    @property
    def level(self) -> float:
        """The weight of beliefs about somebody without peers, of whom the ratings tell nothing."""
        return max(self._room, self.top_share / 2)

    @property
    def _room(self) -> float:
        return EVEN_LIKES / (EVEN_LIKES + self.likes)


class Situation(NamedTuple):
    """What is known about one person. The expert's conditions may use the first five."""

    likes: int
    history: int  # likes and other answers
    stereotypes: int
    peers: int  # the people with ratings in the smallest of those stereotypes
    shared: bool
    believed: bool  # whether there is any belief
    grouped: bool  # whether the ratings tell anything about one of the stereotypes
    rated_likes: int  # of items that others have rated
    answers: int  # other than likes, on well-known items


class Verdict(NamedTuple):
    """Both in the order of SOURCES."""

    weights: tuple[float, ...]
    whys: tuple[str, ...]


class Tables(Fact):
    """catalogue, ratings: whether there are any; trust, level: see Holdings."""


class Person(Fact):
    """history: none, answers, short or long; fade: see FADES; judged, believed, backed, grouped, shared."""


class Wanted(Fact):
    """source, weight, when: an entry of the expert's that holds; `when` is "" if it has no condition."""


class Able(Fact):
    """source, weight, why: it has something to say, and this is its usual weight."""


class Chosen(Fact):
    """source, weight, why."""


_SILENT = {
    "stereotypes": "it needs beliefs about the person, and a catalogue to apply them to",
    "peers": "the ratings tell nothing about a stereotype of this person",
    "cf": "the person has told nothing about items that others rated",
    **dict.fromkeys(ACCOUNT_SOURCES, "this is not a shared account with two likes of rated items"),
    "content": "it needs a history, and a catalogue",
    "popular": "there are no ratings with likes",
}
ABLE, EXPERT, USUAL = 30, 20, 10
source, weight, why, trust, fade = MATCH.source, MATCH.weight, MATCH.why, MATCH.trust, MATCH.fade


class SourceRules(Engine):
    def able(self, source: str, weight: float, why: str) -> None:
        self.declare(Able(source=source, weight=weight, why=why))

    # Which sources have something to say, and how much it usually weighs

    @Rule(Tables(catalogue=True, ratings=False), Person(believed=True), salience=ABLE)
    def beliefs_rank_a_bare_catalogue(self) -> None:
        self.able("stereotypes", 1.0, "there are no ratings, so the beliefs rank the catalogue")

    @Rule(
        Tables(catalogue=True, ratings=True, trust=trust),
        Person(believed=True, backed=True, fade=fade),
        salience=ABLE,
    )
    def beliefs_yield_to_ratings(self, trust: float, fade: float) -> None:
        self.able(
            "stereotypes",
            trust * fade,
            "the more ratings and history there are, the less written beliefs weigh",
        )

    @Rule(
        Tables(catalogue=True, ratings=True, level=MATCH.level),
        Person(believed=True, backed=False, fade=fade),
        salience=ABLE,
    )
    def beliefs_stand_in_for_missing_peers(self, level: float, fade: float) -> None:
        why = f"fewer than {FEW_PEERS} people with ratings share one of the stereotypes"
        self.able("stereotypes", level * fade, why)

    @Rule(Tables(ratings=True), Person(grouped=True), salience=ABLE)
    def peers_speak_for_a_stereotype(self) -> None:
        self.able("peers", 1.0, "other people in the same stereotypes have rated items")

    @Rule(Tables(ratings=True), Person(history="answers"), salience=ABLE)
    def cf_learns_from_any_answer(self) -> None:
        self.able("cf", 1.0, 'there is no like yet, but a dislike or "don\'t know it" tells something too')

    @Rule(Tables(ratings=True), Person(history="short"), salience=ABLE)
    def cf_steps_in(self) -> None:
        self.able("cf", 1.0, "the history is short, so it only corrects the other sources")

    @Rule(Tables(ratings=True), Person(history="long"), salience=ABLE)
    def cf_takes_over(self) -> None:
        self.able("cf", 1.0, f"with {LONG_HISTORY} likes or more, the history says most")

    @Rule(Tables(ratings=True), Person(shared=True), salience=ABLE)
    def a_shared_account_is_split(self) -> None:
        self.able("household", 1.0, "several people share the account, so its tastes take turns at the list")
        self.able("damib-cover", 0.0, "household serves shared accounts, unless the policy says otherwise")

    @Rule(Tables(catalogue=True, ratings=False), Person(judged=True), salience=ABLE)
    def content_learns_without_ratings(self) -> None:
        self.able("content", 1.0, "there are no ratings, so items are likened to the history by their facets")

    @Rule(Tables(catalogue=True, ratings=True, trust=trust), Person(judged=True, fade=fade), salience=ABLE)
    def content_speaks_for_new_items(self, trust: float, fade: float) -> None:
        why = "items are likened to the history by their facets, above all those that nobody rated"
        self.able("content", trust * fade, why)

    @Rule(Tables(ratings=True), salience=ABLE)
    def popularity_is_the_floor(self) -> None:
        self.able("popular", 1.0, "what most people like is where the other sources start from")

    # The expert's word holds over the usual weight

    @Rule(
        Wanted(source=source, weight=weight, when=MATCH.when),
        Able(source=source),
        NOT(Chosen(source=source)),
        TEST(lambda when: when != ""),
        salience=EXPERT + 1,
    )
    def an_entry_with_a_condition_holds(self, source: str, weight: float, when: str) -> None:
        self.declare(Chosen(source=source, weight=weight, why=f"the policy says so when [{when}]"))

    @Rule(
        Wanted(source=source, weight=weight, when=""),
        Able(source=source),
        NOT(Chosen(source=source)),
        salience=EXPERT,
    )
    def an_entry_without_one_holds(self, source: str, weight: float) -> None:
        self.declare(Chosen(source=source, weight=weight, why="the policy says so"))

    @Rule(Able(source=source, weight=weight, why=why), NOT(Chosen(source=source)), salience=USUAL)
    def the_usual_weight_holds(self, source: str, weight: float, why: str) -> None:
        self.declare(Chosen(source=source, weight=weight, why=why))


class Policy:
    """Thread-safe. The rules run once for each distinct set of facts."""

    def __init__(self, entries: Sequence[Weighing], holdings: Holdings) -> None:
        self.entries, self.holdings = entries, holdings
        self._engine, self._lock = SourceRules(), threading.Lock()
        self._verdict = lru_cache(None)(self._run)

    def verdict(self, now: Situation) -> Verdict:
        history = "long" if now.rated_likes >= LONG_HISTORY else "short"
        return self._verdict(
            self._holding(now) if self.entries else (),
            history if now.rated_likes else "answers" if now.answers else "none",
            now.history > 0,
            now.believed,
            not now.stereotypes or now.peers >= FEW_PEERS,
            now.grouped,
            now.shared and now.rated_likes > 1,
        )

    def _holding(self, now: Situation) -> tuple[int, ...]:
        case = Case(now._asdict(), {})
        return tuple(
            at for at, (when, _) in enumerate(self.entries) if when is None or case.truth(when) == TRUE
        )

    def _run(self, holding: tuple[int, ...], history: str, *flags: bool) -> Verdict:
        person = dict(zip(("judged", "believed", "backed", "grouped", "shared"), flags, strict=True))
        held = self.holdings
        # Older facts fire first, so of two entries for one source the lower weight holds.
        wanted = sorted(
            (weight, source, when.text if when else "")
            for when, weights in map(self.entries.__getitem__, holding)
            for source, weight in weights.items()
        )
        facts = [
            Tables(catalogue=held.catalogue, ratings=held.likes > 0, trust=held.trust, level=held.level),
            Person(history=history, fade=FADES[history], **person),
            *(Wanted(source=source, weight=weight, when=when) for weight, source, when in wanted),
        ]
        with self._lock:
            self._engine.conclude(facts)
            chosen = {fact["source"]: (fact["weight"], fact["why"]) for fact in self._engine.find(Chosen)}
        return Verdict(*zip(*(chosen.get(source, (0.0, _SILENT[source])) for source in SOURCES), strict=True))
