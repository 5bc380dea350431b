"""From answers to the changes worth proposing: evidence is gathered stage by stage, and the rules decide.

Held-out people have no part in finding a change. They can only speak against it.
"""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...errors import KnowledgeError
from ...frames.knowledge import Knowledge
from .answers import Answers, Floats, Indices, Tally, summed
from .evidence import Finding, Gaps, inherited, outweighs_earlier, probability_findings, rating_findings
from .fitting import Prior, Slopes, fit, noise, off_zero, polish
from .limits import Limits
from .numbers import Key, RatingKey, TriggerKey, with_numbers
from .rewriting import Change
from .rules import TuningRules
from .sorting import Sorter
from .suspects import Score, Suspects, likeliest
from .trial import Trial

ROUNDS = 4  # each stereotype has one move, or one change of probability, a round
MOST_ADDITIONS = 12  # for one value
BOUNDED_ROUNDS = 2  # where not every trigger is tried on everybody
EXAMINED_PAIRS, LEAST_EXAMINED = 20_000_000, 20  # stereotypes × cohorts × triggers; and triggers


class Lead(NamedTuple):
    """A change that the rules decided on; its number is still to be fitted."""

    action: str
    change: Change
    cells: Indices


def _fitted(leads: list[Lead]) -> set[Key]:
    return {lead.change.key for lead in leads if lead.action not in ("move", "drop")}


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
        stereotypes = max(len(start.order), 1)
        self.sample = self.answers.sample(stereotypes)
        self.sampled = self.sample is not self.answers
        #: How many triggers are examined for each kind of change, and whether that left any out.
        self.examined = max(EXAMINED_PAIRS // (stereotypes * max(len(self.sample.people), 1)), LEAST_EXAMINED)
        self.passed_over = False
        self.rounds = BOUNDED_ROUNDS if self.sampled or len(start.entries) > self.examined else ROUNDS
        self.trial = start.on(self.sample)
        self._last_moves: tuple[tuple[Change, ...], Knowledge] = (), start.knowledge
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
        if self.sampled:
            self.trial = polish(
                self.trial.on(self.answers), self.answers.training, self.prior, self.free
            ).exactly()
        return [*of_triggers, *self._judge_ratings()]

    def _refit(self) -> None:
        self.trial = fit(self.trial, self.sample.training, self.prior, self.free)

    def _likeliest(self, keys: list[TriggerKey], score: Callable[[Suspects], Score]) -> list[TriggerKey]:
        if len(keys) <= self.examined:
            return keys
        self.passed_over = True
        return likeliest(keys, score(Suspects(self.trial, self.prior)), self.examined)

    def _decided(self, kind: str, findings: Iterable[Finding]) -> list[Finding]:
        findings = list(findings)
        actions = self.rules.actions(kind, (each.facts for each in findings))
        return [each for each, action in zip(findings, actions, strict=True) if action]

    def _move(self) -> list[Lead]:
        made: dict[Key, Lead] = {}
        keys = [key for key in self.start.entries if not self.limits.of_condition(key)]
        keys = self._likeliest(keys, lambda suspects: suspects.misplaced)
        outweighs = outweighs_earlier(Slopes(self.trial, self.sample.training, self.prior))
        for _ in range(self.rounds):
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
                self.trial = self.moved(
                    [lead.change for lead in more.values()], self.trial.numbers, self.sample
                )
            except KnowledgeError:
                break  # the YAML has no room for such a move
            made, moved = more, {each.key.stereotype for each in chosen}
            keys = [key for key in keys if key.stereotype in moved]
            self._refit()
        return list(made.values())

    def moved(self, changes: list[Change], numbers: Mapping[Key, float | None], answers: Answers) -> Trial:
        """The knowledge with the moves among these changes, and with these numbers."""
        knowledge = self._with_moves(tuple(change for change in changes if change.moves))
        return Trial(with_numbers(knowledge, numbers), answers, self.start)

    def _with_moves(self, moves: tuple[Change, ...]) -> Knowledge:
        """Reading the edited YAML is slow, and the same moves are often tried again."""
        if moves != self._last_moves[0]:
            self._last_moves = moves, replace(self.edit(list(moves)), facets=self.start.knowledge.facets)
        return self._last_moves[1]

    def _reweigh(self) -> list[Lead]:
        leads: list[Lead] = []
        keys = [key for key in self.start.entries if not self.limits.of_number(key)]
        keys = self._likeliest(keys, lambda suspects: suspects.misweighed)
        for _ in range(self.rounds):
            findings = list(
                probability_findings(self.trial, self.sample.training, self.prior, self.free, keys)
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
        self.trial = fit(trial, self.sample.training, self.prior, (self.free - ratings.keys()) | keys)

    def _add(self) -> None:
        gaps, added = Gaps(self.trial, self.sample.training, self.limits), dict[Key, float]()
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
        free, near = _fitted(leads), near or self.only(leads, self.trial)
        trial = (polish if self.sampled else fit)(near, tally, self.prior, free)
        return trial.with_numbers({key: round(trial.numbers[key], 2) + 0.0 for key in free})

    def only(self, leads: list[Lead], fitted: Trial) -> Trial:
        """The knowledge with just these changes, at the numbers that they have in a fit."""
        numbers: dict[Key, float | None] = {key: fitted.numbers[key] for key in _fitted(leads)}
        numbers |= {lead.change.key: None for lead in leads if lead.action == "drop"}
        return self.moved([lead.change for lead in leads], numbers, self.answers)

    def sifted(self, leads: list[Lead]) -> tuple[list[Lead], Trial]:
        """Those that do no harm, and their trial without the held-out people.

        The rest are fitted and judged again, unless the answers are so many that they had to be sampled.
        """
        while any(harmful := self._harmful(leads, trained := self.tried(leads, self.answers.training))):
            leads = [lead for lead, bad in zip(leads, harmful, strict=True) if not bad]
            if self.sampled:
                return leads, self.only(leads, trained)
        return leads, trained

    def _harmful(self, leads: list[Lead], trained: Trial) -> list[bool]:
        held_out, everybody = self.answers.held_out, self.answers.everybody
        before, after = self.start.beliefs, trained.beliefs
        spread = 4 * held_out.answers * (after - before) ** 2 * noise(trained, self.answers.training)
        rise, fall = (
            held_out.losses(after) - held_out.losses(before),
            everybody.losses(before) - everybody.losses(after),
        )
        facts = (
            {"harm": rose / math.sqrt(variance + 1e-12), "helps": fell > 0}
            for rose, variance, fell in self.where_judged(leads, rise, spread, fall)
        )
        return [bool(action) for action in self.rules.actions("result", facts)]

    def where_judged(self, leads: list[Lead], *figures: Floats) -> list[list[float]]:
        """For each change, the sums of figures over the cells on which it is judged.

        On an exclusive facet it can displace the other values, so those are the whole facet's.
        """
        knowledge, answers, table = self.start.knowledge, self.answers, np.column_stack(figures)
        facets = {name: at for at, name in enumerate(knowledge.facets)}
        facet = np.array([facets[name] for name, _ in knowledge.values], int)[answers.values]
        firsts = np.diff(answers.cohorts * len(facets) + facet, prepend=-1) != 0
        by_facet, run = np.add.reduceat(table, np.flatnonzero(firsts)), np.cumsum(firsts) - 1

        def sums(key: Key, cells: Indices) -> Floats:
            whole = isinstance(key, RatingKey) and knowledge.facets[key.facet].exclusive
            return summed(by_facet, run[cells]) if whole else summed(table, cells)

        return [sums(lead.change.key, lead.cells).tolist() for lead in leads]
