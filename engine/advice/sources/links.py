"""Item-to-item links for the source `cf`. They reach the long tail, which latent factors miss."""

from itertools import pairwise

import numpy as np

from ...numeric.arrays import Floats, Ints
from ...numeric.csr import CSR
from ...ragged import starts_of

NEIGHBOURS = 100  # kept for each item
MAX_PER_USER = 200  # ratings, drawn at random; the work grows with the square, and each tells ever less
BLOCK_PAIRS = 2**22  # computed at a time
COSINE_DAMPING, CONDITIONAL_DAMPING = 3, 10  # in users, against chance among rare items


class ItemLinks:
    """score(i) = the mean over a history's items j of x(j) × (w₁ C(j, i) / √(nⱼ nᵢ) + w₂ C(j, i) / nⱼ).

    These are the cosine and the conditional probability. C is the `cooccurrence`, n an item's damped number
    of users, and x(j) the history's signal: 1 for a like, or the residual of a rating.
    """

    def __init__(self, sums: CSR, counts: Ints) -> None:
        self.sums, rows = sums, sums.row_indices()
        slots, size = np.arange(len(rows)) - sums.starts[rows], int(sums.lengths.max(initial=0))
        # Rows are padded to one length with links of strength 0, so that a history's are one gather.
        self.neighbours = np.zeros((sums.height, size), np.int32)
        self.strengths = np.zeros((sums.height, 2, size), np.float32)
        self.neighbours[rows, slots], roots = sums.columns, np.sqrt(counts + COSINE_DAMPING)
        self.strengths[rows, 0, slots] = sums.values / (roots[rows] * roots[sums.columns])
        self.strengths[rows, 1, slots] = sums.values / (counts[rows] + CONDITIONAL_DAMPING)

    def _links(self, items: Ints, signals: Floats, weights: Floats) -> tuple[Ints, Floats]:
        """[entry of a history, link]: where it leads and what it adds, given the two weights."""
        return self.neighbours.take(items, 0), (weights @ self.strengths.take(items, 0)) * signals[:, None]

    def add_to(self, scores: Floats, signals: CSR, weights: Floats) -> None:
        """`scores` is [person, item] for the first items."""
        width = scores.shape[1]
        lengths = len(signals.values) if len(scores) == 1 else signals.per_entry(signals.lengths)
        targets, parts = self._links(signals.columns, signals.values / lengths, weights)
        if width < len(self.neighbours):
            parts, targets = parts * (targets < width), np.minimum(targets, width - 1)
        if len(scores) > 1:
            targets = targets + width * signals.row_indices()[:, None].astype(np.int64)
        np.add.at(scores.reshape(-1), targets.ravel(), parts.ravel())

    def parts(self, known: Ints, signals: Floats, weights: Floats, items: Ints) -> Floats:
        """[item, entry]: what each entry of one history adds to each of some items."""
        targets, parts = self._links(known, signals / max(len(known), 1), weights)
        places = np.zeros(len(self.neighbours), np.int32)  # place 0 takes all other items
        places[items] = np.arange(1, len(items) + 1)
        cells = places.take(targets) * len(known) + np.arange(len(known))[:, None]
        found = np.bincount(cells.ravel(), parts.ravel(), (len(items) + 1) * len(known)).astype(np.float32)
        return found.reshape(len(items) + 1, len(known))[1:]


def cooccurrence(signals: CSR, width: int) -> CSR:
    """[item, item]: Σ over users of x(j) x(i) / √(their number of ratings), for the strongest pairs.

    An item keeps the neighbours i with the highest sum / (its users + 3)^¼: a middle way between the
    cosine and the conditional probability, which are both taken from this matrix.
    """
    lengths = signals.per_entry(signals.lengths)
    kept = np.random.default_rng(0).random(len(lengths), np.float32) * lengths < MAX_PER_USER
    # What is left of a long history stands for all of it.
    stretch = np.maximum(lengths / MAX_PER_USER, 1)
    sample = signals.with_values(signals.values * lengths**-0.25 * stretch).where(kept)
    by_user = sample.operand(width)
    by_item = by_user.T if isinstance(by_user, np.ndarray) else by_user.T.tocsr()
    penalty = ((np.bincount(signals.columns, minlength=width) + 3) ** -0.25).astype(np.float32)
    work = np.minimum(np.bincount(sample.columns, sample.per_entry(sample.lengths), width), width)
    work = np.maximum(work, width * isinstance(by_user, np.ndarray)).cumsum() // BLOCK_PAIRS
    edges = [0, *(np.flatnonzero(np.diff(work)) + 1).tolist(), width]
    blocks = []
    for start, stop in pairwise(edges):
        sums = by_item[start:stop] @ by_user
        if isinstance(sums, np.ndarray):
            rows, columns = sums.nonzero()
            block = CSR.of(starts_of(np.bincount(rows, minlength=len(sums))), columns, sums[rows, columns])
        else:
            block = CSR.of(sums.indptr, sums.indices, sums.data)
        block = block.where(block.columns != block.row_indices() + start)
        blocks.append(_strongest(block, np.abs(block.values) * penalty[block.columns]).sorted())
    return CSR.stack(blocks)


def _strongest(links: CSR, strengths: Floats) -> CSR:
    """The entries of each row with the highest strengths."""
    kept = np.ones(len(strengths), bool)
    for row in np.flatnonzero(links.lengths > NEIGHBOURS).tolist():
        own = slice(links.starts[row], links.starts[row + 1])
        kept[own][strengths[own].argpartition(-NEIGHBOURS)[:-NEIGHBOURS]] = False
    return links.where(kept)
