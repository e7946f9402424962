"""What every request passes through: the checks of host and origin, and the headers that confine a browser."""

import traceback

from fastapi import HTTPException
from starlette.datastructures import Headers
from starlette.requests import ClientDisconnect
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ungloss.progress import note
from ungloss.server import limits
from ungloss.server.access import Access

DOCS_PATH = "/docs"
_NOTHING_ELSE = "default-src 'none'; connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
_POLICY = (
    f"{_NOTHING_ELSE}; script-src 'self'; style-src 'self'; img-src 'self'; media-src blob:; "
    "require-trusted-types-for 'script'"
)
# Swagger UI starts from an inline script, and styles its elements inline.
_DOCS_POLICY = (
    f"{_NOTHING_ELSE}; script-src 'self' 'unsafe-inline'; style-src 'self' 'unsafe-inline'; img-src 'self' data:"
)
_HEADERS = [
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"same-origin"),
    (b"cache-control", b"no-store"),
]


class Guard:
    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app, self._access = app, access
        self._requests = limits.Capacity(limits.REQUESTS_AT_ONCE, "requests")

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return

        async def send_confined(message: Message) -> None:
            if message["type"] == "http.response.start":
                policy = _DOCS_POLICY if scope["path"] == DOCS_PATH else _POLICY
                message["headers"] = [*message["headers"], *_HEADERS, (b"content-security-policy", policy.encode())]
            await send(message)

        try:
            self._check(Headers(scope=scope))
            with self._requests.taking(scope["method"] == "POST"):  # The page and /health answer under any load.
                await self._app(scope, receive, send_confined)
            return
        except ClientDisconnect:
            refusal = HTTPException(400, "The connection closed before the answer.")
        except HTTPException as error:
            refusal = error
        except Exception as error:
            # An error's own message may quote a user's text, so only its kind and place are told.
            place = "".join(traceback.format_tb(error.__traceback__, limit=-8))
            note(f"A request failed with {type(error).__name__} at:\n{place}")
            refusal = HTTPException(500, "Ungloss failed on this request. The server's log says where.")
        await JSONResponse({"detail": refusal.detail}, refusal.status_code, refusal.headers)(
            scope, receive, send_confined
        )

    def _check(self, headers: Headers) -> None:
        host, origin = headers.get("host", ""), headers.get("origin")
        if not self._access.allows_host(host):
            raise HTTPException(400, "The Host header is not a name of this server. To add one, use --allow-host.")
        if origin is not None and not self._access.allows_origin(origin, host):
            raise HTTPException(
                403, "Pages of another origin may not call this server. To let one, use --allow-origin."
            )
