"""One audit: the population is inferred, counted, and divided by each sensitive attribute."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Unpack

import numpy as np

from ...api.knowledge_base import KnowledgeBase
from ...errors import InputError
from ...frames.conditions import Always
from ...frames.scalars import Names
from ...frames.vocabulary import Attribute
from ...inference.crowd import Crowd
from ...inference.people import People
from ...tables import TableSource
from ..sources import KnowledgeSource, LoadOptions, as_knowledge_base
from ..tune.answers import Answers, Flags, cohorts, tally
from ..tune.feedback import read_feedback
from ..tune.rules import SOLID_ANSWERS, STRIKING
from ..tune.trial import Trial
from .accuracy import Scorer, refuted_ratings
from .findings import Audit, Group, Hinge, Proxy, Support
from .groups import OTHER, UNKNOWN, Division
from .hinges import hinge_of

PROXY_GAP = 0.25  # between a stereotype's share of a group and of everybody else


def audit(
    kb: KnowledgeSource,
    feedback: "TableSource | None" = None,
    *,
    by: Sequence[str] = (),
    thin: int = SOLID_ANSWERS,
    scale: tuple[float, float] | None = None,
    **tables: Unpack[LoadOptions],
) -> Audit:
    """The population is the users table, and the feedback is by default the ratings table.

    `by` names attributes to treat like the sensitive ones. Fewer people than `thin` are flagged.
    """
    kb = as_knowledge_base(kb, **tables)
    knowledge, attributes = kb.knowledge, _audited(kb, by)
    source = kb.data.source("ratings") if feedback is None else feedback
    rows = None if source is None else read_feedback(kb, source, scale)
    people = rows.people if kb.users.everyone is None and rows is not None else kb.users.everyone
    if not people:
        raise InputError("there is nobody to audit; name a table of people with --users")
    population = _Population(kb, people, attributes, thin)
    trial = (
        Trial(knowledge, tally(knowledge, rows, [each.name for each in attributes]), population.trial)
        if rows
        else None
    )
    notes = [] if rows is None else list(rows.notes)
    notes += [f"nobody's {each.name} is known" for each in attributes if not population.knows(each)]
    return Audit(
        name=kb.name,
        people=len(people),
        unfit=population.ids(~population.covered),
        only_generic=population.ids(population.covered & ~population.specific),
        support=population.support(),
        accuracy=Scorer(trial).accuracy() if trial else None,
        refuted=refuted_ratings(trial) if trial else [],
        groups=list(population.groups(trial)),
        hinges=list(map(population.hinge, attributes)),
        notes=notes,
    )


def _audited(kb: KnowledgeBase, by: Sequence[str]) -> list[Attribute]:
    attributes = kb.knowledge.attributes
    try:
        chosen = set(map(Names(attributes, "an attribute").read, by))
    except ValueError as error:
        raise InputError(str(error), "by") from None
    return [each for name, each in attributes.items() if each.sensitive or name in chosen]


class _Population:
    """Flags here are by cohort."""

    def __init__(self, kb: KnowledgeBase, people: People, attributes: list[Attribute], thin: int) -> None:
        self.knowledge, self.people, self.thin = kb.knowledge, people, thin
        self.cohorts, self.cohort_of, self.sizes = cohorts(
            kb.knowledge, people, [each.name for each in attributes]
        )
        none = np.zeros(0, np.int64)
        self.trial = Trial(kb.knowledge, Answers(self.cohorts, self.sizes, none, none, none.reshape(2, 3, 0)))
        self.names, self.active = self.trial.compiled.stereotypes, self.trial.active()
        self.members = self.active.sign().astype(np.int32)
        self.crowd = Crowd(kb.knowledge, self.cohorts)
        self.divisions = {each.name: Division(each, self.crowd, self.sizes) for each in attributes}
        lineage, stereotypes = self.trial.compilation.derived.lineage, kb.knowledge.stereotypes
        catch_alls = (
            name for name in self.names if any(each.when == Always() for each in stereotypes[name].triggers)
        )
        generic = {ancestor for name in catch_alls for ancestor in lineage[name]}
        self.covered: Flags = self.members.sum(axis=0) > 0
        self.specific: Flags = (
            np.array([name not in generic for name in self.names], np.int64) @ self.members > 0
        )

    def ids(self, flags: Flags) -> list[str]:
        assert self.people.ids is not None
        return self.people.ids.filter(flags[self.cohort_of]).to_list()

    def knows(self, attribute: Attribute) -> bool:
        return bool((self.crowd.distinct(attribute.name)[1] >= 0).any())

    def support(self) -> list[Support]:
        sums = zip(
            self.names, (self.members @ self.sizes).tolist(), (self.active @ self.sizes).tolist(), strict=True
        )
        found = (
            Support(name, count, count / len(self.people), chances / max(count, 1), count < self.thin)
            for name, count, chances in sums
        )
        return sorted(found, key=lambda each: (-each.people, each.stereotype))

    def groups(self, trial: Trial | None) -> Iterator[Group]:
        scorer, speakers = (
            (Scorer(trial), Crowd(self.knowledge, trial.answers.people)) if trial else (None, None)
        )
        for name, division in self.divisions.items():
            spoke = dict(division.groups(speakers)) if speakers else {}
            for label, members in division.groups(self.crowd):
                if count := int(self.sizes @ members):
                    shares = (
                        float(self.sizes @ (members & each)) / count for each in (self.covered, self.specific)
                    )
                    accuracy = (
                        scorer.accuracy(spoke[label][trial.answers.cohorts]) if trial and scorer else None
                    )
                    yield Group(name, label, count, next(shares), next(shares), count < self.thin, accuracy)

    def hinge(self, attribute: Attribute) -> Hinge:
        hinge = hinge_of(self.trial.compiled, attribute, self.cohorts, self.sizes)
        proxies = (each for each in self._skews(attribute) if each.stereotype not in hinge.stereotypes)
        return replace(hinge, proxies=sorted(proxies, key=lambda each: each.share_of_others - each.share))

    def _skews(self, attribute: Attribute) -> Iterator[Proxy]:
        known = self.sizes * (self.crowd.distinct(attribute.name)[1] >= 0)
        total, overall = known.sum(), self.members @ known
        for label, members in self.divisions[attribute.name].groups(self.crowd):
            count, inside = known @ members, self.members @ (known * members)
            if label in (OTHER, UNKNOWN) or not 0 < count < total:
                continue
            own, others, pooled = inside / count, (overall - inside) / (total - count), overall / total
            chance = np.sqrt(pooled * (1 - pooled)) * math.sqrt(1 / count + 1 / (total - count))
            for at in np.flatnonzero(
                (own - others >= np.maximum(PROXY_GAP, STRIKING * chance)) & (inside >= self.thin)
            ):
                yield Proxy(self.names[at], label, float(own[at]), float(others[at]))
