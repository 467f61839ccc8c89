"""What every request passes first: the key or the host is checked, and the outcome is counted."""

import hmac
from functools import lru_cache
from time import perf_counter

from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from steadyrec.serve.address import is_loopback
from steadyrec.serve.counters import Counters
from steadyrec.serve.protocol import KEY_VARIABLE

OPEN_PATHS = frozenset({"/ping", "/health", "/docs", "/openapi.json"})
"""These need no key: they hold no ratings, and probes and browsers cannot send one."""

_NO_KEY = JSONResponse(
    {"detail": "The API key is missing or wrong. Send it as 'Authorization: Bearer KEY', or as 'X-API-Key: KEY'."},
    401,
    {"WWW-Authenticate": "Bearer"},
)
_FOREIGN_HOST = JSONResponse(
    {"detail": f"Without an API key, the Host header must be localhost or a loopback address. Set {KEY_VARIABLE}."}, 403
)


class Gate:
    def __init__(self, app: ASGIApp, key: str | None, counters: Counters) -> None:
        self._app, self._key, self._counters = app, key.encode() if key else None, counters

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started, status = perf_counter(), 500

        async def send_noting_status(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            await self._handler(scope)(scope, receive, send_noting_status)
        finally:
            self._counters.count(getattr(scope.get("route"), "name", ""), status, perf_counter() - started)

    def _handler(self, scope: Scope) -> ASGIApp:
        if self._key is None:
            # A web page can point its own name at 127.0.0.1 (DNS rebinding), but the browser still sends that name.
            scope["trusted"] = all(_is_local(value) for name, value in scope["headers"] if name == b"host")
            return self._app if scope["trusted"] else _FOREIGN_HOST
        scope["trusted"] = any(hmac.compare_digest(offered, self._key) for offered in _offered_keys(scope))
        return self._app if scope["trusted"] or scope["path"] in OPEN_PATHS else _NO_KEY


@lru_cache(maxsize=16)
def _is_local(host_header: bytes) -> bool:
    host = host_header.decode("latin-1")
    name, colon, port = host.rpartition(":")
    return is_loopback((name if colon and port.isdigit() else host).removeprefix("[").removesuffix("]"))


def _offered_keys(scope: Scope) -> list[bytes]:
    headers = dict(scope["headers"])
    scheme, _, token = headers.get(b"authorization", b"").partition(b" ")
    return [token.strip() if scheme.lower() == b"bearer" else b"", headers.get(b"x-api-key", b"").strip()]
