"""The OpenAPI description, which spells out the profile of the knowledge in service."""

import datetime
import math
from typing import Any

import orjson
from fastapi import FastAPI
from fastapi.openapi.utils import get_openapi
from pydantic import BaseModel

from ..errors import InputError
from ..frames.expectations import read_tests
from ..frames.knowledge import Knowledge
from ..frames.scalars import MOST_LETTERS
from ..frames.vocabulary import Attribute, Valued
from . import answers, shapes
from .editions import Edition
from .guard import is_public

Schema = dict[str, Any]
_PROFILE = {"$ref": "#/components/schemas/Profile"}
_TEXT = {"type": "string", "maxLength": MOST_LETTERS}


def takes(shape: type[BaseModel] | None) -> Schema:
    """An operation's request body; without a shape, a bare profile."""
    schema = _with_profile(shape.model_json_schema()) if shape else _PROFILE
    return {"requestBody": {"required": True, "content": {"application/json": {"schema": schema}}}}


def _with_profile(schema: Any) -> Any:
    if not isinstance(schema, dict):
        return schema
    if schema.get("title") == "Profile":
        return _PROFILE
    return {key: _with_profile(part) for key, part in schema.items()}


def describe(app: FastAPI, edition: Edition, needs_token: bool) -> Schema:
    knowledge = edition.kb.knowledge
    document = get_openapi(
        title=f"Grundy: {knowledge.name}", version="1", description=knowledge.description, routes=app.routes
    )
    document["components"]["schemas"]["Profile"] = _profile(knowledge)
    for path, (body, answer) in _examples(edition).items():
        operation = document["paths"][path]["post"]
        operation["requestBody"]["content"]["application/json"]["example"] = body
        operation["responses"]["200"]["content"]["application/json"]["example"] = answer
    if needs_token:
        document["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
        for path, operations in document["paths"].items():
            for operation in operations.values():
                operation["security"] = [] if is_public(path) else [{"token": []}]
    return document


def _examples(edition: Edition) -> dict[str, tuple[Any, Any]]:
    """Real answers about the person of the knowledge's first test."""
    profile = _somebody(edition)
    report, about = orjson.loads(edition.report(profile, 5)), {"profile": profile}
    subject = about | {"subject": next(iter(report["stereotypes"]), None)}
    return {
        "/v1/infer": (profile, report),
        "/v1/recommend": (
            about | {"n": 3},
            answers.recommend(edition, shapes.Recommend(profile=profile, n=3)),
        ),
        "/v1/why": (subject, answers.why(edition, shapes.Why.model_validate(subject))),
        "/v1/next-question": (about, answers.next_question(edition, shapes.NextQuestion(profile=profile))),
        "/v1/next-item": (about, answers.next_item(edition, shapes.NextItem(profile=profile))),
        "/v1/batch": ({"profiles": [profile], "top": 5}, {"results": [report]}),
    }


def _somebody(edition: Edition) -> dict[str, Any]:
    for test in read_tests(edition.kb.knowledge):
        try:
            return edition.kb.reader.read(test.profile).to_dict() if "user" not in test.profile else {}
        except InputError:
            continue
    return {}


def _profile(knowledge: Knowledge) -> Schema:
    attributes = knowledge.attributes.values()
    names = _list_of(_one_of(list(knowledge.stereotypes)))
    rating = {"type": "number", "minimum": -1, "maximum": 1}
    prefers = {name: _object(dict.fromkeys(each.values, rating)) for name, each in knowledge.facets.items()}
    ratings = {"type": "object", "additionalProperties": {"type": ["number", "null"]}, "propertyNames": _TEXT}
    keys = {
        **{each.name: _attribute(each) for each in attributes},
        **{each.years_since: _year(each) for each in attributes if each.years_since},
        "is": names | {"description": "Stereotypes that the person claims."},
        "is_not": names | {"description": "Stereotypes that the person rejects."},
        "prefers": _object(prefers) | {"description": "The person's own ratings, by facet and value."},
        "history": {"anyOf": [_list_of(_TEXT), ratings], "description": "Liked items, or ratings by item."},
        "user": _TEXT | {"description": "An id in the data."},
        "shared": {"type": "boolean", "description": "Several people use this account."},
    }
    return _object({key: _or_null(schema) for key, schema in keys.items()}) | {
        "description": "What is known about a person; null means asked in vain. Looser spellings are read "
        'too, such as "27" for 27, aliases and other letter case.'
    }


def _attribute(attribute: Attribute) -> Schema:
    limits = {"minimum": attribute.min, "maximum": attribute.max}
    schemas: dict[str, Schema] = {
        "number": {"type": "number"},
        "event": {"type": "integer"},
        "boolean": {"type": "boolean"},
        "set": _list_of(_word(attribute)),
    }
    about = attribute.description or attribute.ask
    return (
        schemas.get(attribute.type, _word(attribute))
        | {key: limit for key, limit in limits.items() if attribute.numeric and math.isfinite(limit)}
        | ({"description": about} if about else {})
    )


def _year(attribute: Attribute) -> Schema:
    now = datetime.date.today().year
    years = {"minimum": max(1000, now - attribute.max), "maximum": now - max(0, attribute.min)}
    return {"type": "integer", **years, "description": f"Gives {attribute.name}. A date as text serves too."}


def _word(declared: Valued) -> Schema:
    return _TEXT if declared.open else _one_of(list(declared.values))


def _one_of(words: list[str]) -> Schema:
    return {"type": "string", "enum": words}


def _list_of(member: Schema) -> Schema:
    return {"type": "array", "items": member}


def _object(properties: Schema) -> Schema:
    return {"type": "object", "properties": properties, "additionalProperties": False}


def _or_null(schema: Schema) -> Schema:
    about = {key: schema[key] for key in ("description",) if key in schema}
    return {"anyOf": [{key: schema[key] for key in schema if key not in about}, {"type": "null"}], **about}
