"""One run of tuning: its proposals, and the writing of those that the expert accepts."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, Unpack

import numpy as np

from ...api.knowledge_base import LoadOptions
from ...tables import TableSource
from ..feedback import read_feedback
from ..sources import KnowledgeSource, as_knowledge_base, home_of
from .answers import summed, tally, verdicts_in
from .draft import Draft, digest
from .fitting import FAINT, Slopes
from .numbers import Key, RatingKey, TriggerKey, path_of
from .proposals import Heard, Proposal, Shift, Unchanged
from .record import Batch, Origin, Record, gists, read_record, record_path
from .search import Lead, Search
from .trial import Trial

CONFIRMED = "confirmed"
_REASONS = {"keep": CONFIRMED, "wait": "too few answers"}
_NO_BETTER = "changing it does not lower the error"


def tune(
    kb: KnowledgeSource,
    feedback: TableSource,
    *,
    scale: tuple[float, float] | None = None,
    **tables: Unpack[LoadOptions],
) -> "Tuning":
    """Compares a knowledge base with feedback. Nothing changes until the result's `write` is called."""
    return Tuning(kb, feedback, scale, **tables)


class Tuning:
    """Compares a knowledge base with feedback. `tables` are the keywords of `grundy.load`."""

    def __init__(
        self,
        source: KnowledgeSource,
        feedback: TableSource,
        scale: tuple[float, float] | None = None,
        **tables: Unpack[LoadOptions],
    ) -> None:
        self.kb = kb = as_knowledge_base(source, **tables)
        self.draft = Draft(home_of(source), kb)
        self.record_path = record_path(self.draft.home)
        self.record = read_record(self.record_path)
        rows = read_feedback(kb, feedback, scale)
        self.notes, self.rows = rows.notes, len(rows)
        fingerprints = rows.fingerprints()
        self._absent, usable, self.new_rows = self.record.sift(fingerprints)
        self._fingerprints = fingerprints[usable]
        self.proposals: list[Proposal] = []
        self.withheld: list[Proposal] = []
        self.unchanged: list[Unchanged] = []
        self.error, self.answers, self.held_out = Shift(None, None), 0, 0
        #: Nothing is new, neither in the feedback nor in the YAML.
        self.settled = not usable.any() or (
            not self.new_rows and self.record.knowledge == digest(self.draft.texts)
        )
        if not self.settled:
            start = Trial(kb.knowledge, tally(kb.knowledge, rows if usable.all() else rows.where(usable)))
            self._stated = self.record.stated(start.numbers)
            self._search = Search(start, self._stated, gists(self._absent), self.draft.knowledge)
            self._propose(self._search)

    def _propose(self, search: Search) -> None:
        answers, leads = search.answers, search.leads()
        while True:
            leads, trained = search.sifted(leads)
            final = search.tried(leads, answers.everybody, near=trained)
            proposals = list(self._proposals(leads, trained, final))
            objections = self.draft.objections([each.change for each in proposals])
            if not any(objections):
                break
            refused = zip(proposals, objections, strict=True)
            self.withheld += [replace(each, withheld=objection) for each, objection in refused if objection]
            leads = [lead for lead, objection in zip(leads, objections, strict=True) if not objection]
        real = [each for each in proposals if each.change.moves or each.change.number != each.was]
        self.proposals = sorted(real, key=lambda each: each.place)
        self.error = Shift(*(answers.held_out.error(each.beliefs) for each in (search.start, trained)))
        self.answers, self.held_out = (
            int(each.answers.sum()) for each in (answers.everybody, answers.held_out)
        )
        self._note_unchanged(search)
        self._note_bounds(search)

    def _proposals(self, leads: list[Lead], trained: Trial, final: Trial) -> Iterator[Proposal]:
        search, knowledge = self._search, self.kb.knowledge
        start, everybody, held_out = search.start, search.answers.everybody, search.answers.held_out
        losses = (held_out.losses(each.beliefs) for each in (start, trained))
        judged = search.where_judged(leads, held_out.answers, *losses)
        said = np.column_stack([*everybody, *(everybody.answers * each.beliefs for each in (start, final))])
        for (action, change, cells), (held, *errors) in zip(leads, judged, strict=True):
            path = path_of(knowledge, change.key)
            answers, total, squares, *beliefs = summed(said, cells).tolist()
            yield Proposal(
                action,
                change if change.moves else change._replace(number=final.numbers.get(change.key)),
                knowledge.source.place((*path[:-1], "when") if change.moves else path),
                start.numbers.get(change.key),
                Heard(*verdicts_in(answers, total, squares)),
                search.prior(change.key).answers,
                Shift(*(each / max(answers, 1) for each in beliefs)),
                Shift(*(max(each / held, 0.0) if held else None for each in errors)),
            )

    def _note_bounds(self, search: Search) -> None:
        if search.sampled:
            self.notes.append(
                f"changes of triggers and new values were sought among {search.sample.sizes.sum():,} of the "
                f"{search.answers.sizes.sum():,} people; ratings were judged and fitted on everybody"
            )
        if search.passed_over:
            self.notes.append(
                f"of {len(search.start.entries):,} triggers, the {search.examined:,} likeliest to be wrong "
                "were examined for each kind of change; if any is changed, tune again to go on"
            )

    def _note_unchanged(self, search: Search) -> None:
        changed = {each.change.key for each in (*self.proposals, *self.withheld)}
        start, everybody = search.start, search.answers.everybody
        for (key, cells, _, _), action in search.decisions:
            if key in start.numbers and key not in changed:
                reason = search.limits.of_number(key) or _REASONS.get(action, _NO_BETTER)
                heard, belief = Heard(*everybody.verdicts(cells)), everybody.mean(start.beliefs, cells)
                self.unchanged.append(Unchanged(key, start.numbers[key], heard, belief, reason))

    def write(self, accepted: Sequence[Proposal] | None = None) -> list[Proposal]:
        """Write these proposals, or all, and note the feedback as counted. Returns what was written.

        Of a selection, any that breaks a test without the others goes to `withheld`.
        """
        if self.settled:
            return []
        written = list(self.proposals if accepted is None else accepted)
        objections = list(zip(written, self.draft.objections([each.change for each in written]), strict=True))
        self.withheld += [replace(each, withheld=objection) for each, objection in objections if objection]
        written = [each for each, objection in objections if not objection]
        texts = self.draft.edited([each.change for each in written])
        # What was passed over is offered again the next time.
        unfinished = len(written) < len(self.proposals) or (
            self._search.passed_over and any(isinstance(each.change.key, TriggerKey) for each in written)
        )
        record = self._record(written, "" if unfinished else digest(texts))
        self.draft.write(texts, self.record_path, record.bridging(self.record).text, record.text)
        self.settled = True
        return written

    def _record(self, written: list[Proposal], knowledge: str) -> Record:
        search = self._search
        numbers: dict[Key, float | None] = {
            each.change.key: each.change.number for each in written if not each.change.moves
        }
        now = {**search.start.numbers, **numbers}
        origins = [
            Origin(number=key, stated=search.prior(key).stated, written=now.get(key))
            for key in {**self._stated, **numbers}
            if key.stereotype in self.kb.knowledge.stereotypes
        ]
        # Ratings that are dropped or 0 stay faintly, so that the reason for it is remembered.
        faint = {
            key: now.get(key) or FAINT
            for key in (each.number for each in origins)
            if isinstance(key, RatingKey) and key[1:] in self.kb.knowledge.value_index
        }
        trial = search.moved([each.change for each in written], numbers | faint, search.answers)
        batch = Batch.of(self._fingerprints, Slopes(trial, search.answers.everybody, search.prior))
        return Record(knowledge=knowledge, origins=origins, batches=[*self._absent, batch])

    def to_dict(self) -> dict[str, Any]:
        return {
            "rows": self.rows,
            "new_rows": self.new_rows,
            "answers": self.answers,
            "held_out_answers": self.held_out,
            "held_out_error": self.error.to_dict(),
            "proposals": [each.to_dict() for each in self.proposals],
            "withheld": [each.to_dict() for each in self.withheld],
            "unchanged": [each.to_dict() for each in self.unchanged],
            "notes": self.notes,
        }
