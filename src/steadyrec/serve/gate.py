"""What every request passes first: its size and its key or host are checked, and the outcome is counted."""

import hmac
from functools import lru_cache
from time import perf_counter

from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from steadyrec.serve import metrics
from steadyrec.serve.address import KEY_VARIABLE, is_loopback
from steadyrec.serve.schemas import MOST_BODY_BYTES

OPEN_PATHS = frozenset({"/ping", "/health", "/docs", "/openapi.json"})
"""These need no key: they hold no ratings, and probes and browsers cannot send one."""
MOST_URL_BYTES, MOST_HEAD_BYTES = 2**16, 2**17
_MOST_DETAIL_CHARACTERS = 400


def refusal(status: int, detail: str) -> Response:
    if len(detail) > _MOST_DETAIL_CHARACTERS:
        detail = f"{detail[: _MOST_DETAIL_CHARACTERS // 2]} ... {detail[-_MOST_DETAIL_CHARACTERS // 2 :]}"
    return JSONResponse({"detail": detail}, status, {"WWW-Authenticate": "Bearer"} if status == 401 else None)


TOO_LARGE = refusal(413, f"The body may have {MOST_BODY_BYTES:,} bytes at most.")
_TOO_LONG = PlainTextResponse(
    f"The URL may have {MOST_URL_BYTES:,} bytes at most, and {MOST_HEAD_BYTES:,} with the headers.", 400
)
_NO_KEY = refusal(
    401, "The API key is missing or wrong. Send it as 'Authorization: Bearer KEY', or as 'X-API-Key: KEY'."
)
_FOREIGN_HOST = refusal(
    403, f"Without an API key, the Host header must be localhost or a loopback address. Set {KEY_VARIABLE}."
)


class Gate:
    def __init__(self, app: ASGIApp, key: str | None) -> None:
        self._app, self._key = app, key.encode() if key else None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started, status = perf_counter(), 500

        async def send_noting_status(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            await (self._refusal(scope) or self._app)(scope, receive, send_noting_status)
        finally:
            route = getattr(scope.get("route"), "name", "other")  # never the path, which would add a series for each id
            metrics.REQUESTS.labels(route, status).inc()
            metrics.SECONDS.labels(route).observe(perf_counter() - started)

    def _refusal(self, scope: Scope) -> Response | None:
        headers, url_bytes = dict(scope["headers"]), len(scope["raw_path"]) + len(scope["query_string"])
        if url_bytes > MOST_URL_BYTES or url_bytes + sum(len(a + b) for a, b in scope["headers"]) > MOST_HEAD_BYTES:
            return _TOO_LONG
        if self._key is None:
            # A web page can point its own name at 127.0.0.1 (DNS rebinding), but the browser still sends that name.
            scope["trusted"] = _is_local(headers.get(b"host", b"localhost"))
            if not scope["trusted"]:
                return _FOREIGN_HOST
        else:
            scheme, _, token = headers.get(b"authorization", b"").partition(b" ")
            offered = (token if scheme.lower() == b"bearer" else b"", headers.get(b"x-api-key", b""))
            scope["trusted"] = any(hmac.compare_digest(each.strip(), self._key) for each in offered)
            if not scope["trusted"] and scope["path"] not in OPEN_PATHS:
                return _NO_KEY
        # Every body is JSON, whatever it is called: `curl -d` calls it a form. Without a type, FastAPI parses it.
        scope["headers"] = [header for header in scope["headers"] if header[0] != b"content-type"]
        return TOO_LARGE if int(headers.get(b"content-length", 0)) > MOST_BODY_BYTES else None


@lru_cache(maxsize=16)
def _is_local(host_header: bytes) -> bool:
    host = host_header.decode("latin-1")
    name, colon, port = host.rpartition(":")
    return is_loopback((name if colon and port.isdigit() else host).removeprefix("[").removesuffix("]"))
