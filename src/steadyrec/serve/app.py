"""The web application: the model's routes, and those that tell about the service."""

from copy import deepcopy
from datetime import UTC, datetime
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.responses import HTMLResponse, JSONResponse, PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.types import ASGIApp

from steadyrec.data import Scale
from steadyrec.serve.counters import Counters, Report
from steadyrec.serve.gate import OPEN_PATHS, Gate
from steadyrec.serve.parsing import Shortcut
from steadyrec.serve.reference import CONTENT_POLICY, reference_page
from steadyrec.serve.routes import add_model_routes
from steadyrec.serve.schemas import Health, Problem
from steadyrec.serve.served import State

_KEY_SCHEMES = {
    "bearer": {"type": "http", "scheme": "bearer"},
    "header": {"type": "apiKey", "in": "header", "name": "X-API-Key"},
}


def build_app(state: State, key: str | None, counters: Counters) -> ASGIApp:
    app = FastAPI(
        title="steadyrec",
        summary="Recommendations that fake accounts cannot buy.",
        version=version("steadyrec"),
        openapi_url=None,
        redirect_slashes=False,
        telemetry={"tracing": False, "metrics": False, "logs": False},  # URLs hold user ids
        responses={"4XX": {"model": Problem, "description": "Refused. `detail` names the cause."}},
        generate_unique_id_function=lambda route: route.name,
    )

    @app.get("/ping", status_code=204)
    async def ping() -> Response:
        """An empty reply, for probes."""
        return Response(status_code=204)

    @app.get("/health", response_model=Health)
    async def health(request: Request) -> Response:
        """Which model is being served, and whether the file on disk is broken. It is 200 as long as a model serves."""
        found = _health(state).model_dump_json(include=None if request.scope["trusted"] else {"status"})
        return Response(found, media_type="application/json")

    @app.get("/metrics", response_class=PlainTextResponse)
    async def metrics() -> Response:
        """Prometheus metrics, summed over the workers."""
        return Response(generate_latest(Report(counters, state)), media_type=CONTENT_TYPE_LATEST)

    def document() -> dict[str, Any]:
        return _document(app, state.served.contents.trained.scale, key is not None)

    @app.get("/openapi.json", include_in_schema=False)
    async def openapi() -> Response:
        return JSONResponse(document())

    @app.get("/docs", include_in_schema=False)
    async def docs() -> Response:
        return HTMLResponse(reference_page(document()), headers={"Content-Security-Policy": CONTENT_POLICY})

    add_model_routes(app, state, counters)
    document()  # FastAPI keeps its part, which is slow to make
    return Gate(Shortcut(app), key, counters)


def _health(state: State) -> Health:
    served, error = state.served, state.error
    return Health(
        status="ok" if error is None else "degraded",
        error=error and error.encode(errors="replace").decode(),  # a path need not be valid text
        model=served.contents.recommender.name,
        defence=served.contents.defence,
        version=served.edition.version,
        modified=datetime.fromtimestamp(served.edition.modified, UTC),
        users=int(served.lookup.users.rated.sum()),
        items=int(served.lookup.items.rated.sum()),
        workers=state.workers,
    )


def _document(app: FastAPI, scale: Scale, needs_key: bool) -> dict[str, Any]:
    """FastAPI's OpenAPI document, with what it cannot know: the served model's scale, and the gate's key."""
    document = deepcopy(app.openapi())
    for schema in document["components"]["schemas"].values():
        if profile := schema["properties"].get("profile"):
            profile["anyOf"][0]["additionalProperties"] |= {"minimum": scale.low, "maximum": scale.high}
    if needs_key:
        document["components"]["securitySchemes"] = _KEY_SCHEMES
        for path, operations in document["paths"].items():
            for operation in operations.values():
                operation["security"] = [] if path in OPEN_PATHS else [{name: []} for name in _KEY_SCHEMES]
    return document
