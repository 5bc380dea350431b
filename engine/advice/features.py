"""People as 0/1 features: their stereotypes, and the values of their attributes."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Mapping
from itertools import pairwise, repeat
from typing import NamedTuple, Self

import numpy as np
import polars as pl

from ..frames.knowledge import Knowledge
from ..frames.operators import Value
from ..frames.scalars import show_number
from ..inference.people import People, categories_of, coded_entries
from ..inference.population import PopulationRun
from ..numeric.arrays import Floats, Ints, Mask
from .settings import SETTINGS

NOT_GIVEN = "not given"  # a value like any other: those who leave a question open may differ from the rest
_BOOLEANS = {True: "yes", False: "no"}


class PeerGroup(NamedTuple):
    """One feature: those who have a stereotype, or those whose attribute has a value or lies in a band."""

    attribute: str  # "" for a stereotype
    value: str


class FeatureEncoder:
    """Sensitive attributes are no features: they count only through the triggers that the expert wrote."""

    def __init__(
        self,
        knowledge: Knowledge,
        groups: list[PeerGroup],
        cuts: Mapping[str, list[float]],
        sizes: Mapping[str, int],
    ) -> None:
        self.knowledge, self.groups = knowledge, groups
        #: For each attribute that is a number, where its bands begin.
        self.cuts = cuts
        #: For each stereotype of the knowledge, how many of its members have ratings.
        self.sizes = sizes
        self._bands = {name: _band_names(each) for name, each in cuts.items()}
        self._codes = {group: code for code, group in enumerate(groups)}
        self._attributes = sorted({group.attribute for group in groups} - {""})
        self._stereotypes = {value: code for (name, value), code in self._codes.items() if not name}
        self._lookups = [(name, cuts.get(name), self._codes_of(name)) for name in self._attributes]

    @classmethod
    def fit(cls, knowledge: Knowledge, people: People, run: PopulationRun, owners: Ints) -> Self:
        """The commonest groups that are neither tiny nor everybody.

        `people` have a row for each occasion, `run` holds their stereotypes, and `owners` are their users.
        """
        firsts = np.flatnonzero(np.diff(owners, prepend=-1))
        sizes = counts = {name: run.size(name) for name in knowledge.stereotypes}
        if len(firsts) < len(owners):
            sizes = {name: int(np.logical_or.reduceat(run.members(name), firsts).sum()) for name in counts}
        found = {PeerGroup("", name): size for name, size in sizes.items() if counts[name] < len(people)}
        cuts, values = {}, {}
        for name, attribute in knowledge.attributes.items():
            if attribute.sensitive or attribute.sort == "date" or name not in people.columns:
                continue
            column = _filled(people.columns[name], attribute.default)
            if attribute.numeric:
                cuts[name] = _cuts(column.drop_nulls().to_numpy())
            rows, codes, names = _entries(column, cuts.get(name))
            occasions = users = np.bincount(codes, minlength=len(names))
            if len(firsts) < len(owners):
                users = np.bincount(
                    np.unique(owners[rows].astype(np.int64) * len(names) + codes) % len(names),
                    minlength=len(names),
                )
            for code in np.flatnonzero((users >= SETTINGS.min_peers) & (occasions < len(people))).tolist():
                values[PeerGroup(name, names[code])] = int(users[code])
        return cls(knowledge, _commonest(found) + _commonest(values), cuts, sizes)

    def __len__(self) -> int:
        return len(self.groups)

    def _codes_of(self, attribute: str) -> dict[object, int]:
        """By a checked answer, None for none, or the number of its band."""
        by_word = {value: code for (name, value), code in self._codes.items() if name == attribute}
        words: dict[object, str] = {word: word for word in by_word} | {None: NOT_GIVEN}
        words |= enumerate(self._bands[attribute]) if attribute in self._bands else _BOOLEANS.items()
        return {key: by_word[word] for key, word in words.items() if word in by_word}

    def encode_one(self, attributes: Mapping[str, Value], stereotypes: Iterable[str]) -> Floats:
        """[1, feature]"""
        found = list(map(self._stereotypes.get, stereotypes, repeat(-1)))
        for name, cuts, codes in self._lookups:
            if isinstance(value := attributes.get(name), frozenset):
                found += map(codes.get, value, repeat(-1))
            elif cuts is None or value is None:
                found.append(codes.get(value, -1))
            else:
                found.append(codes.get(bisect_right(cuts, float(value)), -1))
        features = np.zeros(len(self.groups) + 1, np.float32)  # the last takes all other values
        features[found] = 1
        return features[None, :-1]

    def with_stereotypes(self, attributes: Mask, members: Callable[[str], Mask]) -> Mask:
        """[person, feature], given the result of `of_attributes`, and for whom a stereotype is active."""
        features = attributes.copy()
        if self._stereotypes:
            features[:, : len(self._stereotypes)] = np.array(list(map(members, self._stereotypes))).T
        return features

    def of_attributes(self, people: People) -> Mask:
        """[person, feature], with no stereotype active. A call costs much the same for few people or many."""
        features = np.zeros((len(people), len(self) + 1), bool)  # the last takes all other values
        for name in self._attributes:
            column = people.columns.get(name, pl.repeat(None, len(people), dtype=pl.Float64, eager=True))
            column = _filled(column, self.knowledge.attributes[name].default)
            rows, codes, names = _entries(column, self.cuts.get(name))
            known = np.array([self._codes.get(PeerGroup(name, each), -1) for each in names], np.int64)
            features[rows, known[codes]] = True
        return features[:, :-1]


def _commonest(sizes: Mapping[PeerGroup, int]) -> list[PeerGroup]:
    large = [group for group in sorted(sizes) if sizes[group] >= SETTINGS.min_peers]
    return sorted(large, key=sizes.__getitem__, reverse=True)[: SETTINGS.max_features]


def _filled(column: pl.Series, default: Value | None) -> pl.Series:
    return column if default is None else column.fill_null(default)


def _word(value: object) -> str:
    return _BOOLEANS[value] if isinstance(value, bool) else str(value)


def _cuts(numbers: Floats) -> list[float]:
    """Bands with about as many people each. A few distinct numbers get a band each."""
    distinct = np.unique(numbers)
    if len(distinct) > SETTINGS.bands + 2:
        inner = np.quantile(numbers, np.arange(1, SETTINGS.bands) / SETTINGS.bands, method="higher")
        distinct = np.union1d(distinct[:1], inner)
    return list(map(float, distinct[1:]))


def _band_names(cuts: list[float]) -> list[str]:
    shown = list(map(show_number, cuts))
    middle = (f"{low} to under {high}" for low, high in pairwise(shown))
    return [f"under {shown[0]}", *middle, f"{shown[-1]} or more"] if cuts else ["any"]


def _entries(column: pl.Series, cuts: list[float] | None) -> tuple[Ints, Ints, list[str]]:
    """For each value in a column of People its row and a code, and the name of each code."""
    known, missing = column.drop_nulls(), column.is_null().to_numpy()
    if cuts is None:
        (rows, codes), names = coded_entries(known), list(map(_word, categories_of(column)))
        rows, codes = rows[codes >= 0], codes[codes >= 0]
    else:
        rows, codes = np.arange(len(known)), np.searchsorted(cuts, known.to_numpy(), "right")
        names = _band_names(cuts)
    rows = np.append(np.flatnonzero(~missing)[rows], np.flatnonzero(missing))
    return rows, np.append(codes, np.full(missing.sum(), len(names))), [*names, NOT_GIVEN]
