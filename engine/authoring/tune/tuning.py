"""One run of tuning: its proposals, and the writing of those that the expert accepts."""

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ...api.knowledge_base import load
from ...frames.source import locate
from ...tables import TableSource
from .answers import tally
from .draft import Draft, digest
from .feedback import read_feedback
from .fitting import FAINT, Slopes
from .numbers import Key, RatingKey, path_of
from .proposals import Heard, Proposal, Shift, Unchanged
from .record import Batch, Origin, Record, gists, read_record, record_path
from .search import Lead, Search
from .trial import Trial

CONFIRMED = "confirmed"
_REASONS = {"keep": CONFIRMED, "wait": "too few answers"}
_NO_BETTER = "changing it does not lower the error"


class Tuning:
    """Compares a knowledge base with feedback. `tables` are the keywords of `grundy.load`."""

    def __init__(
        self,
        source: str | os.PathLike[str],
        feedback: TableSource,
        scale: tuple[float, float] | None = None,
        **tables: Any,
    ) -> None:
        self.kb = kb = load(source, **tables)
        self.draft = Draft(locate(source), kb)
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
            trained = search.tried(leads, answers.training)
            if any(harmful := search.harmful(leads, trained)):
                leads = [lead for lead, bad in zip(leads, harmful, strict=True) if not bad]
                continue
            final = search.tried(leads, answers.everybody, near=trained)
            proposals = [self._proposal(lead, trained, final) for lead in leads]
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

    def _proposal(self, lead: Lead, trained: Trial, final: Trial) -> Proposal:
        search, (action, change, cells) = self._search, lead
        start, knowledge, answers = search.start, self.kb.knowledge, search.answers
        path = path_of(knowledge, change.key)
        return Proposal(
            action,
            change if change.moves else change._replace(number=final.numbers.get(change.key)),
            knowledge.source.place((*path[:-1], "when") if change.moves else path),
            start.numbers.get(change.key),
            Heard(*answers.everybody.verdicts(cells)),
            search.prior(change.key).answers,
            Shift(*(answers.everybody.mean(each.beliefs, cells) for each in (start, final))),
            Shift(*(answers.held_out.error(each.beliefs, search.touched(lead)) for each in (start, trained))),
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
        record = self._record(written, digest(texts) if len(written) == len(self.proposals) else "")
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
        trial = search.moved([each.change for each in written], numbers | faint)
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
