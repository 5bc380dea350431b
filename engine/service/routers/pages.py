"""The files of the expert's page. They hold nothing of the knowledge."""

from importlib import resources
from pathlib import PurePath

from fastapi import APIRouter, HTTPException, Response

router = APIRouter(include_in_schema=False)

_MEDIA = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}


def static_files(folder: str) -> dict[str, tuple[bytes, str]]:
    """By name, the content and media type of each file in a folder of this package."""
    return {
        file.name: (file.read_bytes(), media)
        for file in resources.files("grundy.service").joinpath(folder).iterdir()
        if (media := _MEDIA.get(PurePath(file.name).suffix))
    }


def file_reply(files: dict[str, tuple[bytes, str]], name: str) -> Response:
    if name not in files:
        raise HTTPException(404)
    content, media = files[name]
    return Response(content, media_type=media)


_FILES = static_files("page")


@router.api_route("/", methods=["GET", "HEAD"])
async def index() -> Response:
    return await page_file("index.html")


@router.api_route("/page/{name}", methods=["GET", "HEAD"])
async def page_file(name: str) -> Response:
    return file_reply(_FILES, name)
