"""From a request to an endpoint's arguments, or to a refusal that names the cause."""

import inspect
from collections.abc import Callable, Coroutine
from typing import Any, get_type_hints
from urllib.parse import unquote_plus

from fastapi import HTTPException, Request, Response
from fastapi.routing import APIRoute
from pydantic import ValidationError
from starlette.convertors import PathConvertor, register_url_convertor

from steadyrec.errors import SteadyrecError
from steadyrec.serve.schemas import MOST_BODY_BYTES, MOST_ID_CHARACTERS

_REPEATABLE = ("only", "exclude")
_MOST_DETAIL_CHARACTERS = 400


class _AnyId(PathConvertor):
    regex = "(?s:.+)"  # slashes and line breaks too


register_url_convertor("any_id", _AnyId())


class DirectRoute(APIRoute):
    """FastAPI documents an endpoint from its signature, but the arguments come straight from pydantic.

    FastAPI's own way to the same arguments takes longer than ranking the items. An endpoint takes any of `id` (from
    the path), `query`, `body` and `request`, and returns a `Response`.
    """

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        endpoint, names = self.endpoint, inspect.signature(self.endpoint).parameters
        hints = get_type_hints(endpoint)
        query, body, takes_request = hints.get("query"), hints.get("body"), "request" in names

        async def handle(request: Request) -> Response:
            arguments = dict(request.scope["path_params"])
            try:
                if len(arguments.get("id", "")) > MOST_ID_CHARACTERS:
                    raise HTTPException(422, f"An id may have {MOST_ID_CHARACTERS:,} characters at most.")
                if query:
                    arguments["query"] = query.__pydantic_validator__.validate_python(_fields(request))
                if body:
                    if request.scope["query_string"]:
                        raise HTTPException(422, "This route takes its options in the JSON body, not in the URL.")
                    arguments["body"] = body.__pydantic_validator__.validate_json(await _body(request), strict=True)
                if takes_request:
                    arguments["request"] = request
                response: Response = await endpoint(**arguments)
            except ValidationError as error:
                raise HTTPException(422, _shortened(_cause(error, query or body))) from None
            except SteadyrecError as error:
                raise HTTPException(422, _shortened(str(error))) from None
            return response

        return handle


def _fields(request: Request) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for field in request.scope["query_string"].decode(errors="replace").split("&"):
        if field:
            name, _, value = field.partition("=")
            if "%" in field or "+" in field:
                name, value = unquote_plus(name), unquote_plus(value)
            if name in _REPEATABLE:
                fields.setdefault(name, []).append(value)
            elif fields.setdefault(name, value) != value:
                raise HTTPException(422, _shortened(f"{name} is given twice, with different values."))
    return fields


async def _body(request: Request) -> bytearray:
    """Refused as soon as the announced or the received size passes the limit."""
    announced = next((int(value) for name, value in request.scope["headers"] if name == b"content-length"), 0)
    body, more = bytearray(), True
    while max(announced, len(body)) <= MOST_BODY_BYTES:
        if not more:
            return body
        message = await request.receive()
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


def _shortened(detail: str) -> str:
    half = _MOST_DETAIL_CHARACTERS // 2
    return detail if len(detail) <= _MOST_DETAIL_CHARACTERS else f"{detail[:half]} ... {detail[-half:]}"
