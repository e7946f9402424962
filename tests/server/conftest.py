import socket
import threading
import time
from contextlib import ExitStack, contextmanager
from types import SimpleNamespace

import httpx
import pytest
import uvicorn

from ungloss.server.access import Access
from ungloss.server.app import create_app
from ungloss.server.catalogue import open_models


@pytest.fixture(scope="session")
def served():
    return open_models("dgs-weather", threads=1)


@pytest.fixture(scope="session")
def model(served):
    return served["dgs-weather"].translator


@pytest.fixture(scope="session")
def until():
    """Wait for something that another thread will bring about."""

    def until(condition):
        deadline = time.monotonic() + 120
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.005)

    return until


@contextmanager
def running(app):
    server = uvicorn.Server(uvicorn.Config(app, http="h11", ws="none", log_config=None, access_log=False))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        with httpx.Client(base_url=url, timeout=120, trust_env=False, verify=False) as client:
            client.get("/health")
            yield client
        server.should_exit = True
        thread.join(120)


@pytest.fixture(scope="session")
def client(served):
    with running(create_app(served, None, Access("127.0.0.1"))) as client:
        yield client


@pytest.fixture
def start(served):
    """A client of a new server. That listens on loopback, whatever address its rules of access are made for."""
    with ExitStack() as stack:

        def start(models=served, recognizer=None, address="127.0.0.1", **access):
            return stack.enter_context(running(create_app(models, recognizer, Access(address, **access))))

        yield start


@pytest.fixture
def recognizer(monkeypatch):
    """Stands in for a recogniser. Any video gets its `subtitles`, and `seen` keeps what it was given."""
    subtitles = [
        SimpleNamespace(start=0.0, end=0.5, glosses="MORGEN REGEN", text="Morgen <b>Regen</b> & Wind.", confidence=0.9),
        SimpleNamespace(start=0.5, end=1.0, glosses="SONNE", text="Sonne.", confidence=0.1),
    ]
    for subtitle, unknown in zip(subtitles, ([], ["QUUX"]), strict=True):
        subtitle.unknown_glosses = unknown
    stand_in = SimpleNamespace(name="stand-in", subtitles=subtitles, seen=[])

    def translate_video(model, recognizer, path):
        recognizer.seen.append((model.name, path, path.read_bytes()))
        yield from recognizer.subtitles

    monkeypatch.setattr("ungloss.inference.recognition.video.translate_video", translate_video)
    return stand_in
