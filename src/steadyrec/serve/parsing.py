"""From a request to an endpoint's arguments, or to a refusal that names the cause."""

from collections import defaultdict
from collections.abc import Callable, Coroutine
from typing import Any, get_type_hints
from urllib.parse import unquote_plus

from fastapi import FastAPI, HTTPException, Request, Response
from fastapi.responses import JSONResponse
from fastapi.routing import APIRoute
from pydantic import ValidationError
from starlette.convertors import PathConvertor, register_url_convertor
from starlette.types import Receive, Scope, Send

from steadyrec.errors import SteadyrecError
from steadyrec.serve.schemas import MOST_BODY_BYTES, MOST_ID_CHARACTERS

_REPEATABLE = ("only", "exclude")
_MOST_DETAIL_CHARACTERS = 400


class _AnyId(PathConvertor):
    regex = "(?s:.+)"  # slashes and line breaks too


register_url_convertor("any_id", _AnyId())


class DirectRoute(APIRoute):
    """FastAPI documents an endpoint from its signature, but the arguments come straight from pydantic.

    FastAPI's own way to them takes longer than ranking the items. An endpoint takes `query` or `body`, and perhaps
    `id` from the path, and returns a `Response`.
    """

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        hints = get_type_hints(self.endpoint)
        self._has_body = "body" in hints
        self._asked = hints["body" if self._has_body else "query"]

        async def handle(request: Request) -> Response:
            return await self.answer(request.scope, request.receive, dict(request.path_params))

        return handle

    async def answer(self, scope: Scope, receive: Receive, arguments: dict[str, Any]) -> Response:
        validator = self._asked.__pydantic_validator__
        try:
            if len(arguments.get("id", "")) > MOST_ID_CHARACTERS:
                raise HTTPException(422, f"An id may have {MOST_ID_CHARACTERS:,} characters at most.")
            if not self._has_body:
                arguments["query"] = validator.validate_python(_fields(scope))
            elif scope["query_string"]:
                raise HTTPException(422, "This route takes its options in the JSON body, not in the URL.")
            else:
                arguments["body"] = validator.validate_json(await _body(scope, receive), strict=True)
            response: Response = await self.endpoint(**arguments)
        except ValidationError as error:
            return _refusal(422, _cause(error, self._asked))
        except SteadyrecError as error:
            return _refusal(422, str(error))
        except HTTPException as error:
            return _refusal(error.status_code, error.detail)
        return response


class Shortcut:
    """Takes requests for direct routes past FastAPI's middleware and router. All others go the usual way."""

    def __init__(self, app: FastAPI) -> None:
        self._app, self._by_method = app, defaultdict[str, list[DirectRoute]](list)
        for route in app.routes:
            if isinstance(route, DirectRoute):
                for method in route.methods or ():
                    self._by_method[method].append(route)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        for route in self._by_method.get(scope["method"], ()):
            if match := route.path_regex.match(scope["path"]):
                scope["route"] = route
                response = await route.answer(scope, receive, match.groupdict())
                return await response(scope, receive, send)
        return await self._app(scope, receive, send)


def _fields(scope: Scope) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for field in scope["query_string"].decode(errors="replace").split("&"):
        if field:
            name, _, value = field.partition("=")
            if "%" in field or "+" in field:
                name, value = unquote_plus(name), unquote_plus(value)
            if name in _REPEATABLE:
                fields.setdefault(name, []).append(value)
            elif fields.setdefault(name, value) != value:
                raise HTTPException(422, f"{name} is given twice, with different values.")
    return fields


async def _body(scope: Scope, receive: Receive) -> bytearray:
    """Refused as soon as the announced or the received size passes the limit."""
    announced = next((float(value) for name, value in scope["headers"] if name == b"content-length"), 0)
    body, more = bytearray(), True
    while max(announced, len(body)) <= MOST_BODY_BYTES:
        if not more:
            return body
        message = await receive()
        if message["type"] == "http.disconnect":
            raise HTTPException(400, "The connection closed before the body was complete.")
        body += message["body"]
        more = message.get("more_body", False)
    raise HTTPException(413, f"The body may have {MOST_BODY_BYTES:,} bytes at most.")


def _cause(error: ValidationError, asked: Any) -> str:
    problem = error.errors(include_url=False, include_input=False, include_context=False)[0]
    steps = problem["loc"]
    if problem["type"] == "extra_forbidden":
        choices = f" (fields: {', '.join(asked.model_fields)})" if len(steps) == 1 else ""
        return f"There is no field {steps[-1]!r}{choices}."
    if steps and steps[-1] == "constrained-str":  # the first kind that an id was tried as
        place = ".".join(map(str, steps[:-1]))
        return f"{place}: An id is a whole number, or text of {MOST_ID_CHARACTERS:,} characters at most."
    return f"{'.'.join(map(str, steps)) or 'The body'}: {problem['msg']}."


def _refusal(status: int, detail: str) -> Response:
    if len(detail) > _MOST_DETAIL_CHARACTERS:
        detail = f"{detail[: _MOST_DETAIL_CHARACTERS // 2]} ... {detail[-_MOST_DETAIL_CHARACTERS // 2 :]}"
    return JSONResponse({"detail": detail}, status)
