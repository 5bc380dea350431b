"""The methods under test, each with its options."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from ..cf.accounts.damib import AccountMethod
from ..cf.base import AnyRecommender
from ..cf.config import MethodConfig
from ..cf.methods import config_for, fit, method_named
from ..cf.neighbours.ib import ItemBased, ItemBasedConfig
from ..errors import InputError
from ..numeric.arrays import Ints
from ..tables.index import IdIndex
from ..tables.interactions import Histories, Interactions
from ..tables.reading import TableSource
from ..text import listing, quote


class Contender(NamedTuple):
    label: str
    method: str
    options: dict[str, Any]

    @classmethod
    def parse(cls, label: str, common: Mapping[str, Any], items: TableSource | None = None) -> "Contender":
        """From `item-knn:k=40,similarity=cosine`. It takes those `common` options that its method has."""
        method, _, written = label.partition(":")
        fields = method_named(method).config_type.model_fields
        options = {name: value for name, value in common.items() if name in fields}
        for setting in filter(None, written.split(",")):
            name, equals, value = setting.partition("=")
            if not equals:
                raise InputError(f"write {quote(label)} as METHOD:NAME=VALUE, such as ib:k=40", "methods")
            options[name.replace("-", "_")] = value
        if items is not None and (method == "content" or "fill" in options):
            options["items"] = items
        config_for(method, options)
        return cls(label, method, options)


def contenders(
    written: Iterable[str], common: Mapping[str, Any], items: TableSource | None = None
) -> list[Contender]:
    """Each text names one method, or several with commas between them."""
    tight = (re.sub(r"\s*([:,=])\s*", r"\1", text.strip()) for text in written)
    labels = [label for text in tight for label in re.split(r",(?![^:,=]+=)", text) if label]
    found = [Contender.parse(label, common, items) for label in dict.fromkeys(labels)]
    if not found:
        raise InputError("name at least one method", "methods")
    if unused := [name for name in common if not any(name in each.options for each in found)]:
        methods = listing(dict.fromkeys(each.method for each in found))
        raise InputError(f"none of the methods {methods} has an option {quote(unused[0])}", unused[0])
    return found


def fitted(tested: list[Contender], interactions: Interactions) -> Iterator[tuple[str, AnyRecommender]]:
    """Each label and model in turn. A method for accounts reuses the neighbours of one before it."""
    donor: ItemBased | None = None
    for label, method, options in tested:
        kind, wanted = method_named(method), config_for(method, options)
        if (
            donor
            and issubclass(kind, AccountMethod)
            and _neighbourhood(wanted) == _neighbourhood(donor.config)
        ):
            model: AnyRecommender = kind.from_neighbours(donor, **options)
        else:
            model = fit(method, interactions, **options)
        donor = model if isinstance(model, ItemBased) else donor
        yield label, model


def _neighbourhood(options: MethodConfig) -> dict[str, Any]:
    return options.model_dump(include=set(ItemBasedConfig.model_fields) - {"shared"})


def lists_for(model: AnyRecommender, users: Ints, n: int, items: IdIndex) -> Ints:
    """The top `n` for some of a model's users, in the codes of `items`, with -1 for a gap or another item."""
    return lists_from(model, model.known.take(users), n, items)


def lists_from(model: AnyRecommender, histories: Histories, n: int, items: IdIndex) -> Ints:
    """The same for any histories."""
    codes = model.top(histories, n, model.allowed())[0]
    return np.append(items.find(model.items.series), -1)[codes]
