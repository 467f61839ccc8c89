"""Bad requests get a 4xx that names the cause, and strangers get nothing."""

import http.client
import subprocess
import sys
from contextlib import closing

import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.serve.server import environment, serving
from tests.support import steadyrec
from tests.using.site import fitted

KEY = "a-key-made-for-this-test"
PAIR = b'{"user":1,"item":1}'


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with serving(fitted(), tmp_path_factory.mktemp("refusals")) as running:
        yield running


@pytest.mark.parametrize(
    ("path", "body", "status", "cause"),
    [
        ("/users/1/recommendations?n=0", None, 422, "n: Input should be greater than or equal to 1"),
        ("/users/1/recommendations?n=1001", None, 422, "less than or equal to 1000"),
        ("/users/1/recommendations?n=%ff", None, 422, "valid integer"),
        ("/users/1/recommendations?n=1&n=2", None, 422, "given twice"),
        ("/users/1/recommendations?exlude=1", None, 422, "no field 'exlude' (fields: n, only, exclude, include_seen)"),
        (f"/users/{'x' * 2001}/recommendations", None, 422, "2,000 characters"),
        ("/users/1/explanation", None, 422, "item: Field required"),
        ("/nothing", None, 404, "Not Found"),
        ("/recommendations", None, 405, "Method Not Allowed"),
        ("/recommendations", b"", 422, "The body: Field required"),
        ("/recommendations", b"\xff\xfe", 422, "Invalid JSON"),
        ("/recommendations", b'{"only":' + b"[" * 500_000, 422, "Invalid JSON"),
        ("/recommendations", b'{"user":"\\ud800"}', 422, "user: An id is a whole number, or text"),
        ("/recommendations", b'{"profile":{"\\ud800":9}}', 422, "outside the model's scale"),
        ("/recommendations", b'{"\\ud800":3}', 422, "unicode string"),
        ("/recommendations", b'{"user":1', 422, "Invalid JSON"),
        ("/recommendations", b'{"n":"3"}', 422, "n: Input should be a valid integer"),
        ("/predictions", b'{"pairs":[{"user":1,"item":1,"day":2}]}', 422, "no field 'day'"),
        ("/recommendations", b"[]", 422, "The body: Input should be a valid dictionary or object"),
        ("/recommendations?n=3", b'{"user":1}', 422, "in the JSON body"),
        ("/recommendations", b'{"user":true}', 422, "user: An id is a whole number, or text"),
        ("/recommendations", b'{"profile":{"1":9}}', 422, "outside the model's scale of 1 to 5"),
        ("/recommendations", b'{"profile":{"1":NaN}}', 422, "outside the model's scale"),
        ("/recommendations", b'{"profile":{"1":1' + b"0" * 400 + b"}}", 422, "profile"),
        ("/recommendations", b'{"profile":{"' + b"x" * 5000 + b'":0}}', 422, "outside the model's scale"),
        ("/recommendations", b'{"profile":{"1":"5"}}', 422, "each value must be a number"),
        ("/recommendations", b'{"profile":{"1":true}}', 422, "profile.1: Input should be a valid number"),
        ("/predictions", b'{"pairs":[{"user":1}]}', 422, "pairs.0.item: Field required"),
        ("/predictions", b'{"pairs":[' + b",".join([PAIR] * 10_001) + b"]}", 422, "at most 10000"),
        ("/predictions", b" " * (2**20 + 1), 413, "1,048,576 bytes"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_request_is_told_why(server, path, body, status, cause):
    reply = server.http.request("GET" if body is None else "POST", path, content=body)
    assert reply.status_code == status
    assert cause in reply.json()["detail"]
    assert len(reply.content) < 500


def test_requests_at_the_limits_are_answered(server):
    body = b'{"pairs":[' + b",".join([PAIR] * 10_000) + b"]}"
    assert len(server.http.post("/predictions", content=body.ljust(2**20)).json()["items"]) == 10_000
    assert server.http.post("/predictions", json={"pairs": []}).json() == {"items": [], "fallback": False}
    assert server.http.head("/users/1/recommendations").status_code in (200, 405)


@pytest.mark.parametrize(
    ("sent", "status", "cause"),
    [
        (b"Content-Length: 999999999\r\n\r\n", 413, b"at most"),
        (b"Content-Length: " + b"0" * 5000 + b"999999999\r\n\r\n", 400, b"Invalid HTTP"),
        (b"Transfer-Encoding: chunked\r\n\r\n200000\r\n" + b" " * (2**20 + 1), 413, b"at most"),
        (b"X-Endless: " + b"x" * (2**17 - 30), 400, b"Invalid HTTP"),
    ],
    ids=["announced", "padded", "chunked", "header"],
)
def test_too_much_is_refused_without_waiting_for_the_rest(server, sent, status, cause):
    with server.connect() as connection:
        connection.sendall(b"POST /predictions HTTP/1.1\r\nHost: localhost\r\n" + sent)
        reply = http.client.HTTPResponse(connection)
        reply.begin()
        assert (reply.status, cause in reply.read()) == (status, True)


@pytest.mark.parametrize(("length", "status"), [(2**16 - 100, 200), (2**16, 400)])
def test_the_limit_on_a_url(server, length, status):
    with closing(http.client.HTTPConnection("127.0.0.1", server.port)) as connection:
        connection.request("GET", f"/users/1/recommendations?exclude={'x' * length}")
        assert connection.getresponse().status == status


@pytest.mark.parametrize("kind", ["application/x-www-form-urlencoded", "text/plain", "application/json"])
def test_a_body_is_json_whatever_it_is_called(server, kind):
    reply = server.http.post("/recommendations", content=b'{"user":1,"n":2}', headers={"Content-Type": kind})
    assert len(reply.json()["items"]) == 2


def test_pipelined_and_abandoned_requests(server):
    with server.connect() as connection:
        connection.sendall(b"POST /predictions HTTP/1.1\r\nHost: localhost\r\nContent-Length: 50\r\n\r\n{")
    request = b"GET /users/1/recommendations?n=1 HTTP/1.1\r\nHost: localhost\r\n"
    with server.connect() as connection, connection.makefile("rb") as replies:
        connection.sendall((request + b"\r\n") * 2 + request + b"Connection: close\r\n\r\n")
        assert replies.read().count(b'\r\n\r\n{"items":[{"user":"1"') == 3


@pytest.mark.parametrize(
    ("host", "status"),
    [
        *((host, 200) for host in ("localhost", "LOCALHOST:80", "127.0.0.1:1", "[::1]", "[::1]:8000")),
        *((host, 403) for host in ("site.example", "localhost.site.example:80", "127.0.0.1.site.example", "")),
    ],
)
def test_without_a_key_only_local_names_are_served(server, host, status):
    assert server.http.get("/users/1/recommendations", headers={"Host": host}).status_code == status


def test_requests_add_no_metric_series(server):
    def labels():
        families = text_string_to_metric_families(server.http.get("/metrics").text)
        return {(sample.name, *sample.labels.values()) for family in families for sample in family.samples}

    def visit(name):
        server.http.get(f"/users/{name}/recommendations"), server.http.get(f"/{name}")

    visit("first"), labels()
    before = labels()
    visit("second")
    assert labels() == before


def test_the_reference_page_needs_nothing_from_elsewhere(server, tmp_path):
    from tests.browser import fits, opened

    (tmp_path / "docs.html").write_text(server.http.get("/docs").text)
    with opened(tmp_path / "docs.html") as page:
        assert {"GET /users/{id}/recommendations", "POST /predictions"} <= set(page.locator("h2").all_inner_texts())
        assert "at most 1,000, default 10" in page.inner_text("main")
        assert fits(page)


def test_schemathesis_finds_no_server_error(server, tmp_path):
    checks = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
    checks += ",positive_data_acceptance"
    options = ["--checks", checks, "--max-examples", "15", "--seed", "0", "--phases", "coverage,fuzzing"]
    command = [sys.executable, "-c", "from schemathesis.cli import schemathesis; schemathesis()", "run", *options]
    done = subprocess.run([*command, f"{server.url}/openapi.json"], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
    assert "Tested: 9" in done.stdout


def test_a_key_guards_all_that_holds_ratings(tmp_path):
    with serving(fitted("baseline"), tmp_path, key=KEY) as server:
        document = server.http.get("/openapi.json").json()
        for path, operations in document["paths"].items():
            for method, operation in operations.items():
                for headers in ({}, {"Authorization": f"Bearer {KEY}x"}, {"X-API-Key": b"\xff"}, {"X-API-Key": ""}):
                    status = server.http.request(method, path.format(id=1), headers=headers).status_code
                    assert (status == 401) == bool(operation["security"]) == (path not in ("/ping", "/health"))
        assert server.health() == {"status": "ok"}
        for headers in ({"Authorization": f"bearer {KEY}"}, {"X-API-Key": KEY, "Host": "site.example"}):
            assert server.http.get("/users/1/recommendations", headers=headers).status_code == 200
            assert server.http.get("/health", headers=headers).json()["model"] == "baseline"
    assert KEY not in server.log.read_text()


@pytest.mark.parametrize(
    ("line", "key", "cause"),
    [
        ("gone --host 0.0.0.0", None, "STEADYREC_API_KEY"),
        ("gone --host 0.0.0.0", " ", "STEADYREC_API_KEY"),
        ("gone --port 0", None, "no such file"),
        ("log --port 0", None, "not a steadyrec model file"),
        ("m.model --port {port}", None, "already in use"),
        ("m.model --port 70000", None, "0 to 65535"),
        ("m.model --workers 0", None, "1 to 256"),
    ],
)
def test_a_service_that_cannot_start_says_why(server, line, key, cause):
    done = steadyrec("serve", *line.format(port=server.port).split(), cwd=server.path.parent, env=environment(key))
    assert (done.returncode, len(done.stderr.splitlines())) == (2, 1)
    assert cause in done.stderr
