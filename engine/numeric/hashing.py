"""Pseudo-random numbers that depend on a key alone, and so are the same in every process."""

import zlib
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from .arrays import Floats

Keys = NDArray[np.uint64]


def text_keys(texts: Iterable[str]) -> Keys:
    return mix(np.fromiter((zlib.crc32(each.encode(errors="replace")) for each in texts), np.uint64))


def mix(keys: Keys) -> Keys:
    """The finaliser of SplitMix64: keys that differ by one bit come out unrelated."""
    keys = (keys ^ (keys >> 30)) * 0xBF58476D1CE4E5B9
    keys = (keys ^ (keys >> 27)) * 0x94D049BB133111EB
    return np.asarray(keys ^ (keys >> 31), np.uint64)


def uniform(keys: Keys) -> Floats:
    """A number from 0 up to 1 for each key."""
    return (mix(keys) >> 11) * 2.0**-53
