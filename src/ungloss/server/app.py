"""The application: the API, its documentation and the page, behind the guard."""

import mimetypes
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from fastapi import Depends, FastAPI, HTTPException, Request
from fastapi.exceptions import RequestValidationError
from fastapi.middleware.cors import CORSMiddleware
from fastapi.responses import FileResponse, JSONResponse
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from fastapi.staticfiles import StaticFiles
from fastapi_offline import FastAPIOffline

from ungloss import __version__
from ungloss.corpus.names import shorten
from ungloss.errors import UnglossError
from ungloss.server.access import Access
from ungloss.server.catalogue import ServedModel
from ungloss.server.guard import DOCS_PATH, Guard
from ungloss.server.routes import api_routes
from ungloss.server.schemas import Health

if TYPE_CHECKING:
    from ungloss.inference.recognition.recognizer import Recognizer

_PAGE = Path(__file__).with_name("page")
_Bearer = Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))]


def create_app(models: Mapping[str, ServedModel], recognizer: "Recognizer | None", access: Access) -> FastAPI:
    app = FastAPIOffline(
        title="Ungloss",
        version=__version__,
        summary="Sign language glosses to written text. A model knows only its domain, and replaces no interpreter.",
        docs_url=DOCS_PATH,
        redoc_url=None,
        favicon_url="/page/icon.svg",
        redirect_slashes=False,
        generate_unique_id_function=lambda route: route.name,
        telemetry={"tracing": False, "metrics": False, "logs": False},  # They would export file names and errors.
    )

    async def check_token(bearer: _Bearer) -> None:
        if not access.allows_token(bearer.credentials if bearer else ""):
            message = "The token is missing or wrong. Send it as: Authorization: Bearer TOKEN"
            raise HTTPException(401, message, {"WWW-Authenticate": "Bearer"})

    app.include_router(api_routes(models, recognizer), dependencies=[Depends(check_token)] if access.token else [])

    @app.get("/health")
    async def health() -> Health:
        """Answers once the models are loaded. It needs no token."""
        return Health("ok")

    @app.api_route("/", methods=["GET", "HEAD"], include_in_schema=False)
    async def page() -> FileResponse:
        return FileResponse(_PAGE / "index.html")

    mimetypes.add_type("text/javascript", ".js")  # Windows may say text/plain, which a browser would not run.
    app.mount("/page", StaticFiles(directory=_PAGE))

    @app.exception_handler(UnglossError)
    async def refuse_mistake(_: Request, error: UnglossError) -> JSONResponse:
        return JSONResponse({"detail": str(error)}, 422)

    @app.exception_handler(RequestValidationError)
    async def refuse_malformed(_: Request, error: RequestValidationError) -> JSONResponse:
        faults = (f"{shorten('.'.join(map(str, fault['loc'])))}: {fault['msg']}." for fault in error.errors()[:3])
        return JSONResponse({"detail": f"{' '.join(faults)} {DOCS_PATH} shows what a request holds."}, 422)

    app.add_middleware(Guard, access)
    if access.origins:  # Outermost, so that an allowed page can read a refusal too.
        app.add_middleware(
            CORSMiddleware,
            allow_origins=access.origins,
            allow_methods=["GET", "POST"],
            allow_headers=["Authorization"],
            expose_headers=["Retry-After"],
        )
    return app
