"""One run of tuning: its verdict and proposals, and the writing of those that the expert accepts."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Unpack

from ...api.knowledge_base import LoadOptions
from ...metrics.comparison import PairedComparison
from ...tables import TableSource
from ..estimates import Heard, observe
from ..feedback import read_feedback
from ..sources import KnowledgeSource, as_knowledge_base, home_of
from .files import KnowledgeFiles, digest
from .fitting import FAINT, Priors
from .numbers import RatingKey, TriggerKey, numbers_of, path_of
from .proposals import BeforeAfter, ProposedChange, UnchangedRating
from .record import FeedbackBatch, Origin, TuningRecord, gists, read_record, record_path
from .rewriting import YamlChange
from .search import ChangeSearch
from .validation import CrossValidation
from .vetoes import WORSE_LISTS, Vetoes

_REASONS = {"keep": "confirmed", "wait": "too few answers"}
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
    """The result of `tune`. `summary` says whether the knowledge and the `proposals` help."""

    def __init__(
        self,
        source: KnowledgeSource,
        feedback: TableSource,
        scale: tuple[float, float] | None = None,
        **tables: Unpack[LoadOptions],
    ) -> None:
        self.kb = kb = as_knowledge_base(source, **tables)
        self.files = KnowledgeFiles(home_of(source), kb)
        self.record_path = record_path(self.files.home)
        self.record = read_record(self.record_path)
        rows = read_feedback(kb, feedback, scale)
        self.notes, self.rows, self.picks = rows.notes, len(rows), rows.picks
        fingerprints = rows.fingerprints()
        self._absent, usable, self.new_rows = self.record.sift(fingerprints)
        self._fingerprints = fingerprints[usable]
        self.proposals: list[ProposedChange] = []
        self.withheld: list[ProposedChange] = []
        self.unchanged: list[UnchangedRating] = []
        self.error, self.answers, self.held_out = BeforeAfter(None, None), 0, 0
        #: With the proposals, on held-out people: against no knowledge, and against the knowledge as it is.
        self.comparisons: dict[str, PairedComparison] = {}
        self.summary = "This feedback has been counted already." if len(rows) else "There is no feedback yet."
        #: There is nothing to judge, as when neither the feedback nor the YAML has anything new.
        self.settled = not usable.any() or (
            not self.new_rows and self.record.knowledge == digest(self.files.texts)
        )
        if self.settled:
            return
        observations = observe(kb, rows := rows if usable.all() else rows.where(usable))
        if not len(observations.cells):
            self.settled, self.summary = (
                True,
                "Nothing helps: this feedback is on no value that could be rated.",
            )
            return
        self._stated = self.record.stated(written := numbers_of(kb.knowledge))
        self._search = ChangeSearch(
            self.files, observations, Priors(written | self._stated, gists(self._absent))
        )
        self._vetoes = Vetoes(validation := CrossValidation(self._search, rows))
        self._vetoes.apply()
        self._describe(validation)
        self._conclude(validation)
        self.notes += self._search.notes()

    def _describe(self, validation: CrossValidation) -> None:
        knowledge, written = self.kb.knowledge, self._search.start.numbers
        counts, after = validation.observations.counts, validation.tried(validation.proposed).beliefs
        heard = validation.sums([*counts, counts[0] * validation.before, counts[0] * after])
        results = validation.results()
        kept = {subject: (change, "") for subject, change in validation.proposed.changes.items()}
        for subject, (change, reason) in (kept | self._vetoes.withheld).items():
            path, (held, error, rise, _, _) = path_of(knowledge, change.key), results[subject].tolist()
            proposal = ProposedChange(
                change,
                knowledge.source.place((*path[:-1], "when") if change.moves else path),
                written.get(change.key),
                Heard.of(heard[subject][:5]),
                int(self._search.priors.earlier_of([change.key])[0, 0]),
                BeforeAfter(*(heard[subject][5:] / max(heard[subject][0], 1)).tolist()),
                BeforeAfter(*(max(each / held, 0.0) if held else None for each in (error, error + rise))),
                reason,
            )
            if change.moves or change.number != proposal.was:
                (self.withheld if reason else self.proposals).append(proposal)
        self.proposals.sort(key=lambda each: each.place)
        changed = {each.change.key for each in (*self.proposals, *self.withheld)}
        for key, sums in validation.heard.items():
            if sums[0] and key in written and key not in changed:
                reason = self._search.limits.of_number(key) or _REASONS.get(
                    validation.decisions.get(key, "wait"), _NO_BETTER
                )
                self.unchanged.append(
                    UnchangedRating(key, written[key], Heard.of(sums[:5]), float(sums[5] / sums[0]), reason)
                )

    def _conclude(self, validation: CrossValidation) -> None:
        """The verdict is on the lists where there are any, and else on the beliefs."""
        beliefs, lists = validation.compare_beliefs(), validation.compare_lists()
        none = validation.compare_lists(with_none=True) or validation.compare_beliefs(with_none=True)
        self.comparisons = {"with_no_knowledge": none, "with_present_knowledge": lists or beliefs}
        self.answers, self.held_out = round(validation.observations.answers.sum()), validation.held_answers
        if self.held_out:
            self.error = BeforeAfter(beliefs.baseline, beliefs.score)
        verb = "recommends" if lists else "predicts picks" if self.picks else "predicts opinions"
        claim, rival = f"{self.kb.name} {verb}", "it does now"
        if self.proposals:
            sentences = [
                none.sentence(f"With these proposals, {claim}"),
                (lists or beliefs).sentence(f"It {verb}", rival),
            ]
        elif worse := self._vetoes.worse_lists:
            sentences = [
                none.sentence(claim),
                worse.sentence(f"Nothing helps: with the changes found, it {verb}", rival),
            ]
        else:
            sentences = [none.sentence(claim), "Nothing helps: no change is borne out by this feedback."]
        self.summary = "\n".join(sentences)

    def write(self, accepted: Sequence[ProposedChange] | None = None) -> list[ProposedChange]:
        """Write these proposals, or all, and note the feedback as counted. Returns what was written.

        Of a selection, any that fails a test, `check` or the lists without the others goes to `withheld`.
        """
        if self.settled:
            return []
        chosen = {each.change.subject: each for each in (self.proposals if accepted is None else accepted)}
        while 0 < len(chosen) < len(self.proposals):
            reasons = self._vetoes.objections([each.change for each in chosen.values()])
            if not reasons and not self._vetoes.lists_fall(
                self._vetoes.validation.proposed.changes.keys() - chosen, "expert"
            ):
                break
            for subject, reason in (reasons or dict.fromkeys(chosen, WORSE_LISTS)).items():
                self.withheld.append(replace(chosen.pop(subject), withheld=reason))
        for subject, reason in self.files.unwritable([each.change for each in chosen.values()]).items():
            self.withheld.append(replace(chosen.pop(subject), withheld=reason))
        changes = [each.change for each in chosen.values()]
        texts, of_triggers = (
            self.files.edited(changes),
            any(isinstance(each.key, TriggerKey) for each in changes),
        )
        # What was passed over is offered again the next time.
        unfinished = len(chosen) < len(self.proposals) or (
            of_triggers and (self._search.passed_over or self._search.sampled)
        )
        record = self._record(changes, "" if unfinished else digest(texts))
        self.files.write(texts, self.record_path, record.bridging(self.record).text, record.text)
        self.settled = True
        return list(chosen.values())

    def _record(self, changes: list[YamlChange], knowledge: str) -> TuningRecord:
        numbers = {each.key: each.number for each in changes if not each.moves}
        now, stated = (
            {**self._search.start.numbers, **numbers},
            self._vetoes.validation.proposed.priors.stated,
        )
        origins = [
            Origin(number=key, stated=stated[key], written=now.get(key))
            for key in {**self._stated, **numbers}
            if key.stereotype in self.kb.knowledge.stereotypes
        ]
        # Ratings that are dropped or 0 stay faintly, so that the reason for it is remembered.
        gone = (each.number for each in origins if isinstance(each.number, RatingKey) and not each.written)
        faint = [YamlChange(key, FAINT) for key in gone if key[1:] in self.kb.knowledge.value_index]
        batch = FeedbackBatch.of(
            self._fingerprints, self._search.applied([*changes, *faint]), self._search.observations
        )
        return TuningRecord(knowledge=knowledge, origins=origins, batches=[*self._absent, batch])

    def to_dict(self) -> dict[str, object]:
        return {
            "summary": self.summary,
            "comparisons": {name: each.to_dict() for name, each in self.comparisons.items()},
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
