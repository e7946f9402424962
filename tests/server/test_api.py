import json
import random
import socket
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict

import pytest

from ungloss.config import MAX_GLOSSES
from ungloss.server import limits

TOKEN = "a-token-of-some-length"


def ask(client, lines, headers=None, **options):
    return client.post("/v1/translate", json={"model": "dgs-weather", "glosses": lines, **options}, headers=headers)


@pytest.mark.parametrize(
    ("flags", "options"), [([], {}), (["--tidy", "--n-best", 3, "--beam", 5], {"tidy": True, "n_best": 3, "beam": 5})]
)
def test_answers_equal_the_command_lines(client, cli, flags, options):
    lines = ["MORGEN NORD REGEN", "", "sued  sonne QUUX", "QUUX"]
    shown = cli("translate", "-m", "dgs-weather", "--json", *flags, stdin="\n".join(lines).encode())
    assert ask(client, lines, **options).json() == {"translations": list(map(json.loads, shown.out.splitlines()))}


def test_answers_are_the_same_under_load_and_among_bad_requests(client, model):
    chance = random.Random(0)
    requests = [
        ([" ".join(chance.choices(model.glosses[:80], k=chance.randint(1, 12))) for _ in range(1 + n % 3)], 1 + n % 2)
        for n in range(48)
    ]
    requests[7::8] = [(["REGEN", "REGEN " * 500], 1)] * 6
    with ThreadPoolExecutor(16) as pool:
        responses = list(pool.map(lambda request: ask(client, request[0], n_best=request[1]), requests))
    for n, ((lines, n_best), response) in enumerate(zip(requests, responses, strict=True)):
        if n % 8 == 7:
            assert response.status_code == 422 and response.json()["detail"].startswith("Line 2:")
        else:
            assert response.json()["translations"] == list(map(asdict, model.translate(lines, n_best=n_best)))


def test_the_catalogue_gives_each_models_domain_limits_and_glosses(client, model):
    (described,) = client.get("/v1/models").json()["models"]
    assert described["name"] == "dgs-weather" and "weather" in described["domain"] and described["examples"]
    assert any("interpreter" in limit for limit in described["limits"]) and "non-commercial" in described["terms"]
    assert client.get("/v1/glosses?model=dgs-weather").json() == {"glosses": list(model.glosses)}
    assert client.get("/health").json() == {"status": "ok"}
    assert ask(client, []).json() == {"translations": []}


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        (b"", 422, "Invalid JSON"),
        (b'{"model": "dgs-weather", "glosses": ["\xff"]}', 422, "Invalid JSON"),
        (b'{"model": "dgs-weather", "glosses": ["\\ud800"]}', 422, "Invalid JSON"),
        (b"[" * 100_000, 422, "Invalid JSON"),
        (b"[]", 422, "object"),
        (b'{"glosses": []}', 422, "body.model"),
        ({"glosses": "REGEN"}, 422, "body.glosses"),
        ({"glosses": ["REGEN", 1]}, 422, "body.glosses.1"),
        ({"beam": 0}, 422, "body.beam"),
        ({"beam": 2.5}, 422, "body.beam"),
        ({"beam": True}, 422, "body.beam"),
        ({"n_best": 101}, 422, "100"),
        ({"nbest": 2}, 422, "body.nbest"),
        ({"glosses": [""] * (limits.LINES + 1)}, 422, str(limits.LINES)),
        ({"glosses": ["A " * (MAX_GLOSSES + 1)]}, 422, f"{MAX_GLOSSES} glosses"),
        ({"glosses": ["A" * limits.BODY_BYTES]}, 413, "1 MB"),
        ({"model": "asl-parliament"}, 404, "dgs-weather"),
        ({"model": "../bundled/dgs-weather"}, 404, "dgs-weather"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_bad_request_is_told_its_cause(client, body, status, cause):
    content = body if isinstance(body, bytes) else json.dumps({"model": "dgs-weather", "glosses": ["REGEN"]} | body)
    response = client.post("/v1/translate", content=content)
    assert response.status_code == status and cause in response.json()["detail"]


def test_a_whole_number_may_have_a_decimal_point(client):
    assert (
        ask(client, ["REGEN"], n_best=2.0, beam=3.0).json()["translations"]
        == (ask(client, ["REGEN"], n_best=2, beam=3).json()["translations"])
    )


def test_a_body_without_a_length_is_refused_as_it_passes_the_limit(client):
    assert client.post("/v1/translate", content=(b" " * 100_000 for _ in range(11))).status_code == 413


@pytest.mark.parametrize(("length", "status"), [(10**12, b"413"), (10, b"408")])
def test_a_body_that_never_comes_is_not_waited_for(client, monkeypatch, length, status):
    monkeypatch.setattr(limits, "SILENT_SECONDS", 0.01)
    with socket.create_connection((client.base_url.host, client.base_url.port)) as connection:
        connection.sendall(
            f"POST /v1/translate HTTP/1.1\r\nHost: localhost\r\nContent-Length: {length}\r\n\r\n".encode()
        )
        assert connection.recv(1000).split()[1] == status


def test_only_its_own_names_are_answered(client, start):
    def status(client, host):
        return client.get("/health", headers={"Host": host}).status_code

    assert {status(client, host) for host in ("localhost", "LOCALHOST:80", "127.0.0.1:9", "[::1]:8000")} == {200}
    assert {status(client, host) for host in ("other.test", "localhost.other.test", "192.0.2.1", "a@localhost")} == {
        400
    }
    public = start(address="0.0.0.0", token=TOKEN, hosts=["Signs.test"])
    assert [status(public, host) for host in ("192.0.2.1:80", "signs.test", "other.test")] == [200, 200, 400]


def test_another_origin_is_refused_unless_it_was_allowed(client, start):
    assert ask(client, ["REGEN"], {"Origin": str(client.base_url)}).status_code == 200
    for origin in ("https://app.test", "null", "http://127.0.0.1:1"):
        refused = ask(client, ["REGEN"], {"Origin": origin})
        assert refused.status_code == 403 and "access-control-allow-origin" not in refused.headers
    open_to_app, origin = start(origins=["https://app.test/"]), {"Origin": "https://app.test"}
    asking = {"Access-Control-Request-Method": "POST", "Access-Control-Request-Headers": "content-type,authorization"}
    for response in (
        open_to_app.options("/v1/translate", headers=origin | asking),
        ask(open_to_app, ["REGEN"], origin),
    ):
        assert response.status_code == 200 and response.headers["access-control-allow-origin"] == "https://app.test"
    assert ask(open_to_app, ["REGEN"], {"Origin": "https://other.test"}).status_code == 403


def test_a_token_guards_the_whole_api(start):
    client = start(token=TOKEN)
    paths = client.get("/openapi.json").json()["paths"]
    routes = [(method, path) for path, methods in paths.items() for method in methods if path != "/health"]
    assert len(routes) >= 6
    for given in (b"", b"Bearer wrong", "Bearer ü".encode(), TOKEN.encode()):
        assert {client.request(*route, headers={"Authorization": given}).status_code for route in routes} == {401}
    assert ask(client, ["REGEN"], {"Authorization": f"Bearer {TOKEN}"}).status_code == 200
    assert client.get("/health").status_code == client.get("/").status_code == 200
