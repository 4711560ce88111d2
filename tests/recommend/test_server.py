"""The server as the command runs it, over a loopback socket."""

import re
import subprocess
import sys
from pathlib import Path

import httpx
import pytest

import basketry as bk

MODEL = Path(__file__).with_name("version-1.basketry")
JSON = {"content-type": "application/json"}


@pytest.fixture(scope="module")
def client():
    arguments = [sys.executable, "-m", "basketry", "serve", MODEL, "--port", "0"]
    with subprocess.Popen(arguments, stderr=subprocess.PIPE, encoding="utf-8") as server:
        try:
            line = next(line for line in server.stderr if line.startswith("Serving"))
            address = re.search(r"http://127\.0\.0\.1:\d+", line)[0]
            with httpx.Client(base_url=address, trust_env=False, timeout=60) as connection:
                yield connection
        finally:
            server.terminate()


def test_it_answers_as_the_library_does(client):
    question = {"items": ["tea", "kale"], "k": 2, "deny": ["milk", 7], "reasons": 1}
    answer = client.post("/recommend", json=question).json()
    expected = bk.load(MODEL).recommend(["tea"], 2, deny=["milk"], reasons=1)
    assert answer["recommendations"] == [
        dict(each) | {"because": [dict(rule) for rule in each.because]} for each in expected
    ]
    assert answer["unknown"] == ["kale", 7]


def test_an_allow_list_of_unknown_items_allows_nothing(client):
    answer = client.post("/recommend", json={"items": [], "allow": ["kale"]}).json()
    assert answer == {"recommendations": [], "unknown": ["kale"]}


def test_health_and_documentation(client):
    assert client.get("/health").json()["status"] == "ok"
    assert client.get("/docs").status_code == 200
    assert set(client.get("/openapi.json").json()["paths"]) == {"/recommend", "/health"}


@pytest.mark.parametrize(
    "body",
    [
        b"",
        b"{",
        b"[]",
        b"\xff\xfe\xfd",
        b'{"items": "tea"}',
        b'{"items": [["tea"]]}',
        b'{"items": [null]}',
        b'{"items": [NaN]}',
        b'{"items": [], "k": 0}',
        b'{"items": [], "k": 101}',
        b'{"items": [], "reasons": 11}',
        b'{"items": [], "denied": ["tea"]}',
        b'{"items": [%s1]}' % (b"1," * 10_000),
    ],
    ids=lambda body: repr(body[:30]),
)
def test_bad_input_gets_a_4xx_answer_with_a_reason(client, body):
    answer = client.post("/recommend", content=body, headers=JSON)
    assert answer.status_code in (400, 422)
    assert answer.json()["detail"]


def test_a_body_that_is_not_marked_as_json_is_told_so(client):
    answer = client.post("/recommend", data={"items": "tea"})
    assert answer.status_code == 422
    assert "Content-Type" in answer.json()["detail"]


def test_a_large_body_is_refused_with_or_without_a_length(client):
    body = b'{"items": ["%s"]}' % (b"a" * 1_000_000)
    for content in (body, iter([body])):
        assert client.post("/recommend", content=content, headers=JSON).status_code == 413
    assert client.get("/health").status_code == 200


def test_a_port_in_use_is_reported(client, command):
    done = command("serve", MODEL, "--port", client.base_url.port)
    assert done.status == 2
    assert "Give another --port" in done.err
