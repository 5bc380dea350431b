"""The expert's policy on knowledge sources: the `sources:` section."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from .attribute_types import BooleanAttribute, NumberAttribute
from .conditions import Condition
from .vocabulary import Attribute

Goal = Literal["picked", "liked"]

#: What a condition of the policy may speak of.
FACTS: dict[str, Attribute] = {
    **{name: NumberAttribute(name=name, min=0) for name in ("likes", "history", "stereotypes", "peers")},
    "shared": BooleanAttribute(name="shared"),
}


class Weighing(NamedTuple):
    when: Condition | None
    weights: Mapping[str, float]  # by source
