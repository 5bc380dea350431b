"""From answers to the changes worth proposing: evidence is gathered stage by stage, and the rules decide.

Held-out people have no part in finding a change. They can only speak against it.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...errors import KnowledgeError
from ...frames.knowledge import Knowledge
from .answers import Indices, Tally
from .evidence import Finding, Gaps, inherited, outweighs_earlier, probability_findings, rating_findings
from .fitting import Prior, Slopes, fit, noise, off_zero
from .limits import Limits
from .numbers import Key, RatingKey, TriggerKey, with_numbers
from .rewriting import Change
from .rules import TuningRules
from .sorting import Sorter
from .trial import Trial

ROUNDS = 4  # each stereotype has one move, or one change of probability, a round
MOST_ADDITIONS = 12  # for one value


class Lead(NamedTuple):
    """A change that the rules decided on; its number is still to be fitted."""

    action: str
    change: Change
    cells: Indices


class Search:
    def __init__(
        self,
        start: Trial,
        stated: Mapping[Key, float],
        earlier: Mapping[Key, Prior],
        edit: Callable[[list[Change]], Knowledge],
    ) -> None:
        """`stated` holds the expert's numbers that tuning has replaced; `edit` makes changes in the YAML."""
        self.start, self.answers, self.edit = start, start.answers, edit
        self.stated, self.earlier = {**start.numbers, **stated}, earlier
        self.limits, self.rules = Limits(start.knowledge, start.compilation.derived.lineage), TuningRules()
        self.free: set[Key] = {key for key in start.ratings if not self.limits.of_number(key)}
        self.trial = start
        #: The decision on each rating that has answers.
        self.decisions: list[tuple[Finding, str]] = []

    def prior(self, key: Key) -> Prior:
        if (stated := self.stated.get(key)) is None:
            assert isinstance(key, RatingKey)
            stated = inherited(self.start, self.trial.numbers, key) or 0.0
            self.stated[key] = stated
        return self.earlier[key]._replace(stated=stated) if key in self.earlier else Prior(stated)

    def leads(self) -> list[Lead]:
        self._refit()
        of_triggers = [*self._move(), *self._reweigh()]
        self._add()
        return [*of_triggers, *self._judge_ratings()]

    def _refit(self) -> None:
        self.trial = fit(self.trial, self.answers.training, self.prior, self.free)

    def _decided(self, kind: str, findings: Iterable[Finding]) -> list[Finding]:
        findings = list(findings)
        actions = self.rules.actions(kind, (each.facts for each in findings))
        return [each for each, action in zip(findings, actions, strict=True) if action]

    def _move(self) -> list[Lead]:
        made: dict[Key, Lead] = {}
        keys = [key for key in self.start.entries if not self.limits.of_condition(key)]
        outweighs = outweighs_earlier(Slopes(self.trial, self.answers.training, self.prior))
        for _ in range(ROUNDS):
            sorter = Sorter(self.trial, self.limits)
            findings = [each for key in keys for each in sorter.findings(key)]
            for each in findings:
                each.facts["outweighs"] = outweighs[each.key.stereotype]
            if not (chosen := self._decided("move", findings)):
                break
            more = dict(made)
            for key, cells, _, move in chosen:
                _, change, before = made.get(key) or Lead("", Change(key), cells)
                more[key] = Lead("move", Change(key, moves=(*change.moves, move)), np.union1d(before, cells))
            try:
                self.trial = self.moved([lead.change for lead in more.values()], self.trial.numbers)
            except KnowledgeError:
                break  # the YAML has no room for such a move
            made, moved = more, {each.key.stereotype for each in chosen}
            keys = [key for key in keys if key.stereotype in moved]
            self._refit()
        return list(made.values())

    def moved(self, changes: list[Change], numbers: Mapping[Key, float | None]) -> Trial:
        """The knowledge with the moves among these changes, and with these numbers."""
        if not (moves := [change for change in changes if change.moves]):
            return self.start.with_numbers(numbers)
        knowledge = replace(self.edit(moves), facets=self.start.knowledge.facets)
        return Trial(with_numbers(knowledge, numbers), self.answers)

    def _reweigh(self) -> list[Lead]:
        leads: list[Lead] = []
        keys = [key for key in self.start.entries if not self.limits.of_number(key)]
        for _ in range(ROUNDS):
            findings = list(
                probability_findings(self.trial, self.answers.training, self.prior, self.free, keys)
            )
            actions = self.rules.actions("probability", (each.facts for each in findings))
            if not (
                chosen := {each.key: action for each, action in zip(findings, actions, strict=True) if action}
            ):
                break
            leads += [
                Lead("reweigh", Change(each.key), each.cells) for each in findings if each.key in chosen
            ]
            self.free |= {key for key, action in chosen.items() if action == "reweigh"}
            if lowered := {key for key, action in chosen.items() if action == "lower"}:
                self._lower(lowered)
            self._refit()
            names = {key.stereotype for key in chosen}
            keys = [key for key in keys if key.stereotype in names and key not in chosen]
        return leads

    def _lower(self, keys: set[Key]) -> None:
        """These probabilities take all the change that they can, with the ratings back at the expert's."""
        names = {key.stereotype for key in keys}
        ratings: dict[Key, float] = {
            key: off_zero(self.stated[key]) for key in self.start.ratings if key.stereotype in names
        }
        trial = self.trial.with_numbers(ratings)
        self.trial = fit(trial, self.answers.training, self.prior, (self.free - ratings.keys()) | keys)

    def _add(self) -> None:
        gaps, added = Gaps(self.trial, self.answers.training, self.limits), dict[Key, float]()
        for _ in range(MOST_ADDITIONS):
            if not (chosen := self._decided("gap", gaps.findings())):
                break
            gaps.fill(chosen)
            added |= {each.key: off_zero(self.prior(each.key).stated + each.detail) for each in chosen}
        if added:
            self.free |= added.keys()
            self.trial = self.trial.with_numbers(added)
            self._refit()

    def _judge_ratings(self) -> list[Lead]:
        slopes, written = Slopes(self.trial, self.answers.training, self.prior), self.start.numbers
        findings = list(rating_findings(slopes, written, self.free))
        facts = (each.facts | {"fixed": self.limits.of_number(each.key)} for each in findings)
        self.decisions = list(zip(findings, self.rules.actions("rating", facts), strict=True))
        leads = []
        for (key, cells, _, _), action in self.decisions:
            if action == "amend" or (action == "drop" and key in written):
                leads.append(Lead(action if key in written else "add", Change(key), cells))
        return leads

    def tried(self, leads: list[Lead], tally: Tally, near: Trial | None = None) -> Trial:
        """The knowledge with just these changes, and their numbers fitted on `tally`, to two decimals."""
        free = {lead.change.key for lead in leads if lead.action not in ("move", "drop")}
        numbers: dict[Key, float | None] = {key: self.trial.numbers[key] for key in free}
        numbers |= {lead.change.key: None for lead in leads if lead.action == "drop"}
        trial = fit(near or self.moved([lead.change for lead in leads], numbers), tally, self.prior, free)
        return trial.with_numbers({key: round(trial.numbers[key], 2) + 0.0 for key in free})

    def harmful(self, leads: list[Lead], trained: Trial) -> list[bool]:
        held_out, everybody = self.answers.held_out, self.answers.everybody
        before, after = self.start.beliefs, trained.beliefs
        spread = 4 * held_out.answers * (after - before) ** 2 * noise(trained, self.answers.training)
        rise, fall = (
            held_out.losses(after) - held_out.losses(before),
            everybody.losses(before) - everybody.losses(after),
        )
        facts = (
            {
                "harm": float(rise[cells].sum() / np.sqrt(spread[cells].sum() + 1e-12)),
                "helps": bool(fall[cells].sum() > 0),
            }
            for cells in map(self.touched, leads)
        )
        return [bool(action) for action in self.rules.actions("result", facts)]

    def touched(self, lead: Lead) -> Indices:
        """The cells on which a change is judged. On an exclusive facet it can displace the other values."""
        key, knowledge = lead.change.key, self.start.knowledge
        if isinstance(key, TriggerKey) or not knowledge.facets[key.facet].exclusive:
            return lead.cells
        values = np.array([facet == key.facet for facet, _ in knowledge.values])
        cohorts = np.bincount(self.answers.cohorts[lead.cells], minlength=len(self.answers.people)) > 0
        return np.flatnonzero(values[self.answers.values] & cohorts[self.answers.cohorts])
