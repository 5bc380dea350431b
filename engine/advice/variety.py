"""The rules of `variety`: a list holds at most so many items that share a value."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from ..numeric.arrays import Ints, Mask
from ..numeric.csr import CSR
from ..ragged import starts_of
from .catalogue import Catalogue


class Quotas:
    """A quota for each value of each rule's column. An item counts against those of all its values.

    Items are rows of the catalogue. One whose cell is blank is under no quota.
    """

    def __init__(self, catalogue: Catalogue) -> None:
        self.labels: list[str] = []
        self.limits: list[int] = []
        by_row: list[tuple[Ints, Ints]] = []
        for column, at_most, path in catalogue.knowledge.offers.variety:
            with catalogue.needed_at(path, f"asks for variety by {column}"):
                cells = catalogue.column(column, "text")
            # Outside a facet a comma parts nothing, as in "Smith, Ann".
            is_facet = catalogue.knowledge.facet_names.find(column) in catalogue.facets
            sets = cells.members if is_facet else [{*map(str.strip, each.split("|"))} for each in cells.texts]
            sets = [set(own if members else ()) for own, members in zip(sets, cells.members, strict=True)]
            codes = {value: at for at, value in enumerate(sorted(set[str]().union(*sets)), len(self.limits))}
            self.labels += [f"{column}: {value}" for value in codes]
            self.limits += [at_most] * len(codes)
            quotas = np.array([codes[value] for own in sets for value in own], int)
            own = CSR.of(starts_of(np.array(list(map(len, sets)), int)), quotas, None).take(cells.which)
            by_row.append((own.row_indices(), own.columns))
        rows, quotas = map(np.concatenate, zip(*by_row, strict=True))
        order = np.argsort(rows, kind="stable")
        self._rows, self._quotas = rows[order], quotas[order]
        self._starts: list[int] = np.searchsorted(self._rows, np.arange(len(catalogue) + 1)).tolist()
        self._listed: list[int] = self._quotas.tolist()

    def of(self, row: int) -> list[int]:
        return self._listed[self._starts[row] : self._starts[row + 1]]

    def admitted(self, rows: list[int]) -> Iterator[int]:
        """The places of a ranking's items that find room, if each takes it in turn."""
        used, limits = Counter[int](), self.limits
        for place, own in enumerate(map(self.of, rows)):
            if all(used[quota] < limits[quota] for quota in own):
                for quota in own:
                    used[quota] += 1
                yield place

    def full(self, listed: list[int]) -> list[int]:
        used = Counter(quota for row in listed for quota in self.of(row))
        return [quota for quota, count in used.items() if count >= self.limits[quota]]

    def room_after(self, listed: list[int]) -> Mask:
        """By row: the listed items, and those that could still follow them."""
        room, is_full = np.ones(len(self._starts) - 1, bool), np.zeros(len(self.limits), bool)
        is_full[self.full(listed)] = True
        room[self._rows[is_full[self._quotas]]] = False
        room[listed] = True
        return room
