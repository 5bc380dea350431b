"""From one profile, or a block of a batch, to what the filter, the policy and the sources need."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache, partial
from itertools import repeat
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ..frames.profile import History, Preferences, Profile
from ..inference.model import Model
from ..inference.people import People, stated_preferences
from ..numeric.arrays import Floats, Ints, Mask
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

NO_HISTORY = CSR.allocate(1, 0)


class Requests(NamedTuple):
    """People to advise for whom the policy decides alike, with a row or an element for each."""

    queries: Queries
    eligibilities: list[Eligibility]  # what each may be offered
    decision: Weighting  # which sources speak, and by which weights
    keys: Callable[[], Keys]  # see `ties`
    clicks: "ClickModel | None"  # what was learned while serving, as it stood when they asked
    stereotypes: list[dict[str, float]]  # the active ones with their probabilities, if `clicks` needs them


def one_request(
    model: AdviceModel, profile: Profile, inferred: Model, stated: Preferences, unknown: list[str]
) -> Requests:
    """`unknown` gains what the history names, though it is no item."""
    knowledge, encoder, active, said = model.knowledge, model.raters.encoder, inferred.active(), None
    if stated:
        said = np.full((1, len(knowledge.values)), np.nan)
        said[0, [knowledge.value_index[value] for value in stated]] = list(stated.values())
    history = _history(model, model.user_code(profile.user), profile.history, unknown)
    beliefs = inferred.belief_vector(knowledge)[None]
    features = encoder.encode_one(profile.attributes, active)
    queries = Queries(beliefs, said, features, history, model.scale, model.items.rated)
    peers = min(map(encoder.sizes.get, active, repeat(0)), default=0)
    (decision,) = _decisions(model, queries, [len(active)], [peers], [profile.shared])
    eligible, clicks = model.filter.for_profile(profile, inferred.forbidden, stated), model.clicks
    keys = partial(profile_keys, profile, knowledge)
    return Requests(queries, [eligible], decision, keys, clicks, [inferred.stereotypes] if clicks else [])


def many_requests(
    model: AdviceModel, people: People, inferred: "Models", attributes: Mask, most: int, unknown: list[str]
) -> Iterator[tuple[Ints, Requests]]:
    """The people in blocks of at `most` so many, each with its rows. `unknown` is as for one person.

    `inferred` must have its details. `attributes` are the people's `FeatureEncoder.of_attributes`.
    """
    names, encoder = inferred.compiled.stereotypes, model.raters.encoder
    active = inferred.probabilities > 0
    counts, peers = active.sum(0), np.zeros(len(people), np.int64)
    sizes = np.array([encoder.sizes.get(name, 0) for name in names], np.int64)
    if len(by_size := sizes.argsort()):
        peers = sizes[by_size[active[by_size].argmax(0)]] * (counts > 0)
    said = stated_preferences(inferred.compiled.reader, people)
    members = dict(zip(names, active, strict=True))
    features = encoder.with_stereotypes(attributes, members.__getitem__).astype(np.float32)
    histories = _histories(model, people, unknown)
    queries = Queries(inferred.beliefs.T, said, features, histories, model.scale, model.items.rated)
    shared = (
        people.columns["shared"].fill_null(False).to_list()
        if "shared" in people.columns
        else [False] * len(people)
    )
    decisions = _decisions(model, queries, counts.tolist(), peers.tolist(), shared)
    said = np.full((len(people), 0), np.nan) if said is None else said
    eligible, clicks = model.filter.for_batch(people, inferred, said), model.clicks
    keys = cache(partial(people_keys, people, model.knowledge))
    for rows in _blocks(decisions, eligible, most):
        own = [eligible[row] for row in rows.tolist()]
        stereotypes = [inferred[row].stereotypes for row in rows.tolist()] if clicks else []
        own_keys = partial(_some_keys, keys, rows)
        yield rows, Requests(queries.take(rows), own, decisions[rows[0]], own_keys, clicks, stereotypes)


def _blocks(decisions: list[Weighting], eligibilities: list[Eligibility], most: int) -> Iterator[Ints]:
    """Rows with the same weights. Those who may be offered nothing stay apart, since they need no scores."""
    groups: dict[tuple[int, bool], list[int]] = {}
    for row, (decision, own) in enumerate(zip(decisions, eligibilities, strict=True)):
        groups.setdefault((id(decision), own.allows_any), []).append(row)
    for group in groups.values():
        yield from np.array_split(group, -(-len(group) // most))


def _some_keys(keys: Callable[[], Keys], rows: Ints) -> Keys:
    return keys()[rows]


def _decisions(
    model: AdviceModel, queries: Queries, stereotypes: list[int], peers: list[int], shared: list[bool]
) -> list[Weighting]:
    said = [False] * queries.count if queries.stated is None else _any(queries.stated > 0)
    likes, known, segments, rated_likes, informed = _history_facts(model, queries)
    believed, grouped = _any(queries.beliefs), _any(queries.features)
    facts = likes, known, stereotypes, peers, shared, segments, rated_likes, informed, believed, said, grouped
    return list(map(model.policy.decide, map(Situation, *facts)))


def _history_facts(model: AdviceModel, queries: Queries) -> list[list[int]]:
    """For each person: likes, answers, the segment, likes of rated items, and answers that `cf` can use."""
    if not len((known := queries.histories).columns):
        return [[0] * queries.count] * 5
    informed = rated_likes = queries.likes.lengths
    if model.knowledge.goal == "liked":
        informed = known.where(~np.isnan(known.values)).lengths
    elif queries.has_answers:
        informed = rated_likes + known.where(queries.answers).lengths
    answers, segments = known.lengths, model.ensemble.segments(queries)
    likes = answers if queries.all_liked else known.where(queries.liked).lengths
    return [each.tolist() for each in (likes, answers, segments, rated_likes, informed)]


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
    return CSR.stack([stored.take(users[users >= 0]), NO_HISTORY, *told]).take(order)


def _history(model: AdviceModel, user: int, told: History, unknown: list[str]) -> CSR:
    """One row. What the person tells holds over what the ratings say of them."""
    scale, items, stored = model.scale, model.items, model.raters.histories
    if not told:
        return stored.between(user, user + 1) if user >= 0 else NO_HISTORY
    codes = list(map(items.codes.get, told))
    if None in codes:
        codes = [items.find(each) if code is None else code for each, code in zip(told, codes, strict=True)]
        unknown += (each for each, code in zip(told, codes, strict=True) if code is None)
    ratings: Iterable[float] = repeat(scale.best)
    if isinstance(told, Mapping):
        ratings = (np.nan if each is None else scale.rating(each, item) for item, each in told.items())
    history = dict(zip(*(each.tolist() for each in stored.row(user)), strict=True)) if user >= 0 else {}
    history.update(zip(codes, ratings, strict=False))
    history.pop(None, None)
    known = sorted(history)
    values: Floats = np.array(list(map(history.__getitem__, known)), np.float32)
    return CSR(np.array([0, len(known)]), np.array(known, np.uint32), values)
