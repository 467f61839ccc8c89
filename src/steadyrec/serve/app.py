"""The web application: the model's routes, and those that tell about the service."""

from copy import deepcopy
from datetime import UTC, datetime
from importlib.metadata import version
from typing import Any, get_type_hints

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse, PlainTextResponse
from jinja2 import ChainableUndefined, Environment, PackageLoader
from prometheus_client import CONTENT_TYPE_LATEST
from starlette.types import ASGIApp

from steadyrec.errors import SteadyrecError
from steadyrec.recommend.model import Model
from steadyrec.recommend.requests import LARGEST_COUNT
from steadyrec.serve.gate import OPEN_PATHS, TOO_LARGE, Gate, refusal
from steadyrec.serve.metrics import report
from steadyrec.serve.routes import add_model_routes
from steadyrec.serve.schemas import MOST_BODY_BYTES, MOST_ID_CHARACTERS, Health, Problem
from steadyrec.serve.swapping import Follower

_PAGES = Environment(loader=PackageLoader("steadyrec.serve", "."), autoescape=True, undefined=ChainableUndefined)
_LOADS_NOTHING = {"Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; img-src data:"}
_KEY_SCHEMES = {
    "bearer": {"type": "http", "scheme": "bearer"},
    "header": {"type": "apiKey", "in": "header", "name": "X-API-Key"},
}


def build_app(follower: Follower, key: str | None, workers: int) -> ASGIApp:
    app = FastAPI(
        title="steadyrec",
        summary="Recommendations that fake accounts cannot buy.",
        version=version("steadyrec"),
        openapi_url=None,
        redirect_slashes=False,
        telemetry={"tracing": False, "metrics": False, "logs": False},  # URLs hold user ids
        responses={"4XX": {"model": Problem, "description": "Refused. `detail` names the cause."}},
        generate_unique_id_function=lambda route: route.name,
        strict_content_type=False,
        max_body_size=MOST_BODY_BYTES,
        exception_handlers=dict.fromkeys([RequestValidationError, SteadyrecError, 400], _invalid),
    )
    app.add_exception_handler(413, lambda *_: TOO_LARGE)
    add_model_routes(app, follower)

    @app.get("/ping", status_code=204)
    async def ping() -> Response:
        """An empty reply, for probes."""
        return Response(status_code=204)

    @app.get("/health", response_model_exclude_unset=True)
    async def health(request: Request) -> Health:
        """Which model is being served, and whether the file on disk is broken. It is 200 as long as a model serves."""
        status, model = follower.status, follower.model
        found = Health(
            status="ok" if status.error is None else "degraded",
            error=status.error and status.error.encode(errors="replace").decode(),  # a path need not be valid text
            model=model.name,
            defence=model.contents.defence,
            version=status.version,
            modified=datetime.fromtimestamp(status.modified, UTC),
            users=int(model.lookup.users.rated.sum()),
            items=int(model.lookup.items.rated.sum()),
            workers=workers,
        )
        return found if request.scope["trusted"] else Health(status=found.status)

    @app.get("/metrics", response_class=PlainTextResponse)
    async def metrics() -> Response:
        """Prometheus metrics, summed over the workers."""
        return Response(report(follower.status), media_type=CONTENT_TYPE_LATEST)

    @app.get("/openapi.json", include_in_schema=False)
    async def openapi() -> Response:
        return JSONResponse(_document(app, follower.model, key))

    @app.get("/docs", include_in_schema=False)
    async def docs() -> Response:
        page = _PAGES.get_template("reference.html").render(_document(app, follower.model, key))
        return HTMLResponse(page, headers=_LOADS_NOTHING)

    app.openapi()  # slow to make, and kept
    return Gate(app, key)


async def _invalid(request: Request, error: Exception) -> Response:
    """One sentence that names the cause, where FastAPI would list each problem and repeat the input."""
    if isinstance(error, SteadyrecError):
        return refusal(422, str(error))
    if not isinstance(error, RequestValidationError) or error.errors()[0]["type"] == "json_invalid":
        return refusal(422, f"Invalid JSON: {error.__cause__}.")
    problem = error.errors()[0]
    cause, (source, *steps) = problem["msg"], problem["loc"]
    if problem["type"] == "extra_forbidden":
        fields = ", ".join(get_type_hints(request.scope["endpoint"])[source].model_fields)
        return refusal(422, f"There is no field {steps[-1]!r}{f' (fields: {fields})' if len(steps) == 1 else ''}.")
    if steps[2:] == ["float"]:  # the kind that a profile's value was first tried as
        steps = steps[:2]
    if steps[-1:] == ["constrained-str"] or source == "path":  # the first is the kind that an id was first tried as
        steps, cause = steps[:-1], f"An id is a whole number, or text of {MOST_ID_CHARACTERS:,} characters at most"
    return refusal(422, f"{'.'.join(map(str, steps)) or f'The {source}'}: {cause}.")


def _profile_value(model: Model) -> dict[str, Any]:
    if model.trained.has_ratings:
        return {"type": "number", "minimum": model.scale.low, "maximum": model.scale.high}
    count = {"type": "number", "minimum": -LARGEST_COUNT, "maximum": LARGEST_COUNT}
    return {"anyOf": [count, {"enum": list(model.event_weights)}]} if model.event_weights else count


def _document(app: FastAPI, model: Model, key: str | None) -> dict[str, Any]:
    """FastAPI's OpenAPI document, with what it cannot know: what the model takes in a profile, and the gate's key."""
    document = deepcopy(app.openapi())
    for schema in document["components"]["schemas"].values():
        if profile := schema["properties"].get("profile"):
            profile["anyOf"][0]["additionalProperties"] = _profile_value(model)
    if key:
        document["components"]["securitySchemes"] = _KEY_SCHEMES
        for path, operations in document["paths"].items():
            for operation in operations.values():
                operation["security"] = [] if path in OPEN_PATHS else [{name: []} for name in _KEY_SCHEMES]
    return document
