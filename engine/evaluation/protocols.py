"""The experiments by name.

A protocol is a module with `SETTINGS`, `usual_methods(interactions)` and `run(experiment, settings)`.
"""

from collections.abc import Iterable, Mapping
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING

from ..errors import InputError
from ..text import quote, suggest

if TYPE_CHECKING:
    from ..tables.interactions import Interactions
    from ..tables.reading import TableSource
    from .experiment import Progress
    from .report import Report

PROTOCOLS = {"holdout": ".holdout", "accounts": ".accounts", "cold-start": ".cold_start"}


def protocol_named(name: str) -> ModuleType:
    if name not in PROTOCOLS:
        raise InputError(f"there is no protocol {quote(name)}; {suggest(str(name), PROTOCOLS)}", "protocol")
    return import_module(PROTOCOLS[name], __package__)


def evaluate(
    ratings: "TableSource | Interactions",
    methods: Iterable[str] | None = None,
    protocol: str = "holdout",
    *,
    options: Mapping[str, object] | None = None,
    items: "TableSource | None" = None,
    progress: "Progress" = lambda step, steps: None,
    **settings: object,
) -> "Report":
    """Compare methods, such as "ib" and "item-knn:k=40". Each takes those of `options` that it has."""
    from ..tables.interactions import Interactions
    from .contenders import contenders
    from .experiment import Experiment

    module = protocol_named(protocol)
    chosen = module.SETTINGS.parse(f"the protocol {protocol}", settings)
    interactions = Interactions.read(ratings, chosen.scale, chosen.like)
    common = dict(options or {}) | ({"half_life": chosen.half_life} if chosen.half_life else {})
    written = module.usual_methods(interactions) if methods is None else methods
    tested = contenders([written] if isinstance(written, str) else written, common, items)
    report: Report = module.run(Experiment(interactions, tested, common, progress, items), chosen)
    return report
