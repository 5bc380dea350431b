"""From one profile, or a block of a batch, to what the filter, the policy and the sources need."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from itertools import repeat
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ..frames.profile import History, Preferences, Profile
from ..inference.model import Model
from ..inference.people import People, stated_preferences
from ..numeric.arrays import Floats, Mask
from ..numeric.csr import CSR
from ..numeric.hashing import Keys
from .filtering import Eligibility
from .model import AdviceModel
from .policy import Situation, Weighting
from .queries import Queries
from .ties import people_keys, profile_keys

if TYPE_CHECKING:
    from ..inference.batch import Models
    from .online.model import ClickModel


class Requests(NamedTuple):
    """The people to advise, with a row or an element for each."""

    queries: Queries
    eligibilities: list[Eligibility]  # what each may be offered
    decisions: list[Weighting]  # which sources speak for each, and by which weights
    unknown_items: list[str]  # what the histories name, though it is no item
    keys: Callable[[], Keys]  # see `ties`
    clicks: "ClickModel | None"  # what was learned while serving, as it stood when they asked
    stereotypes: list[dict[str, float]]  # the active ones with their probabilities, if `clicks` needs them


def one_request(model: AdviceModel, profile: Profile, inferred: Model, stated: Preferences) -> Requests:
    index, encoder = model.knowledge.value_index, model.raters.encoder
    beliefs, said = np.zeros((1, len(index))), None
    for facet, held in inferred.beliefs.items():
        beliefs[0, [index[facet, value] for value in held]] = list(held.values())
    if stated:
        said = np.full((1, len(index)), np.nan)
        said[0, [index[value] for value in stated]] = list(stated.values())
    unknown: list[str] = []
    history = _history(model, model.user_code(profile.user), profile.history, unknown)
    features = encoder.encode_one(profile.attributes, inferred.stereotypes)
    queries = Queries(beliefs, said, features, history, model.scale, model.items.rated)
    peers = [encoder.sizes.get(name, 0) for name in inferred.stereotypes]
    decisions = _decisions(model, queries, [len(peers)], [min(peers, default=0)], [profile.shared])
    eligible, keys = (
        model.filter.for_profile(profile, inferred.forbidden, stated),
        partial(profile_keys, profile, model.knowledge),
    )
    return Requests(queries, [eligible], decisions, unknown, keys, model.clicks, [inferred.stereotypes])


def many_requests(model: AdviceModel, people: People, inferred: "Models", attributes: Mask) -> Requests:
    """`inferred` must have its details. `attributes` are the people's `FeatureEncoder.of_attributes`."""
    names, encoder = list(model.knowledge.stereotypes), model.raters.encoder
    rows = {name: row for row, name in enumerate(inferred.compiled.stereotypes)}
    active: Mask = (inferred.probabilities > 0)[[rows[name] for name in names]].T
    sizes = np.array([encoder.sizes.get(name, 0) for name in names], np.int32)
    counts = active.sum(1)
    peers = np.where(active, sizes, np.int32(2**30)).min(1, initial=2**30) * (counts > 0)
    said, unknown = stated_preferences(inferred.compiled.reader, people), list[str]()
    histories = _histories(model, people, unknown)
    features = encoder.with_stereotypes(attributes, active).astype(np.float32)
    queries = Queries(inferred.beliefs.T, said, features, histories, model.scale, model.items.rated)
    shared = (
        people.columns["shared"].fill_null(False).to_list()
        if "shared" in people.columns
        else [False] * len(people)
    )
    decisions = _decisions(model, queries, counts.tolist(), peers.tolist(), shared)
    said = np.full((len(people), 0), np.nan) if said is None else said
    eligible, clicks = model.filter.for_batch(people, inferred, said), model.clicks
    stereotypes = [
        {name: chance for name, chance in zip(rows, own, strict=True) if chance > 0}
        for own in (inferred.probabilities.T.tolist() if clicks else ())
    ]
    keys = partial(people_keys, people, model.knowledge)
    return Requests(queries, eligible, decisions, unknown, keys, clicks, stereotypes)


def _decisions(
    model: AdviceModel, queries: Queries, stereotypes: list[int], peers: list[int], shared: list[bool]
) -> list[Weighting]:
    known, rated_likes = queries.histories, queries.likes.lengths
    informed = rated_likes
    if model.knowledge.goal == "liked":
        informed = known.where(~np.isnan(known.values)).lengths
    elif queries.has_answers:
        informed = rated_likes + known.where(queries.answers).lengths
    said = [False] * queries.count if queries.stated is None else _any(queries.stated > 0)
    facts = (
        known.where(queries.liked).lengths.tolist(),
        known.lengths.tolist(),
        stereotypes,
        peers,
        shared,
        model.ensemble.segments(queries).tolist(),
        rated_likes.tolist(),
        (informed > 0).tolist(),
        _any(queries.beliefs),
        said,
        _any(queries.features),
    )
    return list(map(model.policy.decide, map(Situation, *facts)))


def _any(rows: Floats | Mask) -> list[bool]:
    return [bool(np.count_nonzero(row)) for row in rows]


def _histories(model: AdviceModel, people: People, unknown: list[str]) -> CSR:
    users, stored = np.full(len(people), -1), model.raters.histories
    if model.ratings and people.ids is not None:
        codes = model.ratings.interactions.users.codes
        users = np.fromiter(map(codes.get, people.ids.to_list(), repeat(-1)), np.int64, len(people))
    told = [_history(model, users[row], history, unknown) for row, history in people.histories.items()]
    # The rows to choose from are those of the known users, an empty one, and those that were told.
    order = np.where(users >= 0, (users >= 0).cumsum() - 1, empty := (users >= 0).sum())
    order[list(people.histories)] = empty + 1 + np.arange(len(told))
    return CSR.stack([stored.take(users[users >= 0]), CSR.allocate(1, 0), *told]).take(order)


def _history(model: AdviceModel, user: int, told: History, unknown: list[str]) -> CSR:
    """One row. What the person tells holds over what the ratings say of them."""
    scale, items, stored = model.scale, model.items, model.raters.histories
    if user >= 0 and not told:
        return stored.between(user, user + 1)
    history: dict[int, float] = {}
    if user >= 0:
        history.update(zip(*(each.tolist() for each in stored.row(user)), strict=True))
    ratings: Iterable[float] = repeat(scale.best)
    if isinstance(told, Mapping):
        ratings = (np.nan if each is None else scale.rating(each, item) for item, each in told.items())
    for written, code, rating in zip(told, map(items.codes.get, told), ratings, strict=False):
        if code is None and (code := items.find(written)) is None:
            unknown.append(written)
        else:
            history[code] = rating
    codes = sorted(history)
    values: Floats = np.fromiter(map(history.__getitem__, codes), np.float32, len(codes))
    return CSR(np.array([0, len(codes)]), np.array(codes, np.uint32), values)
