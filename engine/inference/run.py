"""What a session needs to know about one person, from Experta or the Boolean formulas."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import NamedTuple

from ..frames.conditions import Case
from ..frames.knowledge import Knowledge
from ..frames.profile import Preferences, Profile
from ..threads import lazy
from .model import Model


class OpenStereotype(NamedTuple):
    """A stereotype with an unknown trigger, which the person has not rejected and which is not certain."""

    name: str
    lineage: list[str]  # itself, then its ancestors
    triggers: list[tuple[float, list[str]]]  # the unknown ones: probability, and the attributes lacking
    bans: list[tuple[str, str]]  # the facet values that it keeps banned, and that nothing bans for certain


class OpenTie(NamedTuple):
    """Two stereotypes of equal rank that contradict each other or, with `facet`, whose ratings conflict."""

    stereotypes: tuple[str, ...]  # sorted
    facet: str | None = None
    value: str | None = None  # set if they rate it with opposite signs


class BaseRun(ABC):
    def __init__(self, knowledge: Knowledge, profile: Profile, stated: Preferences) -> None:
        """`stated` is what the person says they like, from `ProfileReader.stated`."""
        self.knowledge, self.profile, self.stated = knowledge, profile, stated

    @lazy
    def case(self) -> Case:
        return self.knowledge.case(self.profile.attributes)

    @abstractmethod
    def model(self) -> Model: ...

    @abstractmethod
    def open_stereotypes(self) -> Iterable[OpenStereotype]:
        """In order of name."""

    @abstractmethod
    def ties(self) -> Iterable[OpenTie]:
        """In any order."""
