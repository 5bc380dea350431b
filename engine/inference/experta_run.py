"""One run of the Experta rules on one person."""

from collections.abc import Iterator
from contextlib import contextmanager

from ..frames.knowledge import Knowledge
from ..frames.profile import Profile, ProfileReader
from .facts import (
    Active,
    Attributes,
    Banned,
    Belief,
    Candidate,
    Claims,
    HasTrigger,
    IsA,
    Known,
    Prefers,
    Rejects,
    Tie,
    Undecided,
    Verdict,
)  # fmt: skip
from .model import Model, build_model
from .run import BaseRun, OpenStereotype, OpenTie
from .shell import Fact
from .steps import Rules


class Run(BaseRun):
    """An engine that has fired on a profile. It is valid until that engine runs again."""

    def __init__(self, engine: Rules, reader: ProfileReader, profile: Profile) -> None:
        super().__init__(engine.knowledge, profile, reader.stated(profile))
        self.engine, self.find = engine, engine.find
        engine.conclude(self._givens())

    def _givens(self) -> Iterator[Fact]:
        """Sorted, so that not even an explanation depends on the order of the files or the profile."""
        yield Attributes(case=self.case)
        yield from (
            Known(attribute=name, value=value) for name, value in sorted(self.profile.attributes.items())
        )
        yield from (Claims(stereotype=name) for name in sorted(self.profile.claims))
        yield from (Rejects(stereotype=name) for name in sorted(self.profile.rejects))
        for (facet, value), rating in sorted(self.stated.items()):
            yield Prefers(facet=facet, value=value, rating=rating)
        for name, stereotype in sorted(self.knowledge.stereotypes.items()):
            for index, (when, probability, _) in enumerate(stereotype.triggers):
                yield HasTrigger(stereotype=name, index=index, when=when.text, probability=probability)

    def model(self) -> Model:
        return build_model(
            self.knowledge,
            {fact["stereotype"]: fact["probability"] for fact in self.find(Active)},
            {(fact["facet"], fact["value"]): fact["belief"] for fact in self.find(Belief)},
            [(fact["facet"], fact["value"]) for fact in self.find(Banned)],
        )

    def open_stereotypes(self) -> Iterator[OpenStereotype]:
        certain = {(fact["facet"], fact["value"]) for fact in self.find(Banned, certain=True)}
        for name in sorted(fact["stereotype"] for fact in self.find(Undecided)):
            if self.find(Candidate, stereotype=name, probability=1.0):
                continue
            triggers = self.knowledge.stereotypes[name].triggers
            unknown = [
                triggers[fact["index"]] for fact in self.find(Verdict, stereotype=name, truth="unknown")
            ]
            bans = [(fact["facet"], fact["value"]) for fact in self.find(Banned, through=name)]
            yield OpenStereotype(
                name,
                [fact["ancestor"] for fact in self.find(IsA, stereotype=name)],
                [(trigger.probability, self.case.wants(trigger.when)) for trigger in unknown],
                [ban for ban in bans if ban not in certain],
            )

    def ties(self) -> list[OpenTie]:
        return [OpenTie(fact["stereotypes"], fact["facet"], fact["value"]) for fact in self.find(Tie)]


_IDLE_ENGINES: list[Rules] = []


@contextmanager
def pooled_run(knowledge: Knowledge, reader: ProfileReader, profile: Profile) -> Iterator[Run]:
    """A run of the standard rules on a borrowed engine, since building one takes longer than a short run.

    An engine that met an exception is not given back: it may still hold activations.
    """
    try:
        engine = _IDLE_ENGINES.pop()
    except IndexError:
        engine = Rules(knowledge)
    engine.knowledge = knowledge
    yield Run(engine, reader, profile)
    engine.reset()  # the facts are personal data
    _IDLE_ENGINES.append(engine)
