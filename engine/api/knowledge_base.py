"""What `grundy.load` returns."""

import os
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypedDict

from ..advice.data import Data
from ..frames.loading import load_knowledge
from .loaded import LoadedKnowledge

if TYPE_CHECKING:
    from ..inference.questions import Question
    from ..inference.steps import Rules
    from ..tables import TableSource
    from ..tables.scale import DeclaredScale
    from .advisor import Advisor
    from .session import Session


class LoadOptions(TypedDict, total=False):
    """The keywords of `load`, but for `scale` and `feedback`, which `tune` and `audit` take themselves."""

    data: str | os.PathLike[str] | None
    items: "TableSource | None"
    users: "TableSource | None"
    ratings: "TableSource | None"
    events: "TableSource | None"
    fitted: str | os.PathLike[str] | None
    encoding: str | None
    separator: str | None
    header: int | None
    like: float | None


def load(
    source: str | os.PathLike[str],
    *,
    data: str | os.PathLike[str] | None = None,
    items: "TableSource | None" = None,
    users: "TableSource | None" = None,
    ratings: "TableSource | None" = None,
    events: "TableSource | None" = None,
    fitted: str | os.PathLike[str] | None = None,
    encoding: str | None = None,
    separator: str | None = None,
    header: int | None = None,
    scale: "DeclaredScale" = None,
    like: float | None = None,
    feedback: Mapping[str, float] | None = None,
) -> "KnowledgeBase":
    """Load a YAML file, a folder of them, or a bundled name. Raises KnowledgeError with every problem.

    `data` is the folder that holds the files named under `data:`; each table replaces one of those files.
    `fitted` is a file that `Advisor.save` wrote; it stands in for the ratings.
    The other keywords override the keys of the same name in the YAML.
    """
    tables = Data(load_knowledge(source)).replacing(
        data=data, items=items, users=users, ratings=ratings, events=events, fitted=fitted
    )
    return KnowledgeBase(
        tables.replacing(
            encoding=encoding, separator=separator, header=header, scale=scale, like=like, feedback=feedback
        )
    )


class KnowledgeBase(LoadedKnowledge):
    """Infers for one person or many, and opens sessions and the advisor. Immutable and thread-safe."""

    @cached_property
    def advisor(self) -> "Advisor":
        from .advisor import Advisor

        return Advisor(self)

    def session(
        self, profile: Mapping[str, Any] | None = None, rules: "type[Rules] | None" = None
    ) -> "Session":
        """A consultation with one person, for one thread. `rules` is a subclass of grundy.rules.Rules."""
        from .session import Session

        return Session(self, {} if profile is None else profile, rules)

    def next_question(self, profile: Mapping[str, Any], skipped: Iterable[str] = ()) -> "Question | None":
        """The question most worth asking, or None. It keeps no state: `skipped` has the keys not to ask.

        An attribute that the profile gives as None counts as skipped.
        """
        session = self.session(profile)
        session.skipped.update(skipped)
        return session.next_question()
