"""What every protocol is given."""

from collections.abc import Callable, Iterator, Mapping
from typing import Annotated, Any, NamedTuple

from pydantic import Field

from ..cf.base import AnyRecommender
from ..cf.config import DataConfig
from ..tables.interactions import Interactions
from ..tables.reading import TableSource
from ..text import counted
from .contenders import Contender, fitted
from .splits import is_like

Progress = Callable[[str, int], None]  # is told what starts now, and how many such steps there are in all


class ProtocolSettings(DataConfig):
    """A protocol adds its own in a subclass."""

    runs: Annotated[int, Field(ge=1, le=1000)] = 5  # folds, periods or seeds
    seed: Annotated[int, Field(ge=0, lt=2**32)] = 0


class Experiment(NamedTuple):
    interactions: Interactions
    contenders: list[Contender]
    common: Mapping[str, Any]  # the options given for all methods
    progress: Progress
    items: TableSource | None = None  # their table

    def models(self, training: Interactions, rounds: int) -> Iterator[tuple[str, AnyRecommender]]:
        """Each contender's label and model in turn, in one of so many rounds."""
        models = fitted(self.contenders, training)
        for contender in self.contenders:
            self.progress(contender.label, rounds * len(self.contenders))
            yield next(models)


def described(interactions: Interactions) -> str:
    """What the data hold, and what counts as a like."""
    liked = is_like(interactions)
    size = f"by {counted(len(interactions.users), 'user')} of {counted(len(interactions.items), 'item')}"
    if liked.all():
        return f"{counted(len(liked), 'like')} {size}."
    return f"{counted(len(liked), 'rating')} {size}; a like is {interactions.like:g} or more."
