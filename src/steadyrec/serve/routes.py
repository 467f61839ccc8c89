"""The routes that answer from the model. They give the answers that `Model` does, as rows of JSON."""

import asyncio
from collections.abc import Callable
from typing import Annotated, Any

from fastapi import Depends, FastAPI, HTTPException, Path, Query, Request, Response
from pydantic_core import to_json
from starlette.convertors import PathConvertor, register_url_convertor

from steadyrec.models.base import FactorScorer, NoRatings
from steadyrec.recommend import answers
from steadyrec.recommend.answers import Answer
from steadyrec.recommend.lookup import Lookup
from steadyrec.recommend.requests import separate
from steadyrec.serve import metrics, schemas
from steadyrec.serve.schemas import MOST_ID_CHARACTERS, Rows
from steadyrec.serve.swapping import Follower

# With factors, a request of up to this many ratings, ids and ranks takes less time than handing it to a thread.
_SMALL = 500
_NEW_ITEMS_PER_ID = 50  # scoring this many by their content costs about as much as one id

UserId = Annotated[str, Path(max_length=MOST_ID_CHARACTERS, description="The user's id, percent-encoded.")]
ItemId = Annotated[str, Path(max_length=MOST_ID_CHARACTERS, description="The item's id, percent-encoded.")]
ListQuery = Annotated[schemas.ListQuery, Query()]


class _AnyId(PathConvertor):
    regex = "(?s:.+)"  # slashes and line breaks too


register_url_convertor("any_id", _AnyId())


async def _check_query(request: Request) -> None:
    """FastAPI would pass over a POST's query, and all but the last value of a field."""
    query = request.query_params
    if query and request.method == "POST":
        raise HTTPException(422, "This route takes its options in the JSON body, not in the URL.")
    for name in ("n", "item", "include_seen"):
        if len({*query.getlist(name)}) > 1:
            raise HTTPException(422, f"{name} is given twice, with different values.")


def add_model_routes(app: FastAPI, follower: Follower) -> None:
    checks = [Depends(_check_query)]

    @app.get("/users/{id:any_id}/recommendations", response_model=Rows[schemas.Recommendation], dependencies=checks)
    async def recommend(id: UserId, query: Annotated[schemas.RecommendationQuery, Query()]) -> Response:
        """A user's best unseen items. An unknown user gets well-liked popular items, marked as a fallback."""
        lookup = follower.model.lookup
        only, exclude = separate(query.only, lookup.items.ids), separate(query.exclude, lookup.items.ids)
        return await _run(answers.recommend_for, query.n, lookup, id, {}, query.n, only, exclude, query.include_seen)

    @app.post("/recommendations", response_model=Rows[schemas.Recommendation], dependencies=checks)
    async def recommend_for(body: schemas.RecommendationBody) -> Response:
        """The best unseen items for a profile, for a user, or for a user with fresh ratings. Nothing is stored."""
        lookup = follower.model.lookup
        arguments = (body.user, _profile(body, lookup), body.n, body.only, body.exclude, body.include_seen)
        return await _run(answers.recommend_for, body.n, lookup, *arguments)

    @app.post("/predictions", response_model=Rows[schemas.Prediction], dependencies=checks)
    async def predict(body: schemas.PredictionBody) -> Response:
        """The predicted rating for each pair of user and item, in the same order."""
        users, items = [pair["user"] for pair in body.pairs], [pair["item"] for pair in body.pairs]
        return await _run(answers.predictions, 0, follower.model.lookup, users, items)

    @app.get("/users/{id:any_id}/explanation", response_model=Rows[schemas.Reason], dependencies=checks)
    def explain(id: UserId, query: Annotated[schemas.ExplanationQuery, Query()]) -> Response:
        """Why this item: the user's own ratings that add most to its score."""
        return _reply(answers.explain(follower.model.lookup, id, {}, query.item, query.n))

    @app.post("/explanation", response_model=Rows[schemas.Reason], dependencies=checks)
    def explain_for(body: schemas.ExplanationBody) -> Response:
        """Why this item, for the user and the profile of POST /recommendations."""
        lookup = follower.model.lookup
        return _reply(answers.explain(lookup, body.user, _profile(body, lookup), body.item, body.n))

    @app.get("/items/{id:any_id}/similar", response_model=Rows[schemas.SimilarItem], dependencies=checks)
    def similar(id: ItemId, query: ListQuery) -> Response:
        """The items that the same people pick. An unknown item gets well-liked popular ones, marked as a fallback."""
        lookup = follower.model.lookup
        only, exclude = separate(query.only, lookup.items.ids), separate(query.exclude, lookup.items.ids)
        return _reply(answers.similar(lookup, id, query.n, only, exclude))


def _profile(body: schemas.Person, lookup: Lookup) -> dict[str, float | str]:
    """Text in it is a kind of event, never a number."""
    profile = body.profile or {}
    if lookup.trained.has_ratings and str in map(type, profile.values()):
        raise HTTPException(422, "profile: This model learned from ratings, so each value must be a number.")
    return profile


async def _run(ask: Callable[..., Answer], n: int, lookup: Lookup, *arguments: Any) -> Response:
    """Large work goes to a thread, so that it holds up nobody. FastAPI does so for routes that are not `async`."""
    size = n + sum(len(each) for each in arguments if isinstance(each, list | dict))
    new_items = lookup.trained.exposure.new_items
    size += len(new_items.items) // _NEW_ITEMS_PER_ID if new_items else 0
    if size > _SMALL or not isinstance(lookup.trained.scorer, FactorScorer | NoRatings):
        return await asyncio.to_thread(lambda: _reply(ask(lookup, *arguments)))
    # By yielding twice, waiting requests are all parsed, then all ranked, then all sent, which suits the CPU's cache.
    await asyncio.sleep(0)
    answer = ask(lookup, *arguments)
    await asyncio.sleep(0)
    return _reply(answer)


def _reply(answer: Answer) -> Response:
    if answer.fallback:
        metrics.FALLBACKS.inc()
    return Response(to_json({"items": answer.rows(), "fallback": answer.fallback}), media_type="application/json")
