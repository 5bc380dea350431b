"""Middleware that checks the Host, Origin and token of every request, and adds the security headers."""

import hmac
import socket
from functools import lru_cache
from urllib.parse import urlsplit

from fastapi import Response
from fastapi.responses import RedirectResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ..api.reloading import log_bug
from ..text import quote
from .errors import crash_reply, error_reply
from .public import RateLimit
from .settings import ServerSettings, as_address, is_loopback

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src {pictures}; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors {framers}; require-trusted-types-for 'script'"
)
_HEADERS = [(b"cache-control", b"no-store"), (b"x-content-type-options", b"nosniff")]


def _page_headers(pictures: str, framers: str, readers: bytes) -> list[tuple[bytes, bytes]]:
    return [
        *_HEADERS,
        (b"content-security-policy", _POLICY.format(pictures=pictures, framers=framers).encode()),
        (b"cross-origin-resource-policy", readers),
        (b"referrer-policy", b"same-origin"),
    ]


_PAGE_HEADERS = _page_headers("'self'", "'none'", b"same-origin")


def is_for_visitors(path: str) -> bool:
    return path == "/ask" or path.startswith("/ask/")


def needs_no_token(path: str) -> bool:
    """These tell nothing of the knowledge or of people to somebody without the token."""
    return path in ("/", "/health") or path.startswith("/page/")


def _unauthorized() -> Response:
    message = 'Authorization: send the server\'s token, as "Bearer TOKEN"'
    return error_reply(401, message, "Authorization", {"www-authenticate": "Bearer"})


class AccessControl:
    """Sets `trusted` in the scope: the token was shown, or there is none and the server is not public."""

    def __init__(self, app: ASGIApp, settings: ServerSettings) -> None:
        self.app, self.settings = app, settings
        self.token = settings.token.encode() if settings.token else None
        own = () if settings.local else (settings.host, socket.gethostname())
        self.names = {name.lower() for name in (*own, *settings.hosts)}
        self.answers_to = lru_cache(64)(self._answers_to)
        framers = " ".join(["'self'", *settings.origins])
        self.visitors_headers = _page_headers("'self' https: http:", framers, b"cross-origin")
        self.rate = RateLimit(settings.per_minute)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        started = False

        async def send_marked(message: Message) -> None:
            nonlocal started
            if not started:
                started = True
                page = self.visitors_headers if is_for_visitors(scope["path"]) else _PAGE_HEADERS
                marks = _HEADERS if scope["method"] == "POST" else page
                message["headers"] = [*message["headers"], *marks]
            await send(message)

        try:
            await (self._refusal(scope) or self.app)(scope, receive, send_marked)
        except Exception as error:
            log_bug(error, "answering a request")
            if not started:
                await crash_reply()(scope, receive, send_marked)
        return None

    def _refusal(self, scope: Scope) -> Response | None:
        headers = dict(scope["headers"])
        host, origin = (
            headers.get(b"host", b"").decode("latin-1"),
            headers.get(b"origin", b"").decode("latin-1"),
        )
        if not self.answers_to(host):
            return error_reply(400, f"Host: this server is not {quote(host)}; see --allow-host", "Host")
        if origin and origin.partition("://")[2] != host and origin not in self.settings.origins:
            return error_reply(
                403, f"Origin: pages of {quote(origin)} may not call; see --allow-origin", "Origin"
            )
        public = self.settings.public
        scope["trusted"] = self._is_token(headers.get(b"authorization", b"")) if self.token else not public
        if scope["trusted"]:
            return None
        if public:
            return self._visitor_refusal(scope)
        return None if needs_no_token(scope["path"]) else _unauthorized()

    def _visitor_refusal(self, scope: Scope) -> Response | None:
        """Even this machine is a stranger here, since a reverse proxy calls from it."""
        if (path := scope["path"]) == "/health":
            return None
        if seconds := self.rate.wait((scope.get("client") or [""])[0]):
            message = f"this address has sent over {self.rate.most} requests in a minute"
            return error_reply(429, message, None, {"retry-after": str(seconds)})
        if is_for_visitors(path):
            return None
        if path == "/":
            return RedirectResponse("ask")
        return _unauthorized() if self.token else error_reply(404, "only /ask is served here", None)

    def _answers_to(self, host: str) -> bool:
        """Another site can point its own name at this machine, so only known names count."""
        try:
            name = urlsplit(f"//{host}").hostname or ""
        except ValueError:
            return False
        return (
            is_loopback(name) or name in self.names or not (self.settings.local or as_address(name) is None)
        )

    def _is_token(self, shown: bytes) -> bool:
        scheme, _, token = shown.partition(b" ")
        return scheme.lower() == b"bearer" and hmac.compare_digest(token.strip(), self.token or b"")
