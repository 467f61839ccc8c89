"""Replies equal the library's results."""

import json
from urllib.parse import quote

import polars as pl
import pytest

import steadyrec as sr
from steadyrec.io.writing import json_text
from tests.serve.server import serving
from tests.store.released import PRESENT, SUFFIX
from tests.support import two_camps
from tests.using.site import NAMES, fitted


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with serving(fitted(), tmp_path_factory.mktemp("replies")) as running:
        yield running


def assert_is(reply, table, fallback=False):
    assert reply.status_code == 200, reply.text
    assert reply.json() == {"items": json.loads(json_text(table)), "fallback": fallback}


def test_every_route_for_a_model_of_events(server):
    model, get, post = sr.load(PRESENT / f"events-with-catalogue{SUFFIX}"), server.http.get, server.http.post
    server.swap_in(model)
    profile, new = {"3": "Purchase", "4": 2, "5": -1}, model.items[-1]
    assert_is(get("/users/7/recommendations"), model.recommend(7))
    assert_is(get("/users/7/recommendations?include_seen=true"), model.recommend(7, include_seen=True))
    assert_is(
        post("/recommendations", json={"user": 7, "profile": profile, "include_seen": True}),
        model.recommend_for(profile, user=7, include_seen=True),
    )
    assert_is(post("/explanation", json={"profile": profile, "item": 3}), model.explain_for(profile, 3))
    assert_is(get(f"/items/{new}/similar"), model.similar(new))
    assert "purchase" in get("/openapi.json").text
    assert get("/docs").status_code == 200
    assert "predicts no ratings" in post("/predictions", json={"pairs": [{"user": 7, "item": 3}]}).json()["detail"]
    assert "kinds of event (cart, " in post("/recommendations", json={"profile": {"3": "wish"}}).json()["detail"]


@pytest.mark.parametrize("name", NAMES)
def test_every_route_for_every_model(server, name):
    model, get = fitted(name), server.http.get
    server.swap_in(model)
    assert server.health()["model"] == name

    def post(path, **body):
        return server.http.post(path, json=body)

    a, b, c, d = model.recommend(7, 4)["item"]
    profile = {str(a): 5, str(b): 1.5, "new": 3}
    assert_is(get("/users/7/recommendations"), model.recommend(7))
    assert_is(get("/users/7/recommendations?n=1000"), model.recommend(7, 1000))
    assert_is(get("/users/nobody/recommendations?n=3"), model.recommend("nobody", 3), fallback=True)
    assert_is(
        get(f"/users/7/recommendations?only={c},{b}&only=new&only={a}&exclude={b}"),
        model.recommend(7, only=[a, c, "new"]),
        fallback=True,
    )
    assert_is(get("/users/7/recommendations?only="), model.recommend(7, only=[]))
    assert_is(get("/users/nobody/recommendations?only="), model.recommend("nobody", only=[]), fallback=True)
    assert_is(post("/recommendations", profile=profile, exclude=[c]), model.recommend_for(profile, exclude=[c]))
    assert_is(post("/recommendations", profile={}), model.recommend_for({}), fallback=True)
    assert_is(post("/recommendations", user=7, profile=profile, n=4), model.recommend_for(profile, 4, user=7))
    assert_is(post("/recommendations", user=None), model.recommend_for({}), fallback=True)
    assert_is(post("/recommendations", user="7"), model.recommend(7))
    pairs = [{"user": 7, "item": a}, {"user": "8", "item": "new"}, {"user": "nobody", "item": b}]
    assert_is(post("/predictions", pairs=pairs), model.predictions([7, 8, "nobody"], [a, "new", b]), fallback=True)
    assert_is(get(f"/users/7/explanation?item={a}"), model.explain(7, a))
    assert_is(get(f"/users/nobody/explanation?item={a}"), model.explain("nobody", a), fallback=True)
    assert_is(post("/explanation", user=7, profile=profile, item=d, n=2), model.explain_for(profile, d, 2, user=7))
    assert_is(get(f"/items/{a}/similar?n=5&exclude={b}"), model.similar(a, 5, exclude=b))
    assert_is(get("/items/new/similar"), model.similar("new"), fallback=True)


def test_posted_ratings_leave_no_trace(server):
    before = server.http.get("/users/7/recommendations").json()
    profile = {row["item"]: 1 for row in before["items"]}
    fresh = server.http.post("/recommendations", json={"user": 7, "profile": profile}).json()
    assert not profile.keys() & {row["item"] for row in fresh["items"]}
    assert server.http.get("/users/7/recommendations").json() == before


def test_ids_may_hold_any_character(server):
    odd = ["a/b", "/", "x/recommendations", "50%", "%2F", "a+b c", "é😀", "a,b", "q?x=1&y#z", "two\nlines", "007", "7"]
    rename = pl.col("user", "item").replace_strict(dict(enumerate(odd)))
    model = sr.fit(sr.Ratings.from_frame(two_camps(len(odd), len(odd)).to_frame().with_columns(rename)), "baseline")
    server.swap_in(model)
    for name in odd:
        path = quote(name, safe="")
        assert_is(server.http.get(f"/users/{path}/recommendations"), model.recommend(name))
        assert_is(server.http.get(f"/items/{path}/similar"), model.similar(name))
        only = server.http.get("/users/nobody/recommendations", params={"only": name})
        assert [row["item"] for row in only.json()["items"]] == [name]


def test_a_client_that_offers_http2_keeps_its_body(server):
    offer = {"Connection": "Upgrade, HTTP2-Settings", "Upgrade": "h2c", "HTTP2-Settings": ""}
    plain, offering = (server.http.post("/recommendations", json={"user": 7}, headers=each) for each in ({}, offer))
    assert (offering.status_code, offering.content) == (200, plain.content)
