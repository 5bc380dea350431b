"""What the bodies of requests and replies have in common. Each router declares its own from these."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, WithJsonSchema

from ..api.reloading import Snapshot
from .errors import revision_keys
from .settings import MOST_ITEMS


def whole(number: object) -> object:
    """To JSON, 5.0 is 5."""
    return int(number) if isinstance(number, float) and number.is_integer() else number


#: The knowledge base checks it, and openapi.py describes it.
RawProfile = Annotated[dict[str, object], WithJsonSchema({"type": "object", "x-profile": True})]
ItemCount = Annotated[int, Field(ge=0, le=MOST_ITEMS), BeforeValidator(whole)]


class RequestBody(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


class ProfileRequest(RequestBody):
    profile: RawProfile


class VisitRequest(ProfileRequest):
    visitor: str | None = Field(
        default=None,
        description="With a store: what tells a returning person who is no `user`, such as a cookie.",
    )


class PersonRequest(VisitRequest):
    variant: Literal["A", "B"] | None = Field(
        default=None, description="With --variant: the version to use in place of the person's own."
    )


class ReplyPart(BaseModel, extra="allow"):
    """Keys that it does not declare are passed on."""


def omitted_if_none(description: str) -> Any:
    """The default of a key that a reply has only when there is something to say."""
    return Field(None, description=description, exclude_if=lambda value: value is None)


class Reply(ReplyPart):
    revision: str = Field(description="A hash of the YAML and the tables that gave this reply.")
    stale: bool | None = omitted_if_none("True if the files have changed since, and are not in service.")
    variant: str | None = omitted_if_none("A or B, on a server that splits people between two versions.")

    @classmethod
    def of(cls, snapshot: Snapshot, content: Mapping[str, object]) -> Self:
        return cls.model_validate({**content, **revision_keys(snapshot)})


class ErrorReply(ReplyPart):
    error: str = Field(description="The cause, and a hint on how to correct it.")
    field: str | None = Field(description="The key, parameter or header at fault.")
