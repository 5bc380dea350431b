"""One audit: a population is inferred and advised, compared with feedback, and divided by attributes."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Unpack

import numpy as np
from numpy.typing import NDArray

from ...api.knowledge_base import KnowledgeBase, LoadOptions
from ...errors import InputError
from ...frames.scalars import Names
from ...frames.vocabulary import Attribute
from ...inference.people import People
from ...metrics.comparison import PairedComparison, compare_paired
from ...tables import TableSource
from ..cohorts import find_cohorts, sample_rows
from ..feedback import Feedback, read_feedback
from ..lists import ListSettings, held_out_ndcg, top_items, without_tastes
from ..sources import KnowledgeSource, as_knowledge_base
from .accuracy import BeliefErrors, refuted_ratings
from .coverage import Coverage
from .groups import Grouping, column_of
from .report import AuditReport, GroupResult, ListQuality, Sensitivity
from .sensitivity import sensitivity_to, with_value

Flags = NDArray[np.bool_]


def audit(
    kb: KnowledgeSource,
    feedback: "TableSource | None" = None,
    *,
    by: Sequence[str] = (),
    thin: int = 30,
    top: int = ListSettings.top,
    scale: tuple[float, float] | None = None,
    **tables: Unpack[LoadOptions],
) -> AuditReport:
    """Whether a knowledge base helps, and whom it misses, misjudges or treats differently.

    The population is the users table, and the feedback is by default the ratings table. `by` names attributes
    to treat like the sensitive ones. Fewer people than `thin` are flagged. Lists have `top` items.
    """
    kb = as_knowledge_base(kb, **tables)
    attributes = _audited(kb, [by] if isinstance(by, str) else by)
    source = kb.data.source("ratings") if feedback is None else feedback
    rows = None if source is None else read_feedback(kb, source, scale)
    people = kb.users.everyone
    if people is None and rows is not None:  # each user as on their first occasion
        people = rows.people.take(np.sort(np.unique(rows.owners, return_index=True)[1]))
    if not people:
        raise InputError("there is nobody to audit; name a table of people with --users")
    return _Audit(kb, people, rows, attributes, thin, ListSettings(top)).report()


def _audited(kb: KnowledgeBase, by: Sequence[str]) -> list[Attribute]:
    attributes = kb.knowledge.attributes
    try:
        chosen = set(map(Names(attributes, "an attribute").read, by))
    except ValueError as error:
        raise InputError(str(error), "by") from None
    return [each for name, each in attributes.items() if each.sensitive or name in chosen]


class _Audit:
    """Results per person, for two sets of people: the population, and the `speakers` of the feedback."""

    def __init__(
        self,
        kb: KnowledgeBase,
        people: People,
        feedback: Feedback | None,
        attributes: list[Attribute],
        thin: int,
        settings: ListSettings,
    ) -> None:
        self.kb, self.people, self.thin, self.top = kb, people, thin, settings.top
        self.notes, self.speakers = (
            ([], people) if feedback is None else (list(feedback.notes), feedback.people)
        )
        self.owners = np.arange(len(people)) if feedback is None else feedback.owners
        self.picks = feedback is not None and feedback.picks
        self.groupings = [Grouping(each, people) for each in attributes]
        self.cohorts = find_cohorts(kb.knowledge, people, [each.name for each in attributes])
        self.coverage = Coverage(kb.compiled, self.cohorts, thin)
        verdicts = feedback.verdicts_on(kb.knowledge) if feedback else None
        self.errors, self.refuted = None, []
        if feedback and verdicts and len(verdicts.users):
            self.errors = BeliefErrors(kb.compiled, self.speakers, verdicts)
            self.refuted = refuted_ratings(kb, feedback)
        self.judged, self.ndcg = np.zeros(0, np.int64), np.zeros((2, 0))
        if feedback and kb.has_items:
            self.judged, self.ndcg = held_out_ndcg([kb, without_tastes(kb)], feedback, settings)
        self.listed = sample_rows(len(people), settings.max_people * kb.has_items)  # last: this advisor stays
        self.lists = top_items(kb, people.take(self.listed), self.top) if kb.has_items else []

    def report(self) -> AuditReport:
        assert self.people.ids is not None
        covered, specific = self.coverage.covered, self.coverage.specific
        everybody, speakers = np.ones(len(self.people), bool), np.ones(len(self.speakers), bool)
        unknown = (
            each.attribute for each in self.groupings if not column_of(self.people, each.attribute).count()
        )
        opinions = not (self.picks and len(self.judged))  # picks are better judged by the lists alone
        return AuditReport(
            name=self.kb.name,
            people=len(self.people),
            unfit=self.people.ids.filter(~covered).to_list(),
            only_generic=self.people.ids.filter(covered & ~specific).to_list(),
            support=self.coverage.support(),
            accuracy=self.errors.accuracy(speakers) if self.errors else None,
            lists=self.list_quality(everybody, speakers),
            listed=len(self.listed),
            belief_comparison=self.errors.comparison(self.owners) if self.errors and opinions else None,
            list_comparison=self.list_comparison() if len(self.judged) else None,
            refuted=self.refuted,
            groups=[group for each in self.groupings for group in self.groups(each)],
            sensitivity=list(map(self.sensitivity, self.groupings)),
            notes=[*self.notes, *(f"nobody's {each.name} is known" for each in unknown)],
        )

    def list_comparison(self) -> PairedComparison:
        users = np.unique(self.owners[self.judged], return_inverse=True)[1]
        means = (np.bincount(users, each) / np.bincount(users) for each in self.ndcg)
        return compare_paired(f"nDCG@{self.top}", *means)

    def list_quality(self, members: Flags, speakers: Flags) -> ListQuality | None:
        if not (lengths := np.array(list(map(len, self.lists)))[members[self.listed]]).size:
            return None
        whole = min(self.top, len(self.kb.catalogue)) if self.kb.catalogue else self.top
        scores = self.ndcg[:, speakers[self.judged]]
        ndcg, baseline = scores.mean(axis=1).tolist() if scores.size else (None, None)
        return ListQuality(float(np.mean(lengths >= whole)), ndcg, baseline)

    def groups(self, grouping: Grouping) -> Iterator[GroupResult]:
        speakers = dict(grouping.groups(self.speakers))
        for label, members in grouping.groups(self.people):
            if count := int(members.sum()):
                yield GroupResult(
                    grouping.attribute.name,
                    label,
                    count,
                    float(self.coverage.covered[members].mean()),
                    float(self.coverage.specific[members].mean()),
                    count < self.thin,
                    self.errors.accuracy(speakers[label]) if self.errors else None,
                    self.list_quality(members, speakers[label]),
                )

    def sensitivity(self, grouping: Grouping) -> Sensitivity:
        found, reference = sensitivity_to(self.kb.compiled, grouping.attribute, self.cohorts)
        proxies = (
            each for each in self.coverage.proxies(grouping) if each.stereotype not in found.stereotypes
        )
        found = replace(
            found, proxies=tuple(sorted(proxies, key=lambda each: each.share_of_others - each.share))
        )
        if not self.lists:
            return found
        supposed = top_items(
            self.kb, with_value(self.people.take(self.listed), grouping.attribute, reference), self.top
        )
        return replace(
            found, lists=sum(set(was) != set(now) for was, now in zip(self.lists, supposed, strict=True))
        )
