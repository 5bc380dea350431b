"""A key for each person, which decides the order of their equal scores and what is explored for them.

It comes from their id, or else from their answers. So it is the same in a batch as alone.
"""

from functools import lru_cache

import numpy as np

from ..frames.knowledge import Knowledge
from ..frames.operators import Value
from ..frames.profile import Profile
from ..inference.batch_conditions import answers_in
from ..inference.people import People
from ..numeric.hashing import Keys, text_keys


@lru_cache(2**14)
def _answer_key(name: str, value: Value | None) -> int:
    """An event that never happened counts as unknown, and so do 0, no and an empty set."""
    if not value:
        return 0
    text = (
        sorted(value) if isinstance(value, frozenset) else value if isinstance(value, str) else float(value)
    )
    return int(text_keys([f"{name}={text}"])[0])


def profile_keys(profile: Profile, knowledge: Knowledge) -> Keys:
    """An array of one."""
    if who := profile.user or profile.visitor:
        return text_keys([who])
    total = sum(_answer_key(name, profile.attributes.get(name)) for name in _keyed(knowledge))
    return np.array([total % 2**64], np.uint64)


def people_keys(people: People, knowledge: Knowledge) -> Keys:
    if people.ids is not None and not people.ids.has_nulls():
        return text_keys(people.ids.to_list())
    keys = np.zeros(len(people), np.uint64)
    for name in filter(people.columns.__contains__, _keyed(knowledge)):
        cells = answers_in(people.columns[name])
        distinct = {each: _answer_key(name, each) for each in set(cells)}
        keys += np.fromiter(map(distinct.__getitem__, cells), np.uint64, len(cells))
    if people.ids is not None:
        keys[people.ids.is_not_null().to_numpy()] = text_keys(people.ids.drop_nulls().to_list())
    return keys


def _keyed(knowledge: Knowledge) -> list[str]:
    """A sensitive attribute must change no list unless a rule says so."""
    return [name for name, each in knowledge.attributes.items() if not each.sensitive]
