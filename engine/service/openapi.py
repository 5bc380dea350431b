"""The OpenAPI description, which spells out the profile of the knowledge in service."""

import datetime
from typing import Any

from fastapi import Request
from fastapi.openapi.utils import get_openapi
from fastapi.responses import JSONResponse

from ..api.knowledge_base import KnowledgeBase
from ..api.reloading import Snapshot
from ..errors import InputError
from ..frames.expectations import read_tests
from ..frames.knowledge import Knowledge
from ..frames.scalars import MOST_LETTERS
from ..frames.vocabulary import Attribute
from .access import needs_no_token
from .routers import advice, explanations, questions
from .routing import CurrentSnapshot, at_most, json_router
from .schemas import RawProfile, Reply
from .storing import Visit

router = json_router(include_in_schema=False)

Schema = dict[str, Any]
_TEXT = {"type": "string", "maxLength": MOST_LETTERS}


@router.get("/openapi.json", dependencies=[at_most(1)])
def openapi(request: Request, snapshot: CurrentSnapshot) -> JSONResponse:
    knowledge = snapshot.kb.knowledge
    title, routes = f"Grundy: {knowledge.name}", request.app.routes
    document = get_openapi(title=title, version="1", description=str(knowledge.description), routes=routes)
    _link_profiles(document)
    document["components"]["schemas"]["Profile"] = _profile(knowledge)
    for path, (body, reply) in _examples(snapshot).items():
        operation = document["paths"][path]["post"]
        operation["requestBody"]["content"]["application/json"]["example"] = body
        operation["responses"]["200"]["content"]["application/json"]["example"] = reply.model_dump(
            mode="json"
        )
    if request.app.state.settings.token:
        document["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
        for path, operations in document["paths"].items():
            for operation in operations.values():
                operation["security"] = [] if needs_no_token(path) else [{"token": []}]
    return JSONResponse(document)


def _link_profiles(part: object) -> None:
    """Turns the schema of each RawProfile into a reference to the full one."""
    if not isinstance(part, dict):
        return
    if part.get("x-profile"):
        part.clear()
        part["$ref"] = "#/components/schemas/Profile"
    for inner in part.values():
        _link_profiles(inner)


def _examples(snapshot: Snapshot) -> dict[str, tuple[object, Reply]]:
    """By path, a body and its real reply, about the person of the knowledge's first test."""
    profile = _example_profile(snapshot.kb)
    inferred = advice.InferReply.model_validate(advice.inference(snapshot, profile, advice.DEFAULT_TOP))
    about = {"profile": profile}
    why, few = about | {"subject": next(iter(inferred.stereotypes), None)}, about | {"n": 3}
    batch = {"profiles": [profile], "top": advice.DEFAULT_TOP}
    visit = Visit(snapshot, profile)
    listed = advice.recommendation(advice.RecommendRequest.model_validate(few), *visit)
    return {
        "/v1/infer": (profile, inferred),
        "/v1/recommend": (few, advice.RecommendReply.model_validate(listed)),
        "/v1/batch": (batch, advice.BatchReply.of(snapshot, {"results": [inferred]})),
        "/v1/why": (why, explanations.explanation(explanations.WhyRequest.model_validate(why), *visit)),
        "/v1/next-question": (
            about,
            questions.question_for(questions.NextQuestionRequest(profile=profile), *visit),
        ),
        "/v1/next-item": (about, questions.item_for(questions.NextItemRequest(profile=profile), *visit)),
    }


def _example_profile(kb: KnowledgeBase) -> RawProfile:
    for test in read_tests(kb.knowledge):
        try:
            return kb.reader.read(test.profile).to_dict() if "user" not in test.profile else {}
        except InputError:
            continue
    return {}


def _profile(knowledge: Knowledge) -> Schema:
    attributes = knowledge.attributes.values()
    names = _list_of(_one_of(list(knowledge.stereotypes)))
    rating = {"type": "number", "minimum": -1, "maximum": 1}
    prefers = {name: _object(dict.fromkeys(each.values, rating)) for name, each in knowledge.facets.items()}
    opinion = {"anyOf": [{"type": ["number", "null"]}, {"enum": ["like", "dislike"]}]}
    ratings = {"type": "object", "additionalProperties": opinion, "propertyNames": _TEXT}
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
    about = str(attribute.description or attribute.ask)
    return attribute.json_schema() | ({"description": about} if about else {})


def _year(attribute: Attribute) -> Schema:
    now = datetime.date.today().year
    years = {"minimum": max(1000, now - attribute.max), "maximum": now - max(0, attribute.min)}
    return {"type": "integer", **years, "description": f"Gives {attribute.name}. A date as text serves too."}


def _one_of(words: list[str]) -> Schema:
    return {"type": "string", "enum": words}


def _list_of(member: Schema) -> Schema:
    return {"type": "array", "items": member}


def _object(properties: Schema) -> Schema:
    return {"type": "object", "properties": properties, "additionalProperties": False}


def _or_null(schema: Schema) -> Schema:
    about = {key: schema[key] for key in ("description",) if key in schema}
    return {"anyOf": [{key: schema[key] for key in schema if key not in about}, {"type": "null"}], **about}
