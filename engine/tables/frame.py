"""The frame that `read_ratings` returns, which knows its rating scale."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import polars as pl

from .scale import Scale


class RatingsFrame(pl.DataFrame):
    """A part of some ratings need not show their scale, so a declared one passes on to the parts."""

    scale: Scale | None = None
    declared = False
    _as_read: pl.DataFrame | None = None

    @classmethod
    def of(
        cls, rows: pl.DataFrame, scale: Scale | None, declared: bool, as_read: bool = True
    ) -> "RatingsFrame":
        frame = cls(rows)
        frame.scale, frame.declared, frame._as_read = scale, declared, rows.clone() if as_read else None
        return frame

    def is_unchanged(self) -> bool:
        return (
            self._as_read is not None and self._as_read.schema == self.schema and self._as_read.equals(self)
        )


def scale_of(source: object) -> Scale | None:
    """The scale that a frame brings with it from `read_ratings`."""
    known = isinstance(source, RatingsFrame) and (source.declared or source.is_unchanged())
    return source.scale if known else None  # type: ignore[attr-defined]


def _passing_scale_on(method: Callable[..., Any], may_compute: bool) -> Callable[..., Any]:
    @wraps(method)
    def derive(self: RatingsFrame, *args: object, **options: object) -> object:
        made = method(self, *args, **options)
        if not (self.declared and isinstance(made, pl.DataFrame) and "rating" in made and "rating" in self):
            return made
        if may_compute and not made["rating"].equals(self["rating"]):
            return made
        return RatingsFrame.of(made, self.scale, declared=True, as_read=False)

    return derive


_CHOOSING = (
    "filter remove head tail limit slice sample gather_every unique sort reverse drop_nulls join drop clone"
)
for _name in (*_CHOOSING.split(), "__getitem__", *(_COMPUTING := ("select", "with_columns"))):
    setattr(RatingsFrame, _name, _passing_scale_on(getattr(pl.DataFrame, _name), _name in _COMPUTING))
