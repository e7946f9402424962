"""Who may use the server."""

import ipaddress
import re
import secrets
import socket
from collections.abc import Sequence

from ungloss.errors import UnglossError

TOKEN_VARIABLE = "UNGLOSS_TOKEN"
_SHORTEST_TOKEN = 16
_MAKE_TOKEN = f"""export {TOKEN_VARIABLE}=$(python -c 'import secrets; print(secrets.token_urlsafe())')"""
_HOST = re.compile(r"(?:\[(?P<v6>[0-9a-f:.]+)\]|(?P<name>[\w.-]+))(?::\d+)?")
_ORIGIN = re.compile(rf"\*|[a-z][a-z0-9+.-]*://{_HOST.pattern}")


class Access:
    def __init__(
        self, address: str, token: str | None = None, hosts: Sequence[str] = (), origins: Sequence[str] = ()
    ) -> None:
        """`address` is the IP address that the server listens on."""
        self.is_loopback = ipaddress.ip_address(address).is_loopback
        self.token = token
        if token is None and not self.is_loopback:
            raise UnglossError(f"Other machines can reach {address}, so a token is required. Run: {_MAKE_TOKEN}")
        if token is not None and not re.fullmatch(f"[!-~]{{{_SHORTEST_TOKEN},}}", token):
            raise UnglossError(
                f"The token needs {_SHORTEST_TOKEN} or more ASCII characters, and no space. Run: {_MAKE_TOKEN}"
            )
        self._names = {"localhost", *([] if self.is_loopback else [socket.gethostname().lower()])}
        for host in hosts:
            if not (name := _host_name(host) or _host_name(f"[{host}]")):
                raise UnglossError(f"{host!r} is not a host's name. Give --allow-host one such as signs.example.org.")
            self._names.add(name)
        self.origins = [origin.lower().removesuffix("/") for origin in origins]
        for origin in self.origins:
            if not _ORIGIN.fullmatch(origin):
                raise UnglossError(f"{origin!r} is not an origin. Give --allow-origin one such as https://example.org.")

    def allows_host(self, header: str) -> bool:
        """A web site can point its own name at this machine, but it cannot make a browser send a bare address."""
        name = _host_name(header)
        if name in self._names:
            return True
        try:
            return ipaddress.ip_address(name).is_loopback or not self.is_loopback
        except ValueError:
            return False

    def allows_origin(self, origin: str, host: str) -> bool:
        return origin in (f"http://{host}", f"https://{host}", *self.origins) or "*" in self.origins

    def allows_token(self, given: str) -> bool:
        return self.token is None or secrets.compare_digest(given.encode(), self.token.encode())


def _host_name(header: str) -> str:
    match = _HOST.fullmatch(header.lower())
    return match["v6"] or match["name"] if match else ""
