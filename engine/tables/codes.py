"""Ids as numbers."""

import numpy as np
import polars as pl
from numpy.typing import NDArray


def codes_in(known: pl.Series | pl.Enum, ids: pl.Series) -> NDArray[np.int64]:
    """Each id's place among the distinct ids `known`, or −1. Whoever asks often keeps them as an Enum."""
    enum = known if isinstance(known, pl.Enum) else pl.Enum(known)
    return ids.cast(enum, strict=False).to_physical().cast(pl.Int64).fill_null(-1).to_numpy(writable=True)
