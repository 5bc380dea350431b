"""A set of items for each of many people."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..ragged import owners


class Sets(NamedTuple):
    """Row r holds the item codes `items[starts[r]:starts[r + 1]]`, as in a CSR matrix."""

    starts: NDArray[Any]
    items: NDArray[Any]

    @property
    def sizes(self) -> NDArray[Any]:
        return np.diff(self.starts)

    def owners(self) -> NDArray[Any]:
        """The row of each entry."""
        return owners(self.starts)

    def find(self, rows: NDArray[Any], codes: NDArray[Any]) -> NDArray[Any]:
        """Where each pair of a row and a code stands in `items`, or -1. Codes must ascend within rows."""
        keys = np.append(_keys(self.owners(), self.items), np.iinfo(np.int64).max)
        wanted = _keys(rows, codes)
        places = np.searchsorted(keys, wanted)
        return np.where(keys[places] == wanted, places, -1)


def _keys(rows: NDArray[Any], codes: NDArray[Any]) -> NDArray[Any]:
    return (rows.astype(np.int64) << 32) + codes  # type: ignore[no-any-return]
