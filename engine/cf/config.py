"""The options that every method takes. A method adds its own in a subclass of `MethodConfig`."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from ..errors import InputError
from ..text import quote, suggest

Count = Annotated[int, Field(ge=1, le=1_000_000)]
Amount = Annotated[float, Field(ge=0, le=1e9)]
Positive = Annotated[float, Field(ge=1e-6, le=1e9)]
Rating = Annotated[float, Field(ge=-1e12, le=1e12)]
Factors = Annotated[int, Field(ge=1, le=1000)]
Iterations = Annotated[int, Field(ge=1, le=1000)]
ScaleOption = Annotated[tuple[Rating, Rating] | Literal["counts", "likes"] | None, Field(exclude=True)]
TableOption = Annotated[Any, Field(exclude=True, repr=False)]  # a file or frame, which is not saved


class DataConfig(BaseModel):
    """How ratings are to be understood."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    scale: ScaleOption = None
    like: Rating | None = None  # the lowest rating that is a like; by default, judged from the scale
    half_life: Positive | None = None  # in days

    @classmethod
    def parse(cls, method: str, given: Mapping[str, object]) -> Self:
        try:
            return cls.model_validate(given)
        except ValidationError as error:
            fault = error.errors()[0]
            name = str(fault["loc"][0])
            if fault["type"] == "extra_forbidden":
                message = f"{method} has no option {quote(name)}; {suggest(name, cls.model_fields)}"
            else:
                cause = fault["msg"].replace("Input should", "it should").split(", unable")[0]
                message = f"the option {name} of {method} cannot be {quote(fault['input'])}: {cause}"
            raise InputError(message, name) from None


class MethodConfig(DataConfig):
    """Which users a method learns from, and how its lists are made."""

    shared: bool = False  # share each list among the tastes of an account
    min_support: Count = 1  # learn only from users with at least so many ratings
    sample: Annotated[float, Field(gt=0, le=1)] = 1  # learn from this share of the users
    seed: Annotated[int, Field(ge=0, lt=2**32)] = 0
