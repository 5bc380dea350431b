"""JSON in and out."""

import codecs
import json
from collections.abc import Mapping
from itertools import chain
from typing import Any, TypeVar

import orjson
from fastapi import Request, Response
from pydantic import BaseModel, ValidationError

from ..errors import InputError
from ..text import quote, suggest
from .settings import MOST_BYTES, MOST_DEPTH

Shape = TypeVar("Shape", bound=BaseModel)


class Refusal(InputError):
    """Bad input with a status of its own; any other gets 422."""

    def __init__(self, status: int, message: str, field: str | None = None) -> None:
        super().__init__(message, field)
        self.status = status


def reply(content: object, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    """Bytes are JSON already."""
    return Response(
        content if type(content) is bytes else orjson.dumps(content), status, headers, "application/json"
    )


def fault(status: int, message: str, field: str | None, headers: Mapping[str, str] | None = None) -> Response:
    return reply({"error": message, "field": field}, status, headers)


def apology() -> Response:
    return fault(500, "this is a bug in Grundy; see its log", None)


async def read_body(request: Request, most: int = MOST_BYTES) -> bytes:
    chunks, size, more = [], 0, True
    while more:
        message = await request.receive()
        if message["type"] != "http.request":
            raise Refusal(400, "body: it was cut off", "body")
        chunks.append(chunk := message.get("body", b""))
        if (size := size + len(chunk)) > most:
            raise Refusal(413, f"body: it is larger than the limit of {most >> 20} MB", "body")
        more = message.get("more_body", False)
    return b"".join(chunks)


def parse_object(body: bytes) -> dict[str, Any]:
    """Whatever its Content-Type says, a body is JSON."""
    try:
        parsed = orjson.loads(body.removeprefix(codecs.BOM_UTF8))
    except orjson.JSONDecodeError as error:
        cause = f"line {error.lineno}, column {error.colno}: {error.msg}" if body else "it is empty"
        raise Refusal(400, f"body: this is not JSON in UTF-8; {cause}", "body") from None
    if type(parsed) is not dict:
        raise InputError('body: it must be a JSON object, as in {"name": value}', "body")
    if body.count(b"[") + body.count(b"{") > MOST_DEPTH and _is_too_deep(parsed):
        raise Refusal(400, f"body: it is nested more than {MOST_DEPTH} deep", "body")
    if body.count(b":") > len(parsed):  # or else no key can have been given twice
        json.loads(body, object_pairs_hook=_refuse_twins)
    return parsed


def _is_too_deep(parsed: dict[str, Any]) -> bool:
    level: list[Any] = [parsed]
    for _ in range(MOST_DEPTH):
        parts = chain.from_iterable(each.values() if type(each) is dict else each for each in level)
        level = [part for part in parts if type(part) in (dict, list)]
    return bool(level)


def _refuse_twins(pairs: list[tuple[str, Any]]) -> None:
    seen = set()
    for key, _ in pairs:
        if key in seen:
            raise InputError(f"{key}: it is given twice", key)
        seen.add(key)


def shaped(body: bytes, shape: type[Shape]) -> Shape:
    try:
        return shape.model_validate(parse_object(body))
    except ValidationError as error:
        first = min(error.errors(), key=lambda each: each["type"] != "extra_forbidden")
    key, *inner = first["loc"]
    field = str(key) + "".join(f"[{step}]" for step in inner if isinstance(step, int))
    if first["type"] == "extra_forbidden":
        raise InputError(
            f"{quote(key)} is not a key of this body; {suggest(field, shape.model_fields)}", field
        )
    raise InputError(f"{field}: {first['msg'].removeprefix('Input ')}", field)
