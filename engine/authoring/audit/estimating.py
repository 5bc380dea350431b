"""An estimate of each rating, in two fits of the model of `authoring/estimates.py`.

A rating with the wrong sign outranks sound ones, which then look wrong too. So the second fit has the
conflicts that follow from the numbers of the first, as in tuning.
"""

import numpy as np

from ...api.knowledge_base import KnowledgeBase
from ...numeric.arrays import Floats
from ..estimates import Heard, RatingEstimate, observe
from ..feedback import Feedback
from ..observations import Observations, summed
from ..tune.evidence import rating_facts
from ..tune.fitting import KnowledgeFit, Priors
from ..tune.numbers import Key
from ..tune.rules import contested
from ..tune.settings import SETTINGS as TUNING
from .settings import SETTINGS


def estimate_ratings(kb: KnowledgeBase, feedback: Feedback) -> list[RatingEstimate]:
    """For each rating that counts for somebody who gave feedback on its value."""
    observations = observe(kb, feedback)
    start, cohorts = KnowledgeFit(kb.knowledge, observations.cells), len(observations.cells.people)
    priors, free, size = Priors(start.numbers), set(start.ratings), TUNING.min_sample
    if size < cohorts:
        entries = start.on(observations.cells.head(size)).model.credit.nnz
        size = max(size * SETTINGS.max_entries // max(entries, 1), size)
    sampled, sample = size < cohorts, observations.only(np.ones(len(feedback.people), bool), size)
    steps = TUNING.sample_steps if sampled else TUNING.max_steps

    fit = start.on(sample.cells).step(sample, priors, free, steps, settling=False)
    found = _estimates(fit, sample, priors, fit.model.inferred)
    if sampled:
        fit = fit.exactly().on(start.cells)
    elif fit.model is (fit := fit.exactly()).model:
        return list(found.values())
    fit = fit.step(observations, priors, free, steps, settling=not sampled)
    # With its other sign a rating may count for nobody. It stays refuted if its people say the opposite.
    found = {key: each for key, each in found.items() if each.balance * each.rating < 0}
    return list((found | _estimates(fit, observations, priors, start.beliefs)).values())


def _estimates(
    fit: KnowledgeFit, rows: Observations, priors: Priors, beliefs: Floats
) -> dict[Key, RatingEstimate]:
    facts = rating_facts(fit, rows, priors, priors.stated)
    sums = summed(np.vstack([rows.counts, rows.counts[0] * beliefs], dtype=np.float32), fit.model.credit, 0)
    return {
        key: RatingEstimate(
            **vars(Heard.of(own[:5])),
            **key._asdict(),
            rating=priors.stated[key],
            estimate=fit.numbers[key],
            belief=float(own[5] / own[0]),
            contested=contested(facts[key], TUNING.min_answers),
        )
        for key, own in zip(fit.ratings, sums.T, strict=True)
        if key in facts
    }
