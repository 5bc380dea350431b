"""A live consultation: tell it things, and ask what follows and why."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, nullcontext
from copy import deepcopy
from dataclasses import replace
from itertools import chain
from typing import TYPE_CHECKING, Any

from ..errors import InputError
from ..frames.dates import today
from ..frames.profile import History, Profile, as_pairs
from ..frames.scalars import is_unknown
from ..inference import explanations
from ..inference.experta_run import Run, pooled_run
from ..inference.explanations import Explanation
from ..inference.model import Model
from ..inference.questions import Question, attribute_questions, tie_questions
from ..inference.run import BaseRun
from ..inference.slicing import slice_for, slice_in_play
from ..inference.steps import Rules
from ..inference.undecided import FormulaRun
from ..recommendation import Recommendation
from ..text import as_id, fold, quote, suggest
from .loaded import LoadedKnowledge

if TYPE_CHECKING:
    from ..advice.offers import Offers

OPINIONS = ("like", "dislike", "don't know it")
ABOUT_ITEM = "item: "  # begins the key of a question
MOST_IN_PLAY = 40  # stereotypes; over more, Experta takes upwards of a twentieth of a second


class Session:
    """What is known about one person, and what follows from it. No conclusion outlives its grounds.

    The model and the explanations come from Experta, which fires on the part of the knowledge that they
    need; the questions, and a very large model, come from the Boolean formulas.
    With rules of its own, or once `engine` has been read, a session runs Experta on all the knowledge at
    each change instead, and reads everything from that.
    """

    def __init__(
        self, kb: LoadedKnowledge, profile: Mapping[str, Any], rules: type[Rules] | None = None
    ) -> None:
        self.kb, self._rules = kb, rules
        self.skipped: set[str] = set()  # the keys of questions that are not to be asked again
        self._engine = rules(kb.knowledge) if rules else None
        self._model: tuple[object, Model] | None = None  # with what it was concluded from
        self._set_person(kb.profile(profile := as_pairs(profile)))
        self._told = self._own_words(profile)
        self._note_unknowns(profile)

    def __reduce__(self) -> tuple[Any, ...]:
        """An engine cannot be pickled, so the copy runs its own."""
        state = {"skipped": set(self.skipped)}
        return Session, (self.kb, self._told, self._rules), state

    def _set_person(self, person: Profile) -> None:
        self._run: BaseRun | None = Run(self._engine, self.kb.reader, person) if self._engine else None
        self._offers: Offers | None = None
        #: The checked profile, with what the tables say about its user.
        self.person = person
        #: The facet values that the person says they like or dislike.
        self.stated = self.kb.reader.stated(person)

    @property
    def run(self) -> Run:
        """Experta's run on all the knowledge."""
        if not isinstance(self._run, Run):
            self._run = Run(Rules(self.kb.knowledge), self.kb.reader, self.person)
        return self._run

    @property
    def engine(self) -> Rules:
        """The Experta engine. From now on, it is kept up to date with each change."""
        self._engine = self.run.engine
        return self._engine

    def _quick_run(self) -> BaseRun:
        """The Boolean formulas, unless Experta has run on all the knowledge already."""
        self._run = self._run or FormulaRun(self.kb.knowledge, self.person, self.stated)
        return self._run

    def _run_on(
        self, stereotypes: Collection[str] = (), values: Collection[tuple[str, str]] | None = ()
    ) -> AbstractContextManager[Run]:
        """A run of Experta that has all the facts about these subjects; None stands for the whole model."""
        if isinstance(self._run, Run):
            return nullcontext(self._run)
        knowledge, person = self.kb.knowledge, self.person
        if values is None:
            return pooled_run(slice_in_play(knowledge, person), self.kb.reader, person)
        return pooled_run(slice_for(knowledge, person, stereotypes, values), self.kb.reader, person)

    @property
    def profile(self) -> dict[str, Any]:
        """What is known, as plain data. An attribute that was asked about in vain is None."""
        events = self.kb.reader.events
        known = {key: value for key, value in self.person.to_dict().items() if value or key not in events}
        return known | {
            name: None for name in self.kb.knowledge.attributes if name in self.skipped and name not in known
        }

    @property
    def model(self) -> Model:
        if isinstance(self._run, Run):
            return self._run.model()
        # The history plays no part, so a question about an item costs no new run.
        grounds = self.person.attributes, self.person.claims, self.person.rejects, self.stated, today()
        if self._model is None or self._model[0] != grounds:
            self._model = grounds, self._conclude()
        return deepcopy(self._model[1])

    def _conclude(self) -> Model:
        part = slice_in_play(self.kb.knowledge, self.person)
        if len(part.stereotypes) > MOST_IN_PLAY:
            return self._quick_run().model()
        with pooled_run(part, self.kb.reader, self.person) as run:
            return run.model()

    def restart(self, profile: Mapping[str, Any]) -> None:
        """Replace all that is known. A refused profile alters nothing."""
        self._rerun(profile := as_pairs(profile))
        self.skipped -= self.kb.knowledge.attributes.keys()
        self._note_unknowns(profile)

    def _rerun(self, profile: Mapping[str, Any]) -> None:
        checked, before = self.kb.profile(profile), self.person
        try:
            self._set_person(checked)
        except BaseException:
            # An interrupted engine keeps activations that would fire in its next run.
            self._engine = self._engine and type(self._engine)(self.kb.knowledge)
            self._set_person(before)
            raise
        self._told = self._own_words(profile)

    def _own_words(self, profile: Mapping[str, Any]) -> dict[str, Any]:
        """The part of what is known that this profile gave, as opposed to the tables."""
        known = self.person.to_dict()
        return {name: known.get(name) for name in self._concerned(profile)}

    def _concerned(self, keys: Iterable[str]) -> list[str]:
        """A key such as birth_year stands for the attribute that it gives."""
        given = {key: attribute.name for key, attribute in self.kb.reader.dated}
        return [given.get(key, key) for key in map(self.kb.reader.key, keys)]

    def _note_unknowns(self, profile: Mapping[str, Any]) -> None:
        self.skipped |= {self.kb.reader.key(key) for key, value in profile.items() if is_unknown(value)}

    def tell(self, key: Mapping[str, Any] | str | None = None, value: Any = None, /, **more: Any) -> None:
        """Set keys of the profile: tell(age=27), tell("age", 27) or tell({"is": ["student"]})."""
        written = {key: value} if isinstance(key, str) else {} if key is None else as_pairs(key)
        told = {self.kb.reader.key(name): each for name, each in {**written, **more}.items()}
        outdated = set(self._concerned(told))
        self._rerun({name: each for name, each in self._told.items() if name not in outdated} | told)
        self.skipped -= outdated
        self._note_unknowns(told)

    def forget(self, *keys: str) -> None:
        """Make attributes unknown again (an event is 0), or drop reserved keys such as "prefers"."""
        # None, rather than no key, keeps the users table from filling the gap again.
        self.tell(dict.fromkeys(gone := self._concerned(keys)))
        self.skipped -= set(gone)

    def record(self, event: str, times: int = 1) -> None:
        """Count one more of an event."""
        if (name := self.kb.reader.keys.find(event)) not in self.kb.reader.events:
            raise InputError(
                f"{quote(event)} is not an event; {suggest(event, self.kb.reader.events)}", event
            )
        self.tell(name, self.profile.get(name, 0) + times)

    def add(self, statements: Mapping[str, Any]) -> None:
        """Add to `is`, `is_not` and `prefers`, where `tell` would replace them. The newer word holds."""
        new, old = self.kb.reader.read(statements), self.person
        prefers: dict[str, dict[str, float]] = {}
        for (facet, value), rating in (old.prefers | new.prefers).items():
            prefers.setdefault(facet, {})[value] = rating
        claims, rejects = (old.claims - new.rejects) | new.claims, (old.rejects - new.claims) | new.rejects
        self.tell({"is": claims, "is_not": rejects, "prefers": prefers})

    def questions(self) -> Iterator[Question]:
        """All that is still worth asking, best first: attributes, then ties."""
        run = self._quick_run()
        required = self.kb.requirements.wanted(run.case) if self.kb.requirements else {}
        asked = chain(attribute_questions(run, required), tie_questions(run))
        return (question for question in asked if question.key not in self.skipped)

    def next_question(self) -> Question | None:
        return next(self.questions(), None)

    def answer(self, question: Question, reply: Any) -> None:
        """None skips the question. Either way it is not asked again."""
        if question.attribute:
            self.tell(question.key, reply)
        elif reply is not None:
            if reply not in question.options:
                raise InputError(
                    f"{quote(reply)} is not an answer; {suggest(str(reply), question.options)}", question.key
                )
            if (item := question.item) is None:
                self.add(question.options[reply])
            else:
                self.rate(
                    {item: None}, liked=[item] * (reply == "like"), disliked=[item] * (reply == "dislike")
                )
        self.skipped.add(question.key)

    @property
    def offers(self) -> "Offers":
        from ..advice.offers import Offers

        if self._offers is None:
            # The kernel gives the same model far sooner, but is not worth loading for one person.
            by_kernel = "compiled" in vars(self.kb) and not isinstance(self._run, Run)
            model = self.kb.compiled.infer(self.person) if by_kernel else self.model
            self._offers = Offers(self.kb.advice, self.person, model, self.stated)
        return self._offers

    def recommend(self, n: int = 10) -> list[Recommendation]:
        """The best items; none without a catalogue or ratings."""
        return self.offers.top(n) if self.kb.has_items else []

    def rate(
        self,
        ratings: Mapping[Any, float | str | None] | Iterable[object] | None = None,
        liked: Iterable[object] | int = (),
        disliked: Iterable[object] | int = (),
    ) -> None:
        """Add to the history. Liked and disliked items get the ends of the ratings' scale."""
        advice, history = self.kb.advice, dict[str, float | str | None]()
        for told in (self.person.history, self._history(ratings), self._history(liked)):
            history |= (
                told if isinstance(told, Mapping) else dict.fromkeys(told, advice.plain_rating(liked=True))
            )
        history |= dict.fromkeys(self._history(disliked), advice.plain_rating(liked=False))
        for item, rating in history.items():
            if rating is not None:
                advice.scale.rating(rating, item)  # refuses one that is off the scale before it is kept
        self.tell(history=history)

    def _history(self, raw: object) -> History:
        """Lone text is one item, whatever commas its name has."""
        return self.kb.reader.read({"history": [raw] if isinstance(raw, str) else raw}).history

    @property
    def items_asked(self) -> int:
        """Those in the history, and those whose question was skipped."""
        ids, codes = self.offers.items.ids, self.offers.queries.histories.columns
        return len({*self._skipped_items(), *(ids[code] for code in codes.tolist())})

    def _skipped_items(self) -> list[str]:
        return [key.removeprefix(ABOUT_ITEM) for key in self.skipped if key.startswith(ABOUT_ITEM)]

    def item_question(self) -> Question | None:
        """About the item whose answer would tell most."""
        if not self.kb.has_items or (item := self.offers.next_item(self._skipped_items())) is None:
            return None
        text = f"What do you think of {self.offers.items.titles[item]}?"
        reason = "Given the answers so far, this one would tell most about what to offer."
        return Question(ABOUT_ITEM + item, text, reason, item=item, options={each: {} for each in OPINIONS})

    def why(self, subject: str | None = None, value: str | None = None) -> Explanation:
        """Explain a stereotype, a facet, "facet.value", "sources" or an item; by default the model."""
        knowledge = self.kb.knowledge
        if subject is None:
            with self._run_on(values=None) as run:
                return explanations.why_everything(run)
        subject = str(subject) if value is None else f"{subject}.{value}"
        if name := knowledge.stereotype_names.find(subject):
            with self._run_on(stereotypes=[name]) as run:
                return explanations.why_stereotype(run, name)
        if name := knowledge.facet_names.find(subject):
            return self.why_facet(name)
        if fold(subject) in ("source", "sources"):
            return self.why_sources()
        items = self.kb.advice.items if self.kb.has_items else None
        if items and value is None and items.find(subject) is not None:
            return self.why_item(subject)
        if knowledge.values_named(subject):
            return self._why_value(*knowledge.value_named(subject))
        if items and value is None and (item := items.titles.having(subject)):
            return self.why_item(item)
        values = map(".".join, knowledge.values)
        known = [
            *knowledge.stereotypes,
            *knowledge.facets,
            *values,
            *((*items.names(), *items.ids) if items else ()),
        ]
        message = f"{quote(subject)} is not a stereotype, a facet, a facet.value or an item"
        raise InputError(f"{message}; {suggest(subject, known)}", "subject")

    def why_facet(self, facet: str) -> Explanation:
        """For a facet whose name might also be a stereotype's."""
        if facet not in (facets := self.kb.knowledge.facets):
            raise InputError(f"{quote(facet)} is not a facet; {suggest(facet, facets)}", "subject")
        with self._run_on(values=[(facet, value) for value in facets[facet].values]) as run:
            return explanations.why_facet(run, facet)

    def _why_value(self, facet: str, value: str) -> Explanation:
        with self._run_on(values=[(facet, value)]) as run:
            told = explanations.why_value(run, facet, value)
        if (corrected := self.corrected_beliefs) is None or (facet, value) in self.stated:
            return told
        belief = corrected.get(facet, {}).get(value, 0.0)
        detail = f"With the items in the person's history, it comes to {explanations.figure(belief)}."
        return replace(told, details=(*told.details, detail), data={**told.data, "corrected": belief})

    @property
    def corrected_beliefs(self) -> dict[str, dict[str, float]] | None:
        """The beliefs in the light of the history; None if it changes none."""
        return self.offers.corrected_beliefs if self.kb.has_items else None

    def why_item(self, item: object) -> Explanation:
        """For an item whose id might also name a stereotype or a facet."""
        from ..advice.explanations import item_values, why_item

        code = self.offers.items.need(as_id(item))
        with self._run_on(values=item_values(self.offers, code)) as run:
            return why_item(self.offers, run, code)

    def why_sources(self) -> Explanation:
        from ..advice.explanations import why_sources

        return why_sources(self.offers)

    def report(self, n: int = 10) -> dict[str, Any]:
        """What `consult --json` prints. It has `recommendations` if there are items."""
        parts = explanations.why_everything(self.run).parts  # first, so that this run serves the rest too
        report = self.model.to_dict()
        kinds = {"stereotypes": "stereotype", "beliefs": "belief"}
        explained: dict[str, Any] = {
            key: [each.to_dict() for each in parts if each.kind == kind] for key, kind in kinds.items()
        }
        report |= self.offers.report(n) if self.kb.has_items else {}
        explained["items"] = [
            self.why_item(each["item"]).to_dict() for each in report.get("recommendations", ())
        ]
        explained |= {"sources": self.why_sources().to_dict()} if self.kb.has_items else {}
        return report | {
            "explanations": explained | {"questions": [each.to_dict() for each in self.questions()]}
        }
