"""What an experiment found: a figure for each method, condition, measure and run."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from math import isnan
from statistics import fmean, stdev
from typing import Any, Literal, NamedTuple

from .comparisons import Conclusion

FORMAT = 1  # of `to_dict`


class Measure(NamedTuple):
    key: str
    label: str
    better: Literal["higher", "lower"] | None = "higher"
    digits: int = 3


class Statistic(NamedTuple):
    """One measure over the runs."""

    mean: float
    spread: float | None  # the standard deviation, where there were several runs
    runs: list[float]

    def written(self, digits: int) -> str:
        return f"{self.mean:.{digits}f}" + ("" if self.spread is None else f" ±{self.spread:.{digits}f}")


@dataclass
class Report:
    protocol: str
    title: str
    settings: dict[str, Any]
    known_measures: Sequence[Measure]
    axis: str | None = None  # what the conditions count, such as "members"
    notes: list[str] = field(default_factory=list)
    conclusions: list[Conclusion] = field(default_factory=list)  # the most telling first
    _runs: dict[tuple[int | None, str], dict[str, list[float]]] = field(default_factory=dict)

    @property
    def summary(self) -> str:
        """Whether the best does better than having no knowledge, by how much, and how sure that is."""
        return "\n".join(each.sentence for each in self.conclusions[:2])

    def add(self, method: str, values: Mapping[str, float], condition: int | None = None) -> None:
        """Record one run. A measure that is NaN could not be taken."""
        runs = self._runs.setdefault((condition, method), {})
        for key, value in values.items():
            if not isnan(value):
                runs.setdefault(key, []).append(value)

    def of(self, methods: Sequence[str]) -> "Report":
        """The same, for some of the methods."""
        return replace(self, _runs={key: runs for key, runs in self._runs.items() if key[1] in methods})

    def figure(self, method: str, key: str, condition: int | None = None) -> Statistic | None:
        runs = self._runs.get((condition, method), {}).get(key)
        return Statistic(fmean(runs), stdev(runs) if len(runs) > 1 else None, runs) if runs else None

    @property
    def methods(self) -> list[str]:
        return list(dict.fromkeys(method for _, method in self._runs))

    @property
    def measures(self) -> list[Measure]:
        """Those that were taken at all."""
        return [each for each in self.known_measures if self.conditions(each.key)]

    def conditions(self, key: str | None = None) -> list[int | None]:
        """All of them, or those under which a measure was taken."""
        found = {condition for (condition, _), runs in self._runs.items() if key is None or key in runs}
        return sorted(found, key=lambda condition: condition or 0)

    def table(self) -> tuple[list[str], list[list[str]]]:
        """Headers, and a row for each condition and method."""
        measures, rows = self.measures, []
        for condition, method in self._pairs():
            figures = [(self.figure(method, each.key, condition), each.digits) for each in measures]
            cells = [figure.written(digits) if figure else "–" for figure, digits in figures]
            rows.append([*([str(condition)] if self.axis else []), method, *cells])
        return [*([self.axis] if self.axis else []), "method", *(each.label for each in measures)], rows

    def to_dict(self) -> dict[str, Any]:
        results = []
        for condition, method in self._pairs():
            figures = {each.key: self.figure(method, each.key, condition) for each in self.measures}
            where = {"method": method} | ({self.axis: condition} if self.axis else {})
            results.append(where | {key: figure and figure._asdict() for key, figure in figures.items()})
        about = {"format": FORMAT, "protocol": self.protocol, "title": self.title, "settings": self.settings}
        told = {"summary": self.summary, "comparisons": [each.to_dict() for each in self.conclusions]}
        return about | told | {"notes": self.notes, "results": results}

    def _pairs(self) -> list[tuple[int | None, str]]:
        return sorted(self._runs, key=lambda pair: pair[0] or 0)
