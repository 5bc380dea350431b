"""A consultation's suggestions, and the file to which the person's verdicts on them are added."""

import json
import os
import secrets
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, BinaryIO, NamedTuple

import polars as pl

from ..errors import InputError
from ..tables import write_table
from .cohorts import deciding_keys

if TYPE_CHECKING:
    from ..api.session import Session

VERDICTS = {"like": 1, "neutral": 0, "dislike": -1}
COLUMNS = ("user", "item", "facet", "value", "verdict", "profile")
_HEADER = ",".join(COLUMNS).encode()


class Suggestion(NamedTuple):
    """An item, or else a facet value."""

    label: str
    item: str | None = None
    facet: str | None = None
    value: str | None = None


def suggestions(session: "Session", top: int) -> list[Suggestion]:
    """The items on offer or, without a catalogue, the strongest of the beliefs that were inferred."""
    if session.kb.catalogue is not None:
        titles = session.offers.items.titles
        return [Suggestion(titles[each.item], each.item) for each in session.recommend(top)]
    model, stated = session.model, session.stated
    inferred = [
        (-abs(belief), facet, value)
        for facet, beliefs in model.beliefs.items()
        for value, belief in beliefs.items()
        if (facet, value) not in stated and value not in model.forbidden.get(facet, ())
    ]
    return [Suggestion(f"{facet}: {value}", None, facet, value) for _, facet, value in sorted(inferred)[:top]]


class FeedbackFile:
    """It is made if it is not there, and otherwise checked."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with self._opened() as file:
            if not (header := file.readline(1000)):
                file.write(_HEADER + b"\n")
            elif header.removeprefix(b"\xef\xbb\xbf").replace(b'"', b"").strip() != _HEADER:
                raise InputError(
                    f"{path}: verdicts can only be added to a UTF-8 file that starts with the line "
                    f"{_HEADER.decode()}; name a new file"
                )

    @contextmanager
    def _opened(self) -> Iterator[BinaryIO]:
        """For appending, which lets several consultations share the file. Only its owner may read it."""
        try:
            with open(self.path, "a+b", 0, opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
                file.seek(0)
                yield file
        except OSError as error:
            raise InputError(f"{self.path}: cannot be written: {error.strerror}") from None

    def add(self, session: "Session", verdicts: Mapping[Suggestion, str]) -> None:
        """Of the profile, only what beliefs can depend on is kept."""
        wanted = deciding_keys(session.kb.knowledge)
        profile = {
            key: value for key, value in session.profile.items() if key in wanted and value is not None
        }
        user, told = session.person.user or f"guest-{secrets.token_hex(6)}", json.dumps(profile)
        rows = [(user, *suggestion[1:], verdict, told) for suggestion, verdict in verdicts.items()]
        with TemporaryDirectory() as folder:
            draft = Path(folder, "rows.csv")
            write_table(pl.DataFrame(rows, dict.fromkeys(COLUMNS, pl.String), orient="row"), draft)
            lines = draft.read_bytes().partition(b"\n")[2]
        with self._opened() as file:
            file.seek(-1, os.SEEK_END)
            file.write(lines if file.read(1) == b"\n" else b"\n" + lines)
