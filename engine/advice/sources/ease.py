"""EASE among the most rated items, for the source `cf`. It allows for likes that say the same thing."""

import numpy as np

from ...numeric.arrays import Floats
from ...numeric.csr import BLOCK_CELLS, CSR

EASE_ITEMS, EASE_RIDGE = 1000, 300.0  # the work grows with the cube of the items; the ridge is in users
DENSE_GAIN = 50  # cells for each like, below which a dense product is the faster


def ease_weights(likes: CSR, width: int) -> Floats:
    """[item, item] among the most rated items: Steck's EASE, B = I − P / diag(P) with P = (XᵀX + λI)⁻¹."""
    size = min(width, EASE_ITEMS)
    head = likes.where(likes.columns < size)
    head, gram = head.take(np.flatnonzero(head.lengths)), EASE_RIDGE * np.eye(size, dtype=np.float32)
    if len(head.columns) * DENSE_GAIN < head.height * size:
        rows = head.operand(size)
        gram += rows.T @ rows
    else:
        for start in range(0, head.height, step := BLOCK_CELLS // size):
            block = head.between(start, min(start + step, head.height)).dense(size)
            gram += block.T @ block
    inverse = np.linalg.inv(gram)
    weights: Floats = np.eye(size, dtype=np.float32) - inverse / inverse.diagonal()
    return weights
