"""How well an account's list serves its members, after Verstrepen and Goethals.

`members` has a row of users for each account, and `lists` a row of item codes; -1 is an empty place.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .sets import Sets


def member_recall(lists: NDArray[Any], members: NDArray[Any], own_lists: NDArray[Any]) -> NDArray[Any]:
    """rec(u) for each member: the share of the places of u's own list whose item is on the account's."""
    wanted = own_lists[members]
    found = (wanted[..., None] == lists[:, None, None, :]).any(axis=-1) & (wanted >= 0)
    return found.mean(axis=-1)  # type: ignore[no-any-return]


def identifiability(subsets: Sets, members: NDArray[Any], pooled: Sets, likes: Sets) -> NDArray[Any]:
    """ident(S) for each subset that is not empty: the largest share of it that one member likes.

    `subsets` has equally many rows for each account, `pooled` each account's likes, and `likes` each user's.
    """
    each, filled = (len(subsets.starts) - 1) // len(members), subsets.sizes > 0
    places, most = pooled.find(subsets.owners() // each, subsets.items), np.zeros(filled.sum())
    for member in members.T:
        theirs = likes.find(member[pooled.owners()], pooled.items) >= 0
        most = np.maximum(most, np.add.reduceat(theirs[places], subsets.starts[:-1][filled], dtype=np.int32))
    return most / subsets.sizes[filled]  # type: ignore[no-any-return]
