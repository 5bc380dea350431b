"""What was fitted from the ratings, in a file. Like a saved model it holds the ratings, and no pickle."""

import hashlib
import json
import os
from collections.abc import Callable

import numpy as np
import polars as pl

from ..errors import InputError
from ..frames.knowledge import Knowledge
from ..numeric.archive import StateReader, packed, read_arrays, require, write_arrays
from ..text import quote
from .arrays import Array
from .counsel import Counsel
from .experience import Experience, Peers
from .record import LIKE, UNKNOWN, Histories, Marks, Record
from .tastes import Tastes

FORMAT = 1
_ACCOUNTS = "accounts."


def _stamp(knowledge: Knowledge) -> str:
    """Of all that decides whom each stereotype fits."""
    triggers = [
        (each.name, each.parents, [trigger.when.text for trigger in each.triggers])
        for each in knowledge.stereotypes.values()
    ]
    grounds = [triggers, dict(knowledge.lists), knowledge.document.get("attributes")]
    return hashlib.sha256(json.dumps(grounds, sort_keys=True).encode()).hexdigest()


def save(counsel: Counsel, path: str | os.PathLike[str]) -> None:
    record, experience = counsel.record, counsel.experience
    if record is None or experience is None or not counsel.holdings.likes:
        raise InputError("there is nothing to fit without ratings that hold a like; give some with --ratings")
    header = {
        "format": FORMAT,
        "method": "advisor",
        "marks": record.marks,
        "stamp": _stamp(counsel.knowledge),
    }
    ids = {"users": packed(record.users.to_list()), "items": packed(record.items.to_list())}
    parts: dict[str, Histories | Peers | Tastes] = {
        "known": record.histories,
        "peers": experience.peers._replace(members=np.zeros(0)),
        "tastes": experience.tastes,
    }
    arrays = {
        f"{name}.{field}": array
        for name, part in parts.items()
        for field, array in zip(part._fields, part, strict=True)
    }
    arrays |= {_ACCOUNTS + name: array for name, array in counsel.accounts.household.to_arrays().items()}
    write_arrays(path, {"header": packed(header), **ids, **arrays, "echoes": experience.echoes})


def restore(path: str | os.PathLike[str], counsel_for: Callable[[Record], Counsel]) -> Counsel:
    """If the triggers have changed since, the file only serves as the ratings."""
    arrays = read_arrays(path)
    stored = StateReader(arrays)
    try:
        header = stored.unpacked("header", dict)
        if header.get("method") != "advisor":
            raise InputError("this was not fitted for a knowledge base; make one with: grundy fit KB -o FILE")
        if header.get("format") != FORMAT:
            raise InputError(f"it has format {quote(header.get('format'))}, but this Grundy reads {FORMAT}")
        counsel = counsel_for(_record(stored, header.get("marks")))
        assert counsel.experience
        if header.get("stamp") == _stamp(counsel.knowledge):
            _adopt(counsel.experience, stored)
        else:
            counsel.notes.append(
                f"the triggers have changed since {path} was fitted, so it is fitted again now"
            )
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    counsel.saved_accounts = {
        name.removeprefix(_ACCOUNTS): each for name, each in arrays.items() if name.startswith(_ACCOUNTS)
    }
    return counsel


def _record(stored: StateReader, marks: object) -> Record:
    require(
        isinstance(marks, list) and len(marks) == 4 and all(type(each) in (int, float) for each in marks),
        "header",
    )
    users, items = (pl.Series(stored.names(name), dtype=pl.String) for name in ("users", "items"))
    starts = stored.starts("known", len(users))
    codes = stored.array("known.items", starts[-1], dtype=np.int32)
    opinions = stored.array("known.opinions", starts[-1], dtype=np.int8)
    require(
        _within(codes, 0, len(items) - 1) and _within(opinions, UNKNOWN, LIKE) and LIKE in opinions, "known"
    )
    assert isinstance(marks, list)
    return Record(users, items, Histories(starts, codes, opinions), Marks(*marks))


def _adopt(experience: Experience, stored: StateReader) -> None:
    width, count = experience.width, len(experience.stereotypes)
    groups = stored.array("peers.groups", None, dtype=np.int64)
    require(_within(groups, 0, count - 1), "peers")
    sizes = stored.array("peers.sizes", count, dtype=np.int64)
    experience.peers = Peers(sizes, groups, np.zeros(0), stored.array("peers.effects", len(groups), width))
    spreads = stored.array("tastes.spreads", None)
    require(_within(spreads, 0, np.inf), "tastes")
    experience.tastes = Tastes(
        stored.array("tastes.places", experience.rated, len(spreads)),
        stored.array("tastes.leanings", len(groups), len(spreads)),
        spreads,
        stored.array("tastes.loadings", len(spreads), width),
    )
    experience.echoes = stored.array("echoes", 2 * len(experience.well_known), width)


def _within(numbers: Array, low: float, high: float) -> bool:
    return bool(((low <= numbers) & (numbers <= high)).all())
