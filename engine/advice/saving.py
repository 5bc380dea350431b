"""What was fitted from the ratings, in a file. Like a saved model it holds the ratings, and no pickle."""

import hashlib
import json
import os
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import polars as pl

from ..errors import InputError
from ..numeric.archive import (
    RATINGS,
    State,
    StateReader,
    nested,
    packed,
    read_arrays,
    require,
    to_arrays,
    write_arrays,
)
from ..numeric.arrays import Ints
from ..numeric.csr import CSR
from ..tables.index import IdIndex
from ..tables.interactions import Histories, Interactions
from ..tables.scale import Scale
from .ensemble import FittedWeights, Measurement
from .features import FeatureEncoder, PeerGroup
from .model import AdviceModel
from .ratings import CodedRatings

FORMAT = 2


def _digests(model: AdviceModel) -> dict[str, str]:
    """Of each part of the knowledge that a fit depends on."""
    knowledge, stereotypes = model.knowledge, model.knowledge.stereotypes.values()
    triggers = [(each.name, each.parents, [own.when.text for own in each.triggers]) for each in stereotypes]
    beliefs = [
        (
            each.priority,
            each.contradicts,
            [own[:3] for own in each.ratings],
            [own.probability for own in each.triggers],
        )
        for each in stereotypes
    ]
    terms = [term.name for term in model.ensemble.terms]
    parts = {
        "triggers": [triggers, dict(knowledge.lists), knowledge.document.get("attributes")],
        "beliefs": [beliefs, knowledge.policy, knowledge.document.get("facets")],
        "goal or the sources": [knowledge.goal, knowledge.document.get("sources"), model.source_names, terms],
    }
    return {
        name: hashlib.sha256(json.dumps(part, sort_keys=True).encode()).hexdigest()
        for name, part in parts.items()
    }


def save(model: AdviceModel, path: str | os.PathLike[str]) -> None:
    ratings, ensemble, encoder = model.ratings, model.ensemble, model.raters.encoder
    if ratings is None or not model.training.like_rate:
        raise InputError("there is nothing to fit without ratings that hold a like; give some with --ratings")
    ensemble.fit(unrated=model.items.catalogue is not None)
    header = {
        "format": FORMAT,
        "method": "advisor",
        "digests": _digests(model),
        **ratings.interactions.header(),
    }
    state: State = ratings.interactions.get_state()
    if model.raters.has_occasions or ratings.situations.width:
        situations = packed(ratings.situations.to_dict(as_series=False))
        state |= {"occasions": ratings.occasions, "owners": ratings.owners, "situations": situations}
    state["features"] = packed({"groups": encoder.groups, "cuts": encoder.cuts, "sizes": encoder.sizes})
    state["fits"] = packed([[*key, fit.weights.tolist(), *fit[1:]] for key, fit in ensemble.fits.items()])
    for name, source in ensemble.sources.fitted.items():
        state |= nested(f"sources.{name}", source.get_state())
    write_arrays(path, to_arrays(header | {"fitted": sorted(ensemble.sources.fitted)}, state))


def restore(path: str | os.PathLike[str], model_of: Callable[[CodedRatings], AdviceModel]) -> AdviceModel:
    """If the knowledge has changed since, the file only serves as the ratings."""
    state = StateReader(read_arrays(path))
    try:
        if state.unpacked("header", dict).get("method") != "advisor":
            raise InputError("this was not fitted for a knowledge base; make one with: grundy fit KB -o FILE")
        header = state.header(FORMAT)
        if header["format"] == 1:
            model = model_of(CodedRatings.of(_first_ratings(header, state)))
            saved: object = _digests(model) | {"triggers": header.get("stamp")}
        else:
            model, saved = model_of(_ratings(header, state)), header.get("digests")
        require(isinstance(saved, dict), "header")
        assert isinstance(saved, dict)
        if changed := [name for name, digest in _digests(model).items() if saved.get(name) != digest]:
            model.notes.append(
                f"the {changed[0]} have changed since {path} was fitted, so it is fitted again now"
            )
        elif header["format"] > 1:
            _adopt(model, header, state)
        elif model.raters.users.everyone is None:
            _adopt_first_peers(model, state)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return model


def _codes(state: StateReader, name: str, length: int | None, low: int, high: int, dtype: type) -> Ints:
    codes = state.array(name, length, dtype=dtype)
    require(not codes.size or low <= codes.min() <= codes.max() <= high, name)
    return codes


def _ratings(header: dict[str, Any], state: StateReader) -> CodedRatings:
    found = Interactions.from_state(header, state)
    if not state.has("owners"):
        return CodedRatings(found, found.histories.rated(), np.arange(len(found.users)), pl.DataFrame())
    owners = _codes(state, "owners", None, 0, len(found.users) - 1, np.int64)
    starts = state.starts("occasions", len(owners))
    occasions = CSR(
        starts,
        _codes(state, "occasions.columns", starts[-1], 0, len(found.items) - 1, np.uint32),
        state.numbers("occasions.values", starts[-1], within=RATINGS),
    )
    try:
        situations = pl.DataFrame(state.unpacked("situations", dict))
    except (TypeError, pl.exceptions.PolarsError):
        situations = None
    require(situations is not None and situations.height in (0, len(owners)), "situations")
    require((np.diff(owners) >= 0).all(), "owners")
    assert situations is not None
    return CodedRatings(found, occasions, owners, situations)


def _adopt(model: AdviceModel, header: Mapping[str, Any], state: StateReader) -> None:
    ensemble, features = model.ensemble, state.unpacked("features", dict)
    try:
        groups = [PeerGroup(*map(str, each)) for each in features["groups"]]
        cuts = {name: list(map(float, each)) for name, each in features["cuts"].items()}
        sizes = {name: int(each) for name, each in features["sizes"].items()}
        require({each.attribute for each in groups} <= {"", *model.knowledge.attributes}, "features")
        model.raters.encoder = FeatureEncoder(model.knowledge, groups, cuts, sizes)
        for segment, unrated, weights, intercept, people, quality, sources in state.unpacked("fits", list):
            vector = np.array(weights, np.float32).reshape(len(ensemble.terms))
            measured = {name: Measurement(*map(float, each)) for name, each in sources.items()}
            fit = FittedWeights(vector, float(intercept), int(people), float(quality), measured)
            ensemble.fits[segment, unrated] = fit
        fitted = [ensemble.sources.unfitted[name] for name in header["fitted"]]
    except (KeyError, TypeError, ValueError, AttributeError):
        raise InputError("the model is damaged: its features or weights do not fit the rest") from None
    for source in fitted:
        source.set_state(state.within(f"sources.{source.name}"))
        ensemble.sources.fitted[source.name] = source


# Format 1 holds each rating as an opinion from −2 up, and no weights: all is fitted again from those.


def _first_ratings(header: Mapping[str, Any], state: StateReader) -> Interactions:
    marks: Any = header.get("marks")
    require(
        isinstance(marks, list) and len(marks) == 4 and all(type(each) in (int, float) for each in marks),
        "header",
    )
    like, dislike, high, low = marks
    users, items = IdIndex("user", state.names("users")), IdIndex("item", state.names("items"))
    starts = state.starts("known", len(users))
    codes = _codes(state, "known.items", starts[-1], 0, len(items) - 1, np.int32)
    opinions = _codes(state, "known.opinions", starts[-1], -1, 1, np.int8)
    require(1 in opinions and low <= dislike < like <= high, "known")
    ratings = np.array([low, (like + dislike) / 2, high])[opinions + 1]
    # Likes alone, or counts, were saved with the made-up ends of a scale that has just two marks.
    one_sided = (opinions > 0).all() and (max(like, 1), dislike) == (high, low)
    scale = Scale(like, like, like, counts=True) if one_sided else Scale(low, high, like, dislike)
    return Interactions(users, items, Histories.of(starts, codes, ratings), scale, rated=not one_sided)


def _adopt_first_peers(model: AdviceModel, state: StateReader) -> None:
    """Without the users table, only the file knows what each stereotype's members liked."""
    names, rated = list(model.knowledge.stereotypes), model.items.rated
    codes = _codes(state, "peers.groups", None, 0, len(names) - 1, np.int64)
    sizes = dict(zip(names, state.array("peers.sizes", len(names), dtype=np.int64).tolist(), strict=True))
    groups = [PeerGroup("", names[code]) for code in codes]
    model.raters.encoder = FeatureEncoder(model.knowledge, groups, {}, sizes)
    effects = state.numbers("peers.effects", len(groups), None)
    require(effects.shape[1] >= rated, "peers")
    order = np.argsort([model.items.codes[item] for item in state.names("items")])
    model.ensemble.sources["peers"].effects = np.array([effects[:, order]] * 2)  # type: ignore[attr-defined]
