import re
import signal
import socket
import subprocess
import sys

import pytest

from ungloss.server.catalogue import open_models


@pytest.mark.parametrize(
    ("arguments", "token", "cause"),
    [
        (["--host", "0.0.0.0"], None, "UNGLOSS_TOKEN"),
        (["--host", "0.0.0.0"], "", "16 or more"),
        ([], "short", "16 or more"),
        (["--port", 70000], None, "--port"),
        (["--host", "a..b"], None, "--host"),
        (["--allow-origin", "example.org"], None, "--allow-origin"),
        (["--allow-host", "https://example.org"], None, "--allow-host"),
        (["-m", "no-such-model"], None, "There is no model"),
        (["-m", "dgs-weather", "-m", "dgs-weather"], None, "Two models"),
    ],
)
def test_a_mistake_gets_one_message(cli, monkeypatch, arguments, token, cause):
    monkeypatch.delenv("UNGLOSS_TOKEN", raising=False)
    if token is not None:
        monkeypatch.setenv("UNGLOSS_TOKEN", token)
    result = cli("serve", "--port", 0, *arguments)
    assert result.code == 2 and cause in result.err and result.err.count("\n") == 1


def test_a_port_in_use_gets_a_message(cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        result = cli("serve", "--port", port)
    assert result.code == 2 and f"Port {port} is in use" in result.err


def test_without_a_name_the_bundled_models_are_served():
    names = list(open_models(None, threads=1))
    assert names[0] == "dgs-weather" and {"dgs-weather-best", "asl-parliament"} <= set(names)


@pytest.mark.parametrize(("stop", "status"), [(signal.SIGTERM, 0), (signal.SIGINT, 130)])
def test_a_stop_finishes_what_is_under_way_and_nothing_is_logged(until, stop, status):
    def is_closed():
        with socket.socket() as probe:
            return probe.connect_ex(address) != 0

    command = [sys.executable, "-m", "ungloss", "serve", "-m", "dgs-weather", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as server:
        try:
            address = ("127.0.0.1", int(re.search(r"http://127\.0\.0\.1:(\d+)/", server.stdout.readline())[1]))
            with socket.create_connection(address, timeout=120) as connection, connection.makefile("rb") as answer:
                connection.sendall(
                    b"POST /v1/files?model=dgs-weather&name=private.txt HTTP/1.1\r\n"
                    b"Host: localhost\r\nContent-Length: 10\r\nExpect: 100-continue\r\n\r\n"
                )
                assert b" 100 " in answer.readline()  # The request is now under way.
                server.send_signal(stop)
                until(is_closed)
                connection.sendall(b"REGEN QUUX")
                assert re.search(rb'200 OK.*"sentences":1.*QUUX', answer.read(), re.DOTALL)
            assert (server.stdout.read(), server.wait(120)) == ("", status)
        finally:
            server.kill()
