"""DAMIB-COVER in plain NumPy: one sort of the account's dense block of similarities."""

import numpy as np


def damib_cover(
    similarities: np.ndarray, liked: np.ndarray, n: int, p: float
) -> list[tuple[int, np.ndarray]]:
    """Each item with its subset. `similarities[j, i]` is sim(j, i)."""
    block = similarities[liked]
    reached = block.any(axis=0)
    reached[liked] = False
    items = np.flatnonzero(reached)
    block = np.ascontiguousarray(block[:, items].T)
    prefixes = np.cumsum(np.sort(block)[:, ::-1], axis=1, dtype=np.float64)
    prefixes *= np.arange(1.0, len(liked) + 1) ** -p
    waiting = list(np.argsort(-prefixes.max(axis=1, initial=0).astype(np.float32), kind="stable"))
    found: list[tuple[int, np.ndarray]] = []
    while waiting and len(found) < n:
        covered, aside = np.zeros(len(liked), bool), []
        for row in waiting:
            subset = np.argsort(-block[row], kind="stable")[: prefixes[row].argmax() + 1]
            if covered[subset].all():
                aside.append(row)
                continue
            covered[subset] = True
            found.append((items[row], liked[subset]))
            if len(found) == n:
                break
        waiting = aside
    return found
