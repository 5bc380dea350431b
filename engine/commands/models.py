"""What `fit`, `recommend` and `similar` share: from their arguments to ratings and fitted models."""

import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, fields
from functools import cached_property, wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from . import inputs, options
from .terminal import progress, say

if TYPE_CHECKING:
    import polars as pl

    from ..api.knowledge_base import KnowledgeBase, LoadOptions
    from ..cf.base import AnyRecommender
    from ..tables.table import Table
    from ..tables.titles import Titles

DEFAULT_METHOD = "ib"

method = click.option("-m", "--method", help=f"Such as item-knn, lsa or ease.  [default: {DEFAULT_METHOD}]")
count = click.option(
    "-n", "--top", "n", type=click.IntRange(1), default=10, show_default=True, help="How many."
)


def _settings(_context: click.Context, _option: click.Parameter, given: tuple[str, ...]) -> tuple[str, ...]:
    if bad := [setting for setting in given if "=" not in setting]:
        raise click.BadParameter(f'write "{bad[0]}" as NAME=VALUE, such as k=40')
    return given


_DATA_OPTIONS = (
    click.option(
        "-s",
        "--set",
        "settings",
        multiple=True,
        callback=_settings,
        metavar="NAME=VALUE",
        help="An option of the method, such as k=40.",
    ),
    click.option("--half-life", type=float, metavar="DAYS", help="Let ratings fade with age."),
    click.option("--items", type=options.FILE, help="A table of the items' names and attributes."),
)


@dataclass
class RatingsSource:
    """A file of ratings or a saved model, and how to read it."""

    source: Path
    settings: tuple[str, ...]
    half_life: float | None
    items: Path | None
    declared: dict[str, Any]  # the keywords of `read_ratings`

    @property
    def options(self) -> dict[str, Any]:
        named = {"like": self.declared.get("like"), "half_life": self.half_life}
        pairs = (setting.split("=", 1) for setting in self.settings)
        given = {name.strip().replace("-", "_"): value.strip() for name, value in pairs}
        return given | {name: value for name, value in named.items() if value is not None}

    def knowledge(self, tables: "LoadOptions", **of_methods: object) -> "KnowledgeBase | None":
        """The knowledge base, if the source is one. Options of the other kind of source are refused."""
        if not inputs.is_knowledge(self.source):
            refuse(tables, f"needs a knowledge base, and {self.source} is none")
            return None
        declared = dict(self.declared)
        own = {"half-life": self.half_life} | {key: declared.pop(key, None) for key in ("columns", "rename")}
        refuse(own | of_methods, "is for a file of ratings, not for a knowledge base")
        return inputs.load(self.source, {**declared, **tables, "items": self.items})

    @cached_property
    def saved(self) -> "AnyRecommender | None":
        from ..cf.methods import load_model
        from ..numeric.archive import is_archive

        return load_model(self.source) if is_archive(self.source) else None

    @cached_property
    def ratings(self) -> "pl.DataFrame":
        from ..tables.ratings import read_ratings

        return read_ratings(self.source, **self.declared)

    @cached_property
    def catalogue(self) -> "Table | None":
        from ..tables.reading import read_table

        return read_table(self.items, encoding=self.declared.get("encoding")) if self.items else None

    @cached_property
    def titles(self) -> "Titles":
        from ..cf.content.titles import read_titles

        if self.catalogue is None:
            return read_titles(None)
        rated = self.saved.interactions.items.series if self.saved else self.ratings["item"].unique()
        return read_titles(self.catalogue, rated)

    def fit(self, name: str | None) -> "AnyRecommender":
        from ..cf.methods import config_for, fit

        name, given = name or DEFAULT_METHOD, self.options
        if self.catalogue is not None and (name == "content" or "fill" in given):
            given["items"] = self.catalogue
        config_for(name, given)  # a slip should not wait for a large file to be read
        with progress() as bars:
            bars.add_task(f"Fitting {name}", total=None)
            return fit(name, self.ratings, **given)

    def model(self, name: str | None) -> "AnyRecommender":
        if self.saved is None:
            return self.fit(name)
        if self.options or self.declared.keys() - {"encoding"} or name not in (None, self.saved.name):
            raise click.UsageError(
                f"{self.source} is fitted already; give the method and its options to grundy fit"
            )
        return self.saved


def refuse(given: Mapping[str, object], why: str) -> None:
    for name in (name for name, value in given.items() if value not in (None, ())):
        raise click.UsageError(f"--{name} {why}")


def with_data(command: Callable[..., None]) -> Callable[..., None]:
    """Gather the argument `source` and the options on reading it into a first argument, a RatingsSource."""

    @wraps(command)
    def gathered(**given: Any) -> None:
        data = RatingsSource(*(given.pop(field.name) for field in fields(RatingsSource)))
        with _warnings_said():
            command(data, **given)

    decorated = options.declarations()(gathered)
    for option in reversed(_DATA_OPTIONS):
        decorated = option(decorated)
    return decorated


@contextmanager
def _warnings_said() -> Iterator[None]:
    with warnings.catch_warnings():
        warnings.simplefilter("always", UserWarning)
        warnings.showwarning = lambda message, *_args, **_kwargs: say(f"warning: {message}")
        yield
