"""The record beside the YAML, which lets every row of feedback count exactly once.

It has what the expert wrote before tuning changed it, and for each batch of feedback the fingerprints of
its rows and its gist. A batch whose rows are all in the present feedback is read from those rows again;
any other weighs through its gist.
"""

import base64
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Literal

import numpy as np
import polars as pl
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from ...errors import InputError
from ...files import read_text
from ...numeric.arrays import Floats
from ..feedback import Hashes
from ..observations import Observations
from .fitting import KnowledgeFit
from .numbers import Key, RatingKey, TriggerKey

MOST_BYTES = 2**30


class _Stored(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Origin(_Stored):
    """It holds while the YAML has what was `written`; after an edit by hand, that is the expert's number."""

    number: RatingKey | TriggerKey
    stated: float = Field(ge=-1, le=1)
    written: float | None


class Gist(_Stored):
    """A batch's loss as a parabola in one rating: weight × rating² − 2 × pull × rating."""

    rating: RatingKey
    answers: int = Field(ge=0, le=10**12)
    weight: float = Field(ge=0, le=1e12)
    pull: float = Field(ge=-1e15, le=1e15)


class FeedbackBatch(_Stored):
    gist: list[Gist]
    rows: str  # sorted 64-bit fingerprints, little-endian, in Base64

    @field_validator("rows")
    @classmethod
    def _whole(cls, rows: str) -> str:
        if len(base64.b64decode(rows, validate=True)) % 8:
            raise ValueError("the fingerprints are cut short")
        return rows

    @classmethod
    def of(cls, fingerprints: Hashes, fit: KnowledgeFit, observations: Observations) -> "FeedbackBatch":
        sums = fit.model.sums(observations, ratings := fit.vector(fit.ratings))
        pulls = sums.pull + sums.information * ratings
        columns = zip(
            fit.ratings, sums.answers.round(), sums.information.round(4), pulls.round(4), strict=True
        )
        gist = [
            Gist(rating=key, answers=n, weight=weight, pull=pull) for key, n, weight, pull in columns if n
        ]
        return cls(gist=gist, rows=base64.b64encode(np.sort(fingerprints).astype("<u8").tobytes()).decode())


class TuningRecord(_Stored):
    version: Literal[1] = 1
    knowledge: str = ""  # a digest of the YAML as tuning left it, with nothing more to propose
    origins: list[Origin] = []
    batches: list[FeedbackBatch] = []

    @property
    def text(self) -> str:
        return self.model_dump_json(indent=1) + "\n"

    def bridging(self, earlier: "TuningRecord") -> "TuningRecord":
        """A record that is right for the YAML both before and after it is written, should that be cut off."""
        return self.model_copy(update={"origins": [*earlier.origins, *self.origins]})

    def sift(self, fingerprints: Hashes) -> tuple[list[FeedbackBatch], NDArray[np.bool_], int]:
        """The batches that weigh by their gist, the rows that are in none of those, and how many are new."""
        absent, usable, new = [], np.ones(len(fingerprints), bool), np.ones(len(fingerprints), bool)
        present = pl.Series(fingerprints)
        for batch in self.batches:
            earlier = pl.Series(np.frombuffer(base64.b64decode(batch.rows), "<u8"))
            seen = present.is_in(earlier.implode()).to_numpy()
            new &= ~seen
            if present.filter(seen).n_unique() < earlier.n_unique():
                absent.append(batch)
                usable &= ~seen
        return absent, usable, int(new.sum())

    def stated(self, written: Mapping[Key, float]) -> dict[Key, float]:
        """The expert's own numbers, where tuning has put others in their place."""
        return {each.number: each.stated for each in self.origins if each.written == written.get(each.number)}


def gists(batches: list[FeedbackBatch]) -> dict[Key, Floats]:
    """By rating, the summed answers, weights and pulls."""
    sums: dict[Key, Floats] = defaultdict(lambda: np.zeros(3))
    for each in (each for batch in batches for each in batch.gist):
        sums[each.rating] += each.answers, each.weight, each.pull
    return dict(sums)


def record_path(home: Path) -> Path:
    home = home.resolve() if home.is_symlink() else home
    return home / "tuning.json" if home.is_dir() else home.with_suffix(".tuning.json")


def read_record(path: Path) -> TuningRecord:
    if not path.exists():
        return TuningRecord()
    try:
        return TuningRecord.model_validate_json(read_text(path, MOST_BYTES))
    except ValidationError as error:
        if any(fault["loc"] == ("version",) for fault in error.errors()):
            raise InputError(f"{path}: this release of Grundy reads version 1 only; upgrade it") from None
        fault = error.errors()[0]
        where = f" at {'.'.join(map(str, fault['loc']))}" if fault["loc"] else ""
        raise InputError(
            f"{path}: this record of earlier tuning is damaged{where} ({fault['msg']}); "
            "restore it, or delete it to take the present numbers as the expert's"
        ) from None
