"""The catalogue, ranked by one person's beliefs."""

import numpy as np

from ..inference.explanations import Explanation, figure, why_banned
from ..inference.facts import Counts
from ..inference.live import Run
from ..recommendation import Reason, Recommendation
from ..text import listing
from .requirements import Requirements
from .screening import Screening


class Offers:
    def __init__(self, requirements: Requirements, run: Run) -> None:
        model = run.model()
        self.run, self.catalogue = run, requirements.catalogue
        self.screening = Screening(requirements, run.case, model.forbidden, run.stated)
        self.beliefs = self.catalogue.vector(model.beliefs)
        self.scores = self.catalogue.scores(self.beliefs)
        self.seen = {self.catalogue.index.get(item) for item in run.profile.history}
        rows = [row for row in np.flatnonzero(self.screening.allowed).tolist() if row not in self.seen]
        self.ranking = sorted(rows, key=lambda row: (-self.scores[row], self.catalogue.ids[row]))

    def top(self, n: int) -> list[Recommendation]:
        return [
            Recommendation(
                self.catalogue.ids[row],
                float(self.scores[row]),
                "stereotypes",
                (*self.catalogue.reasons(row, self.beliefs), *self.screening.unchecked(row)),
            )
            for row in self.ranking[:n]
        ]

    def why(self, row: int) -> Explanation:
        item, name, score = self.catalogue.ids[row], self.catalogue.names[row], float(self.scores[row])
        title = name if name == item else f"{name} ({item})"
        obstacles = [
            *self.screening.obstacles(row),
            *(["It is in the person's history."] if row in self.seen else []),
        ]
        if obstacles:
            bans = [
                sentence for ban in self.screening.bans_on(row) for sentence in why_banned(self.run, *ban)
            ]
            return Explanation(
                "item", item, f"{title} is not offered.", (*obstacles, *bans), {"offered": False}
            )
        place = self.ranking.index(row) + 1
        reasons = self.catalogue.reasons(row, self.beliefs)
        terms = [self._term(row, reason) for reason in reasons] or ["No belief speaks for or against it."]
        summary = f"{title} is number {place} of {len(self.ranking)}, with a score of {figure(score)}."
        data = {
            "offered": True,
            "place": place,
            "score": score,
            "because": [each._asdict() for each in reasons],
        }
        return Explanation("item", item, summary, (*terms, *self.screening.assurances(row)), data)

    def _term(self, row: int, reason: Reason) -> str:
        facet, value = next(each for each in self.catalogue.values_of(row) if ": ".join(each) == reason.name)
        belief = self.beliefs[self.run.knowledge.value_index[facet, value]]
        voices = [fact["stereotype"] for fact in self.run.find(Counts, facet=facet, value=value)]
        source = (
            "the person says so"
            if (facet, value) in self.run.stated
            else f"from {listing(voices, most=5) or 'an added rule'}"
        )
        arithmetic = (
            f"belief {figure(belief)} × share {figure(reason.weight / belief)} = {figure(reason.weight)}"
        )
        return f"{reason.name} adds {arithmetic} ({source})."
