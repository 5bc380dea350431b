"""Cross-validation: the whole search is repeated without each fold of people, and judged on that fold."""

from collections.abc import Collection, Iterable
from functools import cached_property, lru_cache

import numpy as np

from ...metrics.comparison import PairedComparison, compare_paired
from ...numeric.arrays import Floats, Ints
from ..feedback import Feedback
from ..lists import ListSettings, without_tastes
from ..observations import summed
from .fitting import KnowledgeFit
from .lists import ListJudge
from .numbers import TriggerKey
from .rewriting import Subject, YamlChange
from .search import ChangeSearch
from .settings import SETTINGS


class CrossValidation:
    """Folds are by a hash of the id. Where one is enough, its changes are proposed, and else everybody's."""

    def __init__(self, search: ChangeSearch, feedback: Feedback) -> None:
        self.search, self.feedback, self.observations = search, feedback, search.observations
        cells, folds = self.observations.cells, ListSettings.folds
        affordable = SETTINGS.max_fold_pairs // max(len(search.start.lineage) * len(cells.people), 1)
        count = min(folds, -(-folds * ListSettings.max_people // max(cells.sizes.sum(), 1)), affordable)
        self.held = [
            feedback.person_hashes % folds == at for at in range(1 if search.sampled else max(count, 1))
        ]
        self.everybody = np.ones(len(feedback.people), bool)
        self._owners = feedback.owners
        self._held_out = [self.observations.only(held) for held in self.held]
        self.held_answers = round(sum(each.answers.sum() for each in self._held_out))
        self.before = search.start.beliefs
        found, fit, self.decisions = search.run(self.everybody if len(self.held) > 1 else ~self.held[0])
        #: What is to be proposed. Once `withdraw` has refitted them, the numbers are everybody's.
        self.proposed, self._estimates, self.subjects = found, found, list(found.changes)
        #: By rating: the sums of the observations' counts, and of the beliefs.
        figures = [*self.observations.counts, self.observations.counts[0] * self.before]
        self.heard = dict(
            zip(fit.ratings, summed(np.array(figures, np.float32), fit.model.credit, 0).T, strict=True)
        )
        self._note_cells(fit)
        del fit
        self._found = [search.run(~held)[0] for held in self.held] if len(self.held) > 1 else [found]
        self._applied = lru_cache(2 * len(self.held) + 2)(search.applied)
        self._list_scores: dict[tuple[int, tuple[YamlChange, ...]], Floats] = {}

    def _note_cells(self, fit: KnowledgeFit) -> None:
        """A change touches the cells where its rating counts, its trigger fires, or fires otherwise."""
        places, knowledge = {key: at for at, key in enumerate(fit.ratings)}, fit.knowledge
        cells = fit.cells
        by_value = cells.table(np.arange(len(cells), dtype=np.int32), len(knowledge.values)).T.tocsr()
        self._touched: list[Ints] = []
        for key, moves in self.subjects:
            if not isinstance(key, TriggerKey):
                break  # the changes of triggers are found first
            ratings = (
                each for name in fit.lineage[key.stereotype] for each in knowledge.stereotypes[name].ratings
            )
            rated = by_value[sorted({knowledge.value_index[each[:2]] for each in ratings})]
            self._touched.append(
                rated.data[(fit.fires(key) ^ (self.search.start.fires(key) & moves))[rated.indices]]
            )
        credited = fit.model.credit[:, [places[key] for key, _ in self.subjects if key in places]].tocsc()
        self._touched += np.split(credited.indices, credited.indptr[1:])[:-1]

    def sums(self, figures: Iterable[Floats], whole_facets: bool = False) -> dict[Subject, Floats]:
        """For each change, the sums of some figures over the cells that it touches.

        On an exclusive facet a change can displace the other values, so `whole_facets` counts theirs too.
        """
        cells, knowledge = self.observations.cells, self.search.start.knowledge
        if whole_facets:
            facets = [knowledge.facets[facet] for facet, _ in knowledge.values]
            joined = [at > 0 and each.exclusive and each is facets[at - 1] for at, each in enumerate(facets)]
            groups = cells.cohorts.astype(int) * len(facets) + np.cumsum(np.logical_not(joined))[cells.values]
            runs = np.cumsum(np.diff(groups, prepend=-1) != 0) - 1
            figures = (np.bincount(runs, each)[runs] for each in figures)
        sums = np.array([[each.take(own).sum(dtype=float) for own in self._touched] for each in figures])
        return dict(zip(self.subjects, sums.T, strict=True))

    def tried(self, changes: Iterable[YamlChange]) -> KnowledgeFit:
        return self._applied(changes) if (changes := tuple(changes)) else self.search.start

    def withdraw(self, subjects: Collection[Subject], refit: bool) -> None:
        """From what is proposed and from every fold. `refit` lets the other numbers make up for them."""
        self.proposed = self.proposed.without(subjects)
        self._found = [each.without(subjects) for each in self._found]
        if refit and len(self.held) == 1:
            self._found[0], self.proposed = self.search.refitted(
                self._found[0], ~self.held[0], self.everybody
            )
        elif refit:
            pairs = zip(
                [*self._found, self.proposed], [*np.logical_not(self.held), self.everybody], strict=True
            )
            *self._found, refitted = (next(self.search.refitted(*each)) for each in pairs)
            self.proposed = refitted.close_to(self._estimates)

    def results(self) -> dict[Subject, Floats]:
        """For each change: held-out answers, their error before, its rise and that rise's variance; and the
        rise for everybody. A rise is shared among cells by the trapezoid rule, which is exact for opinions.
        """
        figures, before = np.zeros((5, len(self.before))), self.before
        variances = self.observations.variances(before, self.search.start.compiled.values)[
            self.observations.cells.values
        ]
        for at, (rows, found) in enumerate(
            zip([*self._held_out, self.observations], [*self._found, self.proposed], strict=True)
        ):
            after = self.tried(found).beliefs
            rise = (before - after) * (rows.residuals(before)[1] + rows.residuals(after)[1])
            if at == len(self._found):
                figures[4] = rise
            else:
                figures[:4] += (
                    rows.counts[0],
                    rows.errors(before)[1],
                    rise,
                    4 * rows.weights(after) * (after - before) ** 2 * variances,
                )
        return self.sums(figures, whole_facets=True)

    def compare_beliefs(self, with_none: bool = False) -> PairedComparison:
        """With the knowledge as it is, or `with_none`: the others' mean verdict, or no taste at all."""
        sums, values = np.zeros((3, len(self._owners))), self.observations.cells.values
        for rows, found in zip(self._held_out, self._found, strict=True):
            rival = self.before
            if with_none:
                answers, like, _, dislike, _ = (
                    np.bincount(values, each) for each in self.observations.counts - rows.counts
                )
                rival = ((like - dislike) / np.maximum(answers, 1))[values] * (not self.feedback.picks)
            figures = rows.errors(self.tried(found).beliefs)[0], rows.errors(rival)[0], rows.answers
            sums += [np.bincount(self._owners[rows.users], each, len(self._owners)) for each in figures]
        errors, rivals, counts = sums[:, sums.any(0)]
        measure = "deviance" if self.feedback.picks else "squared error"
        return compare_paired(measure, errors, rivals, counts=counts, lower_is_better=True)

    @cached_property
    def _judge(self) -> ListJudge | None:
        kb = self.search.files.kb
        judge = kb.has_items and ListJudge(kb, self.feedback, self.observations, np.any(self.held, axis=0))
        return judge if judge and len(judge.judged) else None

    def compare_lists(
        self, without: Collection[Subject] = (), with_none: bool = False
    ) -> PairedComparison | None:
        """The same for what people are offered, `without` some changes. None where there are no lists."""
        if (judge := self._judge) is None:
            return None
        own = [tuple(each.without(without)) for each in self._found]
        scores = [self._scores(judge, *each) for each in enumerate(own)]
        return self._compared(judge, scores, self._bare_scores if with_none else self._present_scores(judge))

    @cached_property
    def lists_are_blind(self) -> bool:
        """Whether the advisor has no ratings, and its present lists are not clearly better than chance."""
        if (judge := self._judge) is None or judge.has_ratings:
            return False
        return self._compared(judge, self._present_scores(judge), self._bare_scores).outcome != "better"

    def _present_scores(self, judge: ListJudge) -> list[Floats]:
        return [self._scores(judge, fold, ()) for fold in range(len(self._found))]

    @cached_property
    def _bare_scores(self) -> list[Floats]:
        assert self._judge
        bare = without_tastes(self.search.files.kb)
        return [self._judge.scores(bare, held) for held in self.held]

    def _compared(self, judge: ListJudge, own: list[Floats], rivals: list[Floats]) -> PairedComparison:
        users, results = np.unique(self._owners[judge.judged], return_inverse=True)[1], []
        for scores in (own, rivals):
            gains, weights = (np.bincount(users, each[judge.judged]) for each in np.sum(scores, axis=0))
            # Each user's linearised share in the ratio, so that their mean is the ratio itself.
            ratio = gains.sum() / max(weights.sum(), 1e-9)
            results.append(ratio + (gains - ratio * weights) / max(weights.mean(), 1e-9))
        return compare_paired(judge.measure, *results)

    def _scores(self, judge: ListJudge, fold: int, changes: tuple[YamlChange, ...]) -> Floats:
        if (fold, changes) not in self._list_scores:
            version = self.search.files.with_tables(self.tried(changes).knowledge)
            self._list_scores[fold, changes] = judge.scores(version, self.held[fold])
        return self._list_scores[fold, changes]
