"""A live consultation: tell it things, and ask what follows and why."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from ..errors import InputError
from ..frames.scalars import is_unknown
from ..inference import explanations
from ..inference.explanations import Explanation
from ..inference.live import Run
from ..inference.model import Model
from ..inference.questions import Question, attribute_questions, tie_questions
from ..inference.steps import Rules
from ..recommendation import Recommendation
from ..text import quote, suggest

if TYPE_CHECKING:
    from ..advice.offers import Offers
    from .knowledge_base import KnowledgeBase


class Session:
    """Every change runs the rules afresh, so no conclusion outlives its grounds."""

    def __init__(
        self, kb: "KnowledgeBase", profile: Mapping[str, Any], rules: type[Rules] | None = None
    ) -> None:
        self.kb = kb
        self.engine = (rules or Rules)(kb.knowledge)
        self.skipped: set[str] = set()  # the keys of questions that are not to be asked again
        self.run = Run(self.engine, kb.reader, kb.profile(profile))
        self._note_unknowns(profile)

    @property
    def profile(self) -> dict[str, Any]:
        """What is known, as plain data. An attribute that was asked about in vain is None."""
        events = self.kb.reader.events
        known = {
            key: value for key, value in self.run.profile.to_dict().items() if value or key not in events
        }
        return known | {
            name: None for name in self.kb.knowledge.attributes if name in self.skipped and name not in known
        }

    @property
    def model(self) -> Model:
        return self.run.model()

    def restart(self, profile: Mapping[str, Any]) -> None:
        """Replace all that is known. A refused profile alters nothing."""
        checked = self.kb.profile(profile)
        try:
            self.run = Run(self.engine, self.kb.reader, checked)
        except BaseException:
            # An interrupted engine keeps activations that would fire in its next run.
            self.engine = type(self.engine)(self.kb.knowledge)
            self.run = Run(self.engine, self.kb.reader, self.run.profile)
            raise
        self.skipped -= self.kb.knowledge.attributes.keys()
        self._note_unknowns(profile)

    def _note_unknowns(self, profile: Mapping[str, Any]) -> None:
        self.skipped |= {self.kb.reader.key(key) for key, value in profile.items() if is_unknown(value)}

    def tell(self, key: Mapping[str, Any] | str | None = None, value: Any = None, /, **more: Any) -> None:
        """Set keys of the profile: tell(age=27), tell("age", 27) or tell({"is": ["student"]})."""
        reader = self.kb.reader
        written = {**({key: value} if isinstance(key, str) else key or {}), **more}
        told = {reader.key(name): each for name, each in written.items()}
        outdated = {attribute.name for name, attribute in reader.dated if name in told}
        self.restart({name: each for name, each in self.profile.items() if name not in outdated} | told)

    def forget(self, *keys: str) -> None:
        """Make attributes unknown again (an event is 0), or drop reserved keys such as "prefers"."""
        reader = self.kb.reader
        gone = {reader.key(key) for key in keys}
        gone |= {attribute.name for name, attribute in reader.dated if name in gone}
        # None, rather than no key, keeps the users table from filling the gap again.
        self.restart(self.profile | dict.fromkeys(gone))
        self.skipped -= gone

    def record(self, event: str, times: int = 1) -> None:
        """Count one more of an event."""
        if (name := self.kb.reader.keys.find(event)) not in self.kb.reader.events:
            raise InputError(
                f"{quote(event)} is not an event; {suggest(event, self.kb.reader.events)}", event
            )
        self.tell(name, self.profile.get(name, 0) + times)

    def add(self, statements: Mapping[str, Any]) -> None:
        """Add to `is`, `is_not` and `prefers`, where `tell` would replace them. The newer word holds."""
        new, old = self.kb.reader.read(statements), self.run.profile
        prefers: dict[str, dict[str, float]] = {}
        for (facet, value), rating in (old.prefers | new.prefers).items():
            prefers.setdefault(facet, {})[value] = rating
        claims, rejects = (old.claims - new.rejects) | new.claims, (old.rejects - new.claims) | new.rejects
        self.tell({"is": claims, "is_not": rejects, "prefers": prefers})

    def questions(self) -> Iterator[Question]:
        """All that is still worth asking, best first: attributes, then ties."""
        required = self.kb.requirements.wanted(self.run.case) if self.kb.requirements else {}
        asked = [*attribute_questions(self.run, required), *tie_questions(self.run)]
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
            self.add(question.options[reply])
        self.skipped.add(question.key)

    def _offers(self) -> "Offers | None":
        if self.kb.requirements is None:
            return None
        from ..advice.offers import Offers

        return Offers(self.kb.requirements, self.run)

    def recommend(self, n: int = 10) -> list[Recommendation]:
        """The best items of the catalogue; none without one."""
        offers = self._offers()
        return offers.top(n) if offers else []

    def why(self, subject: str | None = None, value: str | None = None) -> Explanation:
        """Explain a stereotype, a facet, "facet.value", or an item by id or name; without a subject, all."""
        run, knowledge = self.run, self.kb.knowledge
        if subject is None:
            return explanations.why_everything(run)
        subject = str(subject) if value is None else f"{subject}.{value}"
        if name := knowledge.stereotype_names.find(subject):
            return explanations.why_stereotype(run, name)
        if name := knowledge.facet_names.find(subject):
            return explanations.why_facet(run, name)
        offers = self._offers()
        if offers and (row := offers.catalogue.find(subject)) is not None and value is None:
            return offers.why(row)
        if knowledge.values_named(subject):
            return explanations.why_value(run, *knowledge.value_named(subject))
        values = map(".".join, knowledge.values)
        known = [
            *knowledge.stereotypes,
            *knowledge.facets,
            *values,
            *(offers.catalogue.names if offers else ()),
        ]
        message = f"{quote(subject)} is not a stereotype, a facet, a facet.value or an item"
        raise InputError(f"{message}; {suggest(subject, known)}", "subject")

    def report(self, n: int = 10) -> dict[str, Any]:
        """What `consult --json` prints. It has `recommendations` if there is a catalogue."""
        report = self.model.to_dict()
        parts = list(self.why().parts)
        if catalogue := self.kb.catalogue:
            offers = self.recommend(n)
            report["recommendations"] = [catalogue.entry(offer) for offer in offers]
            parts += [self.why_item(offer.item) for offer in offers]
        kinds = {"stereotypes": "stereotype", "beliefs": "belief", "items": "item"}
        explained = {
            key: [each.to_dict() for each in parts if each.kind == kind] for key, kind in kinds.items()
        }
        return report | {
            "explanations": explained | {"questions": [each.to_dict() for each in self.questions()]}
        }

    def why_item(self, item: str) -> Explanation:
        """For an item whose id might also name a stereotype or a facet."""
        offers = self._offers()
        if offers is None or (row := offers.catalogue.find(item)) is None:
            mend = suggest(item, offers.catalogue.names) if offers else "there is no catalogue"
            raise InputError(f"{quote(item)} is not an item; {mend}", "item")
        return offers.why(row)
