"""The recipe for a new attribute type in docs/architecture.md, followed for two types."""

import pytest

import grundy
from grundy.frames import validation
from grundy.frames.attribute_types import ATTRIBUTE_TYPES
from grundy.frames.scalars import read_number
from grundy.frames.vocabulary import Attribute

KNOWLEDGE = """
    attributes:
      spare: {type: duration}
      code: {type: postcode}
    facets:
      trip: {values: [long, near]}
    stereotypes:
      idle: {triggers: [{when: spare > 80, probability: 0.5}], ratings: {trip: {long: 1}}}
      local: {triggers: [{when: code == "ab1 2cd", probability: 0.5}], ratings: {trip: {near: 1}}}
"""


class Duration(Attribute):
    type, sort = "duration", "number"

    def parse(self, raw):
        hours, colon, minutes = str(raw).partition(":")
        return 60 * read_number(hours) + read_number(minutes) if colon else read_number(raw)

    def json_schema(self):
        return {"type": ["string", "number"]}


class Postcode(Attribute):
    type, sort = "postcode", "text"

    def parse(self, raw):
        return str(raw).replace(" ", "").upper()

    def json_schema(self):
        return {"type": "string"}


@pytest.fixture
def path(monkeypatch, write):
    for kind in (Duration, Postcode):
        monkeypatch.setitem(ATTRIBUTE_TYPES, kind.type, kind)
    declared = validation._schema()["properties"]["attributes"]["additionalProperties"]["properties"]["type"]
    monkeypatch.setitem(declared, "enum", list(ATTRIBUTE_TYPES))
    return write("types.yaml", KNOWLEDGE)


def test_a_new_type_is_read_alike_on_every_path(path, write):
    kb, profile = grundy.load(path), {"spare": "1:30", "code": "Ab12 cd"}
    assert (
        kb.infer(profile).beliefs == kb.session(profile).model.beliefs == {"trip": {"long": 0.5, "near": 0.5}}
    )
    assert kb.infer_many([profile]).rows() == [(0.5, 0.5)]
    assert kb.infer_many(write("users.csv", "spare,code\n1:30,ab12cd\n20,XY1\n")).rows() == [
        (0.5, 0.5),
        (0, 0),
    ]
    assert [each.code for each in grundy.check(path).findings] == ["nobody-fits"]
