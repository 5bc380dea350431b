"""What every protocol is given."""

from collections.abc import Callable, Iterator, Mapping
from typing import Annotated, Any, NamedTuple

from pydantic import Field

from ..cf.feedback import Feedback
from ..cf.model import Model
from ..cf.options import ReadingOptions
from ..text import counted
from .contenders import Contender, fitted
from .splits import is_like

Progress = Callable[[str, int], None]  # is told what starts now, and how many such steps there are in all


class Settings(ReadingOptions):
    """A protocol adds its own in a subclass."""

    runs: Annotated[int, Field(ge=1, le=1000)] = 5  # folds, periods or seeds
    seed: Annotated[int, Field(ge=0, lt=2**32)] = 0


class Experiment(NamedTuple):
    feedback: Feedback
    contenders: list[Contender]
    common: Mapping[str, Any]  # the options given for all methods
    progress: Progress
    items: Any = None  # their table

    def models(self, training: Feedback, rounds: int) -> Iterator[tuple[str, Model[Any]]]:
        """Each contender's label and model in turn, in one of so many rounds."""
        models = fitted(self.contenders, training)
        for contender in self.contenders:
            self.progress(contender.label, rounds * len(self.contenders))
            yield next(models)


def described(feedback: Feedback) -> str:
    """What the data hold, and what counts as a like."""
    liked = is_like(feedback)
    size = f"by {counted(len(feedback.users), 'user')} of {counted(len(feedback.items), 'item')}"
    if liked.all():
        return f"{counted(len(liked), 'like')} {size}."
    return f"{counted(len(liked), 'rating')} {size}; a like is {feedback.like:g} or more."
