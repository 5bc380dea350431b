"""Whether one method does better than another on the same people: by how much, and how sure that is."""

from dataclasses import asdict, dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtrit

from ..text import counted

CONFIDENCE = 0.95
FEWEST_PEOPLE = 10  # with fewer, the interval rests on a normality that scores do not have


@dataclass(frozen=True)
class PairedComparison:
    """`gain` is the improvement as a share of the baseline's figure; `low` and `high` bound it at 95%.

    Where the baseline's figure is 0 there is no share of it, and the three are plain differences.
    """

    measure: str
    people: int
    score: float
    baseline: float
    gain: float
    standard_error: float
    low: float
    high: float

    @property
    def outcome(self) -> Literal["better", "worse", "unclear"]:
        if self.people < FEWEST_PEOPLE or self.low <= 0 <= self.high:
            return "unclear"
        return "better" if self.gain > 0 else "worse"

    def sentence(self, claim: str, rival: str = "having no knowledge") -> str:
        """`claim` is a subject and its verb, such as "dining recommends"."""
        how = "neither clearly better nor worse" if self.outcome == "unclear" else self.outcome
        people = counted(self.people, "person", "people")
        if self.people < FEWEST_PEOPLE:
            certainty = f"too few to tell: {people}"
        else:
            certainty = f"{CONFIDENCE:.0%} sure: {self._size(self.low)} to {self._size(self.high)}; {people}"
        digits = 4 if 0 < self.baseline < 0.1 else 3
        figures = f"{self.measure} {self.score:.{digits}f} against {self.baseline:.{digits}f}"
        if self.low == self.high == 0:
            return f"{claim} no differently from {rival}: {figures} ({people})."
        return f"{claim} {how} than {rival}: {figures}, which is {self._size(self.gain)} ({certainty})."

    def _size(self, gain: float) -> str:
        digits = 0 if abs(gain) >= 0.1 else 1 if abs(gain) >= 0.001 else 2
        size = f"{abs(gain):.{digits}%}" if self.baseline else f"{abs(gain):.3f}"
        return f"{size} {'worse' if gain < 0 else 'better'}"

    def to_dict(self) -> dict[str, object]:
        return {"outcome": self.outcome, **asdict(self)}


def compare_paired(
    measure: str,
    scores: ArrayLike,
    baseline: ArrayLike,
    *,
    counts: ArrayLike | None = None,
    lower_is_better: bool = False,
) -> PairedComparison:
    """Compares two results per person, with a Student's t interval from the delta method for a ratio.

    With `counts`, each result is a sum over so many of the person's answers, and the figures are means
    per answer. People remain the unit of chance, since one person's answers are not independent.
    """
    own, other = np.asarray(scores, float), np.asarray(baseline, float)
    people, answers = len(own), max(len(own) if counts is None else float(np.sum(counts)), 1)
    gains = other - own if lower_is_better else own - other
    unit = other if other.any() else np.ones(people)
    gain = float(gains.sum() / unit.sum()) if people else 0.0
    error = float((gains - gain * unit).std(ddof=1) * np.sqrt(people) / unit.sum()) if people > 1 else 0.0
    margin = error * float(stdtrit(max(people - 1, 1), (1 + CONFIDENCE) / 2))
    means = float(own.sum() / answers), float(other.sum() / answers)
    return PairedComparison(measure, people, *means, gain, error, gain - margin, gain + margin)
