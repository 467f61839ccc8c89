"""The routes that answer from the model."""

import asyncio
from collections.abc import Callable
from typing import Annotated, Any

from fastapi import FastAPI, Path, Query, Response
from pydantic_core import to_json

from steadyrec.recommend.requests import separate
from steadyrec.serve import schemas
from steadyrec.serve.counters import Counters
from steadyrec.serve.parsing import DirectRoute
from steadyrec.serve.served import Reply, Served, State

# A request with up to this many ratings, ids and places is answered on the spot. A larger one goes to a thread, so
# that it holds up nobody.
_SMALL = 500

UserId = Annotated[str, Path(description="The user's id, percent-encoded.")]
ItemId = Annotated[str, Path(description="The item's id, percent-encoded.")]
ListQuery = Annotated[schemas.ListQuery, Query()]
ExplanationQuery = Annotated[schemas.ExplanationQuery, Query()]


class _JsonReply(Response):
    def __init__(self, reply: Reply) -> None:
        self.status_code, self.body, self.background = 200, to_json(reply), None
        self.raw_headers = [(b"content-length", b"%d" % len(self.body)), (b"content-type", b"application/json")]


def add_model_routes(app: FastAPI, state: State, counters: Counters) -> None:
    app.router.route_class = DirectRoute

    async def answer(work: Callable[..., Reply], is_quick: bool, *arguments: Any) -> Response:
        # By yielding twice, waiting requests are all parsed, then all ranked, then all sent. Each stage stays cached.
        await asyncio.sleep(0)
        reply = work(*arguments) if is_quick else await asyncio.to_thread(work, *arguments)
        await asyncio.sleep(0)
        if reply["fallback"]:
            counters.count_fallback()
        return _JsonReply(reply)

    @app.get("/users/{id:any_id}/recommendations", response_model=schemas.Recommendations)
    async def recommend(id: UserId, query: ListQuery) -> Response:
        """A user's best unrated items. An unknown user gets well-liked popular items, marked as a fallback."""
        served = state.served
        only, exclude = _only_and_exclude(served, query)
        return await answer(
            served.recommend, _is_quick(served, query.n, only, exclude), id, None, query.n, only, exclude
        )

    @app.post("/recommendations", response_model=schemas.Recommendations)
    async def recommend_for(body: schemas.RecommendationBody) -> Response:
        """The best unrated items for a profile, for a user, or for a user with fresh ratings. Nothing is stored."""
        served = state.served
        is_quick = _is_quick(served, body.n + len(body.profile or ()), body.only, body.exclude)
        return await answer(served.recommend, is_quick, body.user, body.profile, body.n, body.only, body.exclude)

    @app.post("/predictions", response_model=schemas.Predictions)
    async def predict(body: schemas.PredictionBody) -> Response:
        """The predicted rating for each pair of user and item, in the same order."""
        served = state.served
        users, items = [pair["user"] for pair in body.pairs], [pair["item"] for pair in body.pairs]
        return await answer(served.predict, _is_quick(served, len(users)), users, items)

    @app.get("/users/{id:any_id}/explanation", response_model=schemas.Reasons)
    async def explain(id: UserId, query: ExplanationQuery) -> Response:
        """Why this item: the user's own ratings that add most to its score."""
        return await answer(state.served.explain, False, id, None, query.item, query.n)

    @app.post("/explanation", response_model=schemas.Reasons)
    async def explain_for(body: schemas.ExplanationBody) -> Response:
        """Why this item, for the user and the profile of POST /recommendations."""
        return await answer(state.served.explain, False, body.user, body.profile, body.item, body.n)

    @app.get("/items/{id:any_id}/similar", response_model=schemas.SimilarItems)
    async def similar(id: ItemId, query: ListQuery) -> Response:
        """The items that the same people pick. An unknown item gets well-liked popular ones, marked as a fallback."""
        served = state.served
        return await answer(served.similar, False, id, query.n, *_only_and_exclude(served, query))


def _only_and_exclude(served: Served, query: schemas.ListQuery) -> tuple[list[str] | None, list[str] | None]:
    ids = served.contents.item_ids
    return separate(query.only, ids), separate(query.exclude, ids)


def _is_quick(served: Served, size: int, only: list[Any] | None = None, exclude: list[Any] | None = None) -> bool:
    return served.is_quick and size + len(only or ()) + len(exclude or ()) <= _SMALL
