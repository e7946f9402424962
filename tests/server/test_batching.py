"""A model that waits at a gate makes the order of events certain."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from starlette.requests import ClientDisconnect

from ungloss.server import batching, limits
from ungloss.server.batching import Batcher, Options


class Gated:
    """It fails on the gloss BOOM, with a message that quotes it."""

    def __init__(self, model):
        self.model, self.batches, self.gate = model, [], threading.Event()

    def __getattr__(self, name):
        return getattr(self.model, name)

    def translate(self, lines, **options):
        self.batches.append(lines)
        assert self.gate.wait(120)
        for line in lines:
            if line == "BOOM":
                raise KeyError(line)
        return self.model.translate(lines, **options)


@pytest.fixture
def gated(model):
    gated = Gated(model)
    yield gated
    gated.gate.set()


def arrive_during_a_batch(gated, first, *others, abandoned=False):
    """The outcomes of a first request, and of others that come while the model works on it."""

    async def is_abandoned():
        return abandoned

    async def run():
        batcher = Batcher(gated)
        tasks = [asyncio.create_task(batcher.translate(first, Options(), is_abandoned))]
        while not gated.batches:
            await asyncio.sleep(0.001)
        tasks += [asyncio.create_task(batcher.translate(*request, is_abandoned)) for request in others]
        await asyncio.sleep(0)
        gated.gate.set()
        outcomes = await asyncio.gather(*tasks, return_exceptions=True)
        assert batcher.capacity.used == 0
        return outcomes

    return asyncio.run(run())


def test_a_lone_request_runs_alone_and_those_that_waited_run_together(gated, model):
    plain, tidy = Options(), Options(tidy=True)
    outcomes = arrive_during_a_batch(
        gated, ["REGEN"], (["SONNE"], plain), (["WIND"], tidy), (["SCHNEE", "NORD"], plain)
    )
    assert gated.batches == [["REGEN"], ["SONNE", "SCHNEE", "NORD"], ["WIND"]]
    assert outcomes[2:] == [model.translate(["WIND"], tidy=True), model.translate(["SCHNEE", "NORD"])]


def test_a_request_that_breaks_the_model_fails_alone(gated, model):
    _, broken, sound = arrive_during_a_batch(gated, ["REGEN"], (["BOOM"], Options()), (["SONNE"], Options()))
    assert ["BOOM", "SONNE"] in gated.batches
    assert isinstance(broken, KeyError) and sound == model.translate(["SONNE"])


def test_a_short_request_does_not_wait_for_the_whole_of_a_long_one(gated, model, monkeypatch):
    monkeypatch.setattr(batching, "_WORK_IN_BATCH", 1)
    long, _ = arrive_during_a_batch(gated, ["REGEN", "", "WIND"], (["SONNE"], Options()))
    assert gated.batches == [["REGEN"], ["SONNE"], [""], ["WIND"]]
    assert long == model.translate(["REGEN", "", "WIND"])


def test_the_rest_of_an_abandoned_request_is_dropped(gated, monkeypatch):
    monkeypatch.setattr(batching, "_WORK_IN_BATCH", 1)
    (outcome,) = arrive_during_a_batch(gated, ["REGEN", "WIND"], abandoned=True)
    assert isinstance(outcome, ClientDisconnect) and gated.batches == [["REGEN"]]


@pytest.mark.parametrize(
    ("limit", "path"),
    [
        ("LINES_AT_ONCE", "/v1/translate"),
        ("REQUESTS_AT_ONCE", "/v1/translate"),
        ("UPLOADS_AT_ONCE", "/v1/files?model=dgs-weather&name=a.txt"),
    ],
)
def test_overload_is_refused_with_a_time_to_retry(start, served, gated, until, monkeypatch, limit, path):
    monkeypatch.setattr(limits, limit, 1)
    client = start({"dgs-weather": replace(served["dgs-weather"], translator=gated)})
    body = b"REGEN" if "files" in path else b'{"model": "dgs-weather", "glosses": ["REGEN"]}'
    with ThreadPoolExecutor(1) as pool:
        first = pool.submit(client.post, path, content=body)
        until(lambda: gated.batches)
        refused, health = client.post(path, content=body), client.get("/health")
        gated.gate.set()
    assert refused.status_code == 503 and refused.headers["retry-after"] == "1" and "busy" in refused.json()["detail"]
    assert first.result().status_code == health.status_code == client.post(path, content=body).status_code == 200


def test_a_fault_is_logged_without_the_users_text(start, served, gated, capfd, caplog):
    gated.gate.set()
    client = start({"dgs-weather": replace(served["dgs-weather"], translator=gated)})
    assert client.post("/v1/translate", json={"model": "dgs-weather", "glosses": ["BOOM"]}).status_code == 500
    logged = capfd.readouterr().err + caplog.text
    assert "KeyError" in logged and "BOOM" not in logged
