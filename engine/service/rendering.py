"""A model as JSON, straight from the kernel's output: building its dictionaries costs more than inferring."""

from itertools import accumulate

import numba
import numpy as np
import orjson
from numpy.typing import NDArray

from ..inference.compiled import Compiled, CompiledModel
from ..inference.model import GRAIN

Bytes = NDArray[np.uint8]
Indices = NDArray[np.int64]

_UNITS = int(GRAIN)
_LONGEST_NUMBER = len(str(-_UNITS)) + 1
_COMMA, _MINUS, _POINT, _ZERO, _BRACE, _BRACKET = b",-.0}]"
_STEREOTYPES, _BELIEFS, _FORBIDDEN, _END = range(4)  # the first phrases


class Renderer:
    """`render(model)` reads back as `model.to_dict()`, in the same order."""

    def __init__(self, compiled: Compiled) -> None:
        values, bans, names = compiled.knowledge.values, compiled.bans, compiled.stereotypes
        phrases = [b'{"stereotypes":{', b'},"beliefs":{', b'},"forbidden":{', b"}}"]
        # Then one for each row of the output, and one that opens each facet.
        phrases += [orjson.dumps(value) + b":" for _, value in values]
        phrases += [orjson.dumps(value) for _, value in bans]
        phrases += [orjson.dumps(name) + b":" for name in names]
        openings = [
            *(orjson.dumps(facet) + b":{" for facet, _ in values),
            *(orjson.dumps(facet) + b":[" for facet, _ in bans),
        ]
        numbered = {opening: at for at, opening in enumerate(dict.fromkeys(openings), len(phrases))}
        phrases += numbered
        by_name = sorted(range(len(names)), key=names.__getitem__)
        self.layout = (
            np.frombuffer(b"".join(phrases), np.uint8),
            np.array([0, *accumulate(map(len, phrases))], np.int64),
            np.array([numbered[opening] for opening in openings], np.int64),
            np.array(by_name, np.int64) + len(openings),
            len(values),
        )

    def render(self, model: CompiledModel) -> bytes:
        written: bytes = _render(model.column, *self.layout).tobytes()
        return written or orjson.dumps(model.to_dict())


@numba.njit(nogil=True, cache=True)
def _render(
    column: NDArray[np.float64], text: Bytes, starts: Indices, facets: Indices, by_name: Indices, values: int
) -> Bytes:
    """Empty if a number has more digits than results are rounded to, as a person's own rating may."""
    out = np.empty(len(text) + len(column) * (_LONGEST_NUMBER + 2), np.uint8)
    for number in column:
        if np.rint(number * GRAIN) / GRAIN != number:
            return out[:0]
    at = _phrase(out, 0, text, starts, _STEREOTYPES)
    active = by_name[column[by_name] != 0]
    for place, row in enumerate(active[np.argsort(-column[active], kind="mergesort")]):
        at = _sign(out, at, _COMMA) if place else at
        at = _number(out, _phrase(out, at, text, starts, _END + 1 + row), column[row])
    for section, first, stop in ((_BELIEFS, 0, values), (_FORBIDDEN, values, len(facets))):
        at = _phrase(out, at, text, starts, section)
        facet, closer = -1, _BRACE if section == _BELIEFS else _BRACKET
        for row in range(first, stop):
            if column[row] == 0:
                continue
            if facet >= 0:
                at = _sign(out, at if facets[row] == facet else _sign(out, at, closer), _COMMA)
            if facets[row] != facet:
                facet = facets[row]
                at = _phrase(out, at, text, starts, facet)
            at = _phrase(out, at, text, starts, _END + 1 + row)
            at = _number(out, at, column[row]) if section == _BELIEFS else at
        at = _sign(out, at, closer) if facet >= 0 else at
    return out[: _phrase(out, at, text, starts, _END)]


@numba.njit(nogil=True)
def _sign(out: Bytes, at: int, sign: int) -> int:
    out[at] = sign
    return at + 1


@numba.njit(nogil=True)
def _phrase(out: Bytes, at: int, text: Bytes, starts: Indices, phrase: int) -> int:
    for letter in range(starts[phrase], starts[phrase + 1]):
        out[at] = text[letter]
        at += 1
    return at


@numba.njit(nogil=True)
def _number(out: Bytes, at: int, number: float) -> int:
    """From -1 to 1, and a whole count of grains."""
    at = _sign(out, at, _MINUS) if number < 0 else at
    grains = int(np.rint(abs(number) * GRAIN))
    at = _sign(out, _sign(out, at, _ZERO + grains // _UNITS), _POINT)
    while True:
        grains = grains % _UNITS * 10
        at = _sign(out, at, _ZERO + grains // _UNITS)
        if grains % _UNITS == 0:
            return at
