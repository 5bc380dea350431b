"""A key for each person, which decides the order of their equal scores and what is explored for them.

It comes from their id and their answers. So it is the same in a batch as alone, and under any knowledge.
"""

from functools import lru_cache

import numpy as np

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


def profile_keys(profile: Profile) -> Keys:
    """An array of one."""
    total = sum(map(_answer_key, profile.attributes, profile.attributes.values()))
    if who := profile.user or profile.visitor:
        total += int(text_keys([who])[0])
    return np.array([total % 2**64], np.uint64)


def people_keys(people: People, attributes: list[str]) -> Keys:
    keys = np.zeros(len(people), np.uint64)
    if people.ids is not None:
        keys += text_keys(people.ids.fill_null("").to_list())  # the empty text gives 0
    for name in filter(people.columns.__contains__, attributes):
        cells = answers_in(people.columns[name])
        distinct = {each: _answer_key(name, each) for each in set(cells)}
        keys += np.fromiter(map(distinct.__getitem__, cells), np.uint64, len(cells))
    return keys
