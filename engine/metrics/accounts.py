"""How well an account's list serves its members, after Verstrepen and Goethals.

`members` has a row of users for each account, and `lists` a row of item codes; -1 is an empty place.
"""

import numpy as np

from ..numeric.arrays import Floats, Ints, Mask
from ..numeric.csr import CSR


def member_recall(lists: Ints, members: Ints, own_lists: Ints) -> Floats:
    """rec(u) for each member: the share of the places of u's own list whose item is on the account's."""
    wanted = own_lists[members]
    found = (wanted[..., None] == lists[:, None, None, :]).any(axis=-1) & (wanted >= 0)
    return found.mean(axis=-1)  # type: ignore[no-any-return]


def served(lists: Ints, members: Ints, hidden: CSR) -> Mask:
    """For each member who has a hidden like: whether one is on the account's list. `hidden` is by user."""
    found = hidden.find(members[..., None], lists[:, None, :]) >= 0
    return np.asarray(found[hidden.lengths[members] > 0].any(axis=-1))


def identifiability(subsets: CSR, members: Ints, pooled: CSR, likes: CSR) -> Floats:
    """ident(S) for each subset that is not empty: the largest share of it that one member likes.

    `subsets` has equally many rows for each account, `pooled` each account's likes, and `likes` each user's.
    """
    each, filled = subsets.height // len(members), subsets.lengths > 0
    places, most = pooled.find(subsets.row_indices() // each, subsets.columns), np.zeros(filled.sum())
    for member in members.T:
        theirs = likes.find(member[pooled.row_indices()], pooled.columns) >= 0
        most = np.maximum(most, np.add.reduceat(theirs[places], subsets.starts[:-1][filled], dtype=np.int32))
    return most / subsets.lengths[filled]
