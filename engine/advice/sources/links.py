"""Item-to-item links for the source `cf`. They reach the long tail, which latent factors miss."""

from itertools import pairwise

import numpy as np

from ...numeric.arrays import Floats
from ...numeric.csr import CSR
from ...ragged import starts_of

NEIGHBOURS = 100  # kept for each item
MAX_PER_USER = 200  # ratings, drawn at random; the work grows with the square, and each tells ever less
EASE_ITEMS, EASE_RIDGE = 1000, 300.0  # the work grows with the cube of the items; the ridge is in users
DENSE_GAIN = 50  # cells for each like, below which a dense product is the faster
BLOCK_PAIRS = 2**22  # computed at a time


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


def ease_weights(likes: CSR, width: int) -> Floats:
    """[item, item] among the most rated items: Steck's EASE, B = I − P / diag(P) with P = (XᵀX + λI)⁻¹."""
    size = min(width, EASE_ITEMS)
    head = likes.where(likes.columns < size)
    head, gram = head.take(np.flatnonzero(head.lengths)), EASE_RIDGE * np.eye(size, dtype=np.float32)
    if len(head.columns) * DENSE_GAIN < head.height * size:
        rows = head.operand(size)
        gram += rows.T @ rows
    else:
        for start in range(0, head.height, step := BLOCK_PAIRS // size):
            block = head.between(start, min(start + step, head.height)).dense(size)
            gram += block.T @ block
    inverse = np.linalg.inv(gram)
    weights: Floats = np.eye(size, dtype=np.float32) - inverse / inverse.diagonal()
    return weights
