"""The methods by name, and the ways to a fitted model."""

import os
from collections.abc import Callable, Mapping
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeVar, overload

from ..errors import InputError
from ..text import quote, suggest

if TYPE_CHECKING:
    from ..numeric.arrays import Array
    from ..tables.interactions import Interactions
    from ..tables.reading import TableSource
    from .accounts.household import Household
    from .base import AnyRecommender
    from .config import MethodConfig

C = TypeVar("C", bound="MethodConfig")
M = TypeVar("M", bound="AnyRecommender")

# A method's module is imported when it is asked for, so that none pays for another's Numba or scikit-learn.
_READ_OPTIONS = ("columns", "rename", "encoding", "separator", "header", "feedback")
METHODS = {
    "popular": ".baselines.popular.Popular",
    "item-mean": ".baselines.biases.ItemMean",
    "baseline": ".baselines.biases.Baseline",
    "user-knn": ".neighbours.user_knn.UserKnn",
    "item-knn": ".neighbours.item_knn.ItemKnn",
    "ib": ".neighbours.ib.ItemBased",
    "lsa": ".latent.lsa.Lsa",
    "plsa": ".latent.plsa.Plsa",
    "low-rank": ".latent.low_rank.LowRank",
    "classifier": ".linear.classifier.Classifier",
    "content": ".content.content.Content",
    "ease": ".linear.ease.Ease",
    "damib": ".accounts.damib.Damib",
    "damib-cover": ".accounts.damib.DamibCover",
    "ib-cover": ".accounts.damib.ItemBasedCover",
    "household": ".accounts.household.Household",
}


def method_named(name: str) -> type["AnyRecommender"]:
    if not isinstance(name, str) or name not in METHODS:
        raise InputError(f"there is no method {quote(name)}; {suggest(str(name), METHODS)}", "method")
    module, _, member = METHODS[name].rpartition(".")
    method: type[AnyRecommender] = getattr(import_module(module, __package__), member)
    return method


def config_for(method: str, options: Mapping[str, object]) -> "MethodConfig":
    return method_named(method).config_type.parse(method, options)


@overload
def fit(
    method: Literal["household"], ratings: "TableSource | Interactions", **options: object
) -> "Household": ...
@overload
def fit(method: str, ratings: "TableSource | Interactions", **options: object) -> "AnyRecommender": ...
@overload
def fit(
    method: Callable[["Interactions", C], M], ratings: "TableSource | Interactions", config: C, /
) -> M: ...
def fit(method, ratings, config=None, **options):  # type: ignore[no-untyped-def]
    """Fit a method to a file or frame of ratings.

    Give its name and options, as in `fit("ease", ratings, regularization=100)`. Or give its class and
    config, which a type checker can check: `fit(Ease, ratings, EaseConfig(regularization=100))`.
    The keywords of `read_ratings` say how to read a file.
    """
    from ..tables.interactions import Interactions
    from ..tables.ratings import read_ratings
    from .base import Recommender

    if not (isinstance(method, type) and issubclass(method, Recommender)):
        method = method_named(method)
    layout: Any = {key: options.pop(key) for key in options.keys() & _READ_OPTIONS}
    if config is None:
        config = method.config_type.parse(method.name, options)
    elif options or type(config) is not method.config_type:
        raise InputError(f"{method.name} takes either a {method.config_type.__name__} or options by name")
    if layout and not isinstance(ratings, Interactions):
        ratings = read_ratings(ratings, scale=config.scale, **layout)
    interactions = Interactions.read(ratings, config.scale, config.like)
    if config.half_life is not None:
        interactions = replace(interactions, histories=interactions.faded(config.half_life))
    model = method(interactions, config)
    tables = (ratings, *dict(config).values())
    model.input_paths = [
        Path(each).expanduser().absolute() for each in tables if isinstance(each, str | os.PathLike)
    ]
    model.fit()
    return model


def restore(arrays: Mapping[str, "Array"]) -> "AnyRecommender":
    """The model whose `to_arrays()` these are."""
    from ..numeric.archive import StateReader, require
    from ..tables.interactions import Interactions
    from .base import FORMAT

    state = StateReader(arrays)
    if state.unpacked("header", dict).get("method") == "advisor":
        raise InputError("this was fitted for a knowledge base; name that, and give this file as --fitted")
    header = state.header(FORMAT)
    require(isinstance(header.get("method"), str) and isinstance(header.get("options"), dict), "header")
    method = method_named(header["method"])
    model = method(Interactions.from_state(header, state), config_for(method.name, header["options"]))
    model.set_state(state)
    return model


def load_model(path: str | os.PathLike[str]) -> "AnyRecommender":
    """The model that `model.save(path)` or `grundy fit` wrote."""
    from ..numeric.archive import read_arrays

    arrays = read_arrays(path)
    try:
        return restore(arrays)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
