"""One run of the Experta rules on one person."""

from collections.abc import Iterator

from ..frames.knowledge import Knowledge
from ..frames.profile import Profile, ProfileReader
from .facts import Active, Banned, Belief, Claims, Known, Person, Prefers, Rejects, Trigger
from .model import Model, by_facet
from .shell import Fact
from .steps import Rules


class Run:
    """An engine that has fired on a profile. It is valid until that engine runs again."""

    def __init__(self, engine: Rules, reader: ProfileReader, profile: Profile) -> None:
        self.engine, self.profile = engine, profile
        self.knowledge: Knowledge = engine.knowledge
        self.case = self.knowledge.case(profile.attributes)
        self.stated = reader.stated(profile)
        self.find = engine.find
        engine.conclude(self._givens())

    def _givens(self) -> Iterator[Fact]:
        """Sorted, so that not even an explanation depends on the order of the files or the profile."""
        yield Person(case=self.case)
        yield from (
            Known(attribute=name, value=value) for name, value in sorted(self.profile.attributes.items())
        )
        yield from (Claims(stereotype=name) for name in sorted(self.profile.claims))
        yield from (Rejects(stereotype=name) for name in sorted(self.profile.rejects))
        for (facet, value), rating in sorted(self.stated.items()):
            yield Prefers(facet=facet, value=value, rating=rating)
        for name, stereotype in sorted(self.knowledge.stereotypes.items()):
            for index, (when, probability, _) in enumerate(stereotype.triggers):
                yield Trigger(stereotype=name, index=index, when=when.text, probability=probability)

    def model(self) -> Model:
        active = sorted((-fact["probability"], fact["stereotype"]) for fact in self.find(Active))
        held = {(fact["facet"], fact["value"]): fact["belief"] for fact in self.find(Belief)}
        beliefs = by_facet(
            (facet, (value, held[facet, value]))
            for facet, value in self.knowledge.values
            if (facet, value) in held
        )
        return Model(
            {name: -probability for probability, name in active},
            {facet: dict(values) for facet, values in beliefs.items()},
            by_facet(sorted({(fact["facet"], fact["value"]) for fact in self.find(Banned)})),
        )
