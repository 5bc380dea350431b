"""The methods by name, and the ways to a fitted model."""

import os
from collections.abc import Mapping
from dataclasses import replace
from importlib import import_module
from typing import TYPE_CHECKING, Any, Literal, overload

from ..errors import InputError
from ..text import quote, suggest

if TYPE_CHECKING:
    from .accounts.household import Household
    from .model import Model
    from .options import Options
    from .sparse import Array

# A method's module is imported when it is asked for, so that `ib` never pays for scikit-learn.
METHODS = {
    "popular": ".popular.Popular",
    "item-mean": ".averages.ItemMean",
    "baseline": ".averages.Baseline",
    "user-knn": ".user_knn.UserKnn",
    "item-knn": ".item_knn.ItemKnn",
    "ib": ".ib.ItemBased",
    "lsa": ".lsa.Lsa",
    "plsa": ".plsa.Plsa",
    "classifier": ".classifier.Classifier",
    "content": ".content.Content",
    "ease": ".ease.Ease",
    "damib": ".accounts.damib.Damib",
    "damib-cover": ".accounts.damib.DamibCover",
    "ib-cover": ".accounts.damib.ItemBasedCover",
    "household": ".accounts.household.Household",
}


def method_named(name: str) -> type["Model[Any]"]:
    if not isinstance(name, str) or name not in METHODS:
        raise InputError(f"there is no method {quote(name)}; {suggest(str(name), METHODS)}", "method")
    module, _, member = METHODS[name].rpartition(".")
    method: type[Model[Any]] = getattr(import_module(module, __package__), member)
    return method


def options_for(method: str, given: Mapping[str, Any]) -> "Options":
    return method_named(method).options_type.parse(method, given)


@overload
def fit(method: Literal["household"], ratings: Any, **options: Any) -> "Household": ...
@overload
def fit(method: str, ratings: Any, **options: Any) -> "Model[Any]": ...
def fit(method: str, ratings: Any, **options: Any) -> "Model[Any]":
    """Fit a method, such as "ib" or "item-knn", to a file or frame of ratings."""
    from .feedback import Feedback

    settings = options_for(method, options)
    feedback = Feedback.read(ratings)
    if settings.like is not None and feedback.rated:
        feedback = feedback.liking(settings.like)
    if settings.half_life is not None:
        feedback = replace(feedback, histories=feedback.faded(settings.half_life))
    model = method_named(method)(feedback, settings)
    model.learn()
    return model


def restore(arrays: Mapping[str, "Array"]) -> "Model[Any]":
    """The model whose `state()` these arrays are."""
    from .feedback import FAINTEST, MOST_RATING, Feedback, Histories
    from .model import FORMAT, MEANINGS
    from .stored import RATINGS, Stored, require

    stored = Stored(arrays)
    header = stored.unpacked("header", dict)
    if header.get("method") == "advisor":
        raise InputError("this was fitted for a knowledge base; name that, and give this file as --fitted")
    if header.get("format") != FORMAT:
        found = quote(header.get("format"))
        raise InputError(f"the model has format {found}, but this Grundy reads {FORMAT}; fit it again")
    fields = {"method": str, "options": dict, **MEANINGS}
    require(
        all(field in header and isinstance(header[field], kind) for field, kind in fields.items()), "header"
    )
    method = method_named(header["method"])
    users, items = stored.ids("users", "user"), stored.ids("items", "item")
    rated = stored.rows("known", len(users), len(items), RATINGS)
    known = Histories(*rated, stored.numbers("weights", len(rated.columns), within=(FAINTEST, 1)))
    require(all(abs(header[field] or 0) <= MOST_RATING for field in ("like", "unrated")), "header")
    feedback = Feedback(users, items, known, **{field: header[field] for field in MEANINGS})
    require(len(feedback.opinions(known).items), "known")
    model = method(feedback, options_for(method.name, header["options"]))
    model.adopt(stored)
    return model


def load_model(path: str | os.PathLike[str]) -> "Model[Any]":
    """The model that `model.save(path)` or `grundy fit` wrote."""
    from .archive import read_arrays

    arrays = read_arrays(path)
    try:
        return restore(arrays)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
