"""The bodies of requests and replies. Profiles are checked by the knowledge base, not here."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, WithJsonSchema

from .settings import MOST_ITEMS, MOST_PROFILES


def _whole(number: object) -> object:
    """To JSON, 5.0 is 5."""
    return int(number) if isinstance(number, float) and number.is_integer() else number


Profile = Annotated[dict[str, Any], WithJsonSchema({"type": "object", "title": "Profile"})]
Count = Annotated[int, Field(ge=0, le=MOST_ITEMS), BeforeValidator(_whole)]


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


class AboutPerson(Body):
    profile: Profile


class Recommend(AboutPerson):
    n: Count = 10
    among: list[str | int] | None = Field(default=None, description="The ids of the only items to consider.")


class Why(AboutPerson):
    subject: str | None = Field(
        None, description='A stereotype, a facet, facet.value, an item, or "sources". Without it, the model.'
    )
    kind: Literal["facet", "item", "sources"] | None = Field(
        None, description="For a name that means several things."
    )


class NextQuestion(AboutPerson):
    skipped: list[str] = Field(
        default=[], description="The keys of questions that are not to be asked again."
    )


class NextItem(AboutPerson):
    skipped: list[str] = Field(default=[], description="The ids of items that are not to be asked about.")


class Batch(Body):
    profiles: list[Profile] = Field(max_length=MOST_PROFILES)
    top: Count = Field(0, description="How many items to recommend to each.")


class Fault(BaseModel):
    error: str = Field(description="The cause, and the likely mend.")
    field: str | None = Field(description="The key, parameter or header at fault.")


class Reason(BaseModel):
    kind: str
    name: str
    weight: float


class Recommendation(BaseModel):
    item: str
    name: str
    score: float
    source: str = Field(description="The knowledge source that speaks most for it.")
    because: list[Reason]
    why: str = Field(description="The reasons in words.")


class AboutHistory(BaseModel):
    corrected_beliefs: dict[str, dict[str, float]] = Field({}, description="If the history changes any.")
    unknown_items: list[str] = Field([], description="What the history names, though it is no item.")


class Recommendations(AboutHistory):
    recommendations: list[Recommendation]


class Inference(AboutHistory):
    stereotypes: dict[str, float] = Field(description="The probability of each active one, highest first.")
    beliefs: dict[str, dict[str, float]] = Field(description="By facet and value, from -1 to 1.")
    forbidden: dict[str, list[str]] = Field(description="By facet, the values never to offer.")
    recommendations: list[Recommendation] = Field([], description="Only with a catalogue or ratings.")


class Inferences(BaseModel):
    results: list[Inference]


class Explanation(BaseModel, extra="allow"):
    kind: str
    subject: str
    summary: str
    details: list[str]
    parts: list["Explanation"] = []


class Question(BaseModel, extra="allow"):
    key: str = Field(description="The attribute's name, or a label for a tie.")
    text: str
    reason: str
    options: dict[str, dict[str, Any]] = Field(
        {}, description="Of a tie: what each answer adds to the profile."
    )


class Asked(BaseModel):
    question: Question | None


class Item(BaseModel):
    item: str | None
    name: str | None
    ratings: dict[str, float | None] = Field(description="For each answer, the rating to put in the history.")


class Finding(BaseModel, extra="allow"):
    code: str
    severity: Literal["error", "warning", "note"]
    file: str
    line: int
    column: int
    message: str


class Health(BaseModel):
    status: Literal["ok", "stale"] = Field(description="Stale: the last save did not load.")
    revision: str = Field("", description="Changes when other knowledge goes into service.")
    errors: list[Finding] = []
