"""The people who are being advised, as arrays with a row each. One person is the case of one row."""

from collections.abc import Mapping
from itertools import repeat
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ..frames.profile import History, Preferences, Profile
from ..inference.model import Model
from .arrays import Array
from .counsel import Counsel
from .filtering import Eligibility
from .record import LIKE, Histories

if TYPE_CHECKING:
    from ..inference.batch import Models
    from ..inference.people import People


class Clients(NamedTuple):
    beliefs: Array  # [person, facet value]
    stated: Array  # the same, true where the person said so
    active: Array  # [person, stereotype], in the order of the knowledge
    histories: Histories  # in the stock's codes
    shared: Array
    screenings: list[Eligibility]
    strangers: list[str]  # what the histories name, though it is no item


def one_client(counsel: Counsel, profile: Profile, model: Model, stated: Preferences) -> Clients:
    index, screen = counsel.knowledge.value_index, counsel.screen
    beliefs, said = np.zeros((1, len(index))), np.zeros((1, len(index)), bool)
    for facet, held in model.beliefs.items():
        beliefs[0, [index[facet, value] for value in held]] = list(held.values())
    said[0, [index[value] for value in stated]] = True
    active = np.zeros((1, len(counsel.numbers)), bool)
    active[0, [counsel.numbers[name] for name in model.stereotypes if name in counsel.numbers]] = True
    screening = screen.for_profile(profile, model.forbidden, stated)
    strangers: list[str] = []
    history = _history(counsel, counsel.user_code(profile.user), profile.history, strangers)
    return Clients(
        beliefs, said, active, Histories.of([history]), np.array([profile.shared]), [screening], strangers
    )


def many_clients(counsel: Counsel, people: "People", models: "Models") -> Clients:
    from ..inference.batch import stated_by

    compiled, strangers = models.compiled, list[str]()
    said = stated_by(compiled, people)
    said = said if said.size else np.full((len(people), compiled.values), np.nan)
    active = np.zeros((len(people), len(counsel.numbers)), bool)
    active[:, [counsel.numbers[name] for name in compiled.stereotypes]] = models.probabilities.T > 0
    shared = people.columns.get("shared")
    return Clients(
        models.beliefs.T,
        ~np.isnan(said),
        active,
        _histories(counsel, people, strangers),
        np.zeros(len(people), bool) if shared is None else shared.fill_null(False).to_numpy(),
        counsel.screen.for_batch(people, models, said),
        strangers,
    )


def _histories(counsel: Counsel, people: "People", strangers: list[str]) -> Histories:
    record, users = counsel.record, np.full(len(people), -1)
    if record and people.ids is not None:
        users = np.fromiter(map(record.user_codes.get, people.ids.to_list(), repeat(-1)), int, len(people))
    known = record.histories.take(users) if record else Histories.of([{}] * len(people))
    if not people.histories:
        return known
    told = [_history(counsel, users[row], history, strangers) for row, history in people.histories.items()]
    order = np.arange(len(people))
    order[list(people.histories)] = len(people) + np.arange(len(told))
    return known.followed_by(Histories.of(told)).take(order)


def _history(counsel: Counsel, user: int, told: History, strangers: list[str]) -> dict[int, int]:
    """{item: opinion}. What the person tells holds over what the ratings say of them."""
    history: dict[int, int] = {}
    if counsel.record and user >= 0:
        history.update(zip(*(each.tolist() for each in counsel.record.histories.row(user)), strict=True))
    codes, opinions = counsel.stock.codes, [LIKE] * len(told)
    if isinstance(told, Mapping):
        opinions = counsel.marks(told).opinions(np.array(list(told.values()), float)).tolist()
    for written, opinion in zip(told, opinions, strict=True):
        if (item := codes[written] if written in codes else counsel.stock.find(written)) is None:
            strangers.append(written)
        else:
            history[item] = opinion
    return history
