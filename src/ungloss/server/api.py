"""Starting and stopping the server."""

import errno
import signal
import socket
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from ungloss.errors import UnglossError, require_extra
from ungloss.files import StrPath
from ungloss.progress import note
from ungloss.server.access import TOKEN_VARIABLE as TOKEN_VARIABLE
from ungloss.server.access import Access

DEFAULT_HOST = "127.0.0.1"
DEFAULT_PORT = 8000


def serve(
    models: StrPath | Sequence[StrPath] | None = None,
    *,
    recognizer: StrPath | None = None,
    host: str = DEFAULT_HOST,
    port: int = DEFAULT_PORT,
    threads: int | None = None,
    token: str | None = None,
    allow_origins: Sequence[str] = (),
    allow_hosts: Sequence[str] = (),
) -> None:
    """Serve the models, or the bundled ones, until SIGTERM or Ctrl-C. Either lets requests under way finish."""
    require_extra("serve")
    family, address = _resolve(host, port)
    access = Access(address, token, [host, *allow_hosts], allow_origins)
    with _listen(family, address, port) as listener:  # Before the slow part, so that a port in use is told at once.
        import uvicorn

        from ungloss.server.app import create_app
        from ungloss.server.catalogue import open_models, open_recognizer

        served = open_models(models, threads)
        app = create_app(served, open_recognizer(recognizer, threads, served) if recognizer else None, access)
        # An access log would hold file names. h11 limits the size of headers, which httptools does not.
        config = uvicorn.Config(
            app, http="h11", ws="none", access_log=False, log_level="error", server_header=False, proxy_headers=False
        )
        shown = f"[{address}]" if family == socket.AF_INET6 else address
        with _returning_on_sigterm():
            note(f"Serving {', '.join(served)} at http://{shown}:{listener.getsockname()[1]}/ (Ctrl-C stops it)")
            if not access.is_loopback:
                note("Text and token travel unencrypted. Outside a network that you trust, put a TLS proxy in front.")
            uvicorn.Server(config).run([listener])


def _resolve(host: str, port: int) -> tuple[socket.AddressFamily, str]:
    if not 0 <= port <= 65535:
        raise UnglossError(f"There is no port {port}. Give --port a number from 1 to 65535, or 0 for any free one.")
    try:
        family, _, _, _, address = min(socket.getaddrinfo(host, port, type=socket.SOCK_STREAM))  # IPv4 first.
    except (OSError, UnicodeError) as error:
        raise UnglossError(f"Cannot find the host {host!r}. Give --host an address of this machine.") from error
    return family, str(address[0])


def _listen(family: socket.AddressFamily, address: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((address, port), family=family)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            message = f"Port {port} is in use. Stop what listens there, or choose another with --port."
        else:
            message = f"Cannot listen on {address}, port {port}: {error.strerror}. Choose another --host or --port."
        raise UnglossError(message) from error
    # asyncio does this only for sockets of its own. Without it, each answer waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


@contextmanager
def _returning_on_sigterm() -> Iterator[None]:
    """Uvicorn finishes its requests and then raises the signal again, so a clean stop would look like a kill."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return

    def stop(*_: object) -> None:
        raise _Terminated

    before = signal.signal(signal.SIGTERM, stop)
    try:
        yield
    except _Terminated:
        pass
    finally:
        signal.signal(signal.SIGTERM, before)


class _Terminated(SystemExit):
    """A SystemExit, since asyncio lets those through."""
