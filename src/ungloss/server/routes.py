"""The API under /v1."""

from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import msgspec
from fastapi import APIRouter, HTTPException, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, ValidationError

from ungloss.inference.alignment import Explanation
from ungloss.inference.output import LOW_CONFIDENCE
from ungloss.server import limits, schemas
from ungloss.server.batching import Batcher, Options
from ungloss.server.catalogue import ServedModel
from ungloss.server.documents import translate_document
from ungloss.server.uploads import Uploads, plain_name
from ungloss.server.videos import subtitle

if TYPE_CHECKING:
    from ungloss.inference.recognition.recognizer import Recognizer

Body = TypeVar("Body", bound=BaseModel)
_FILE = {"type": "string", "format": "binary"}


def api_routes(models: Mapping[str, ServedModel], recognizer: "Recognizer | None") -> APIRouter:
    refusal = {"model": schemas.Refusal}
    router = APIRouter(
        prefix="/v1",
        responses={
            "4XX": refusal | {"description": "The request is at fault, and `detail` says how."},
            503: refusal | {"description": "The server is busy. Try again after `Retry-After` seconds."},
        },
    )
    batchers = {name: Batcher(model.translator) for name, model in models.items()}
    files, videos = Uploads(limits.FILE_BYTES, "files"), Uploads(limits.VIDEO_BYTES, "videos")

    def batcher_for(asked: schemas.ModelChoice) -> Batcher:
        if asked.model not in batchers:
            raise HTTPException(404, f"No model of that name is loaded. Choose from: {', '.join(batchers)}.")
        return batchers[asked.model]

    @router.post("/translate", response_model=schemas.Translations, openapi_extra=_takes(schemas.TranslateRequest))
    async def translate(request: Request) -> Response:
        """One translation for each line, in order, as from `ungloss translate --json`."""
        asked = await _read(request, schemas.TranslateRequest)
        options = Options(asked.beam, asked.n_best, asked.tidy)
        results = await batcher_for(asked).translate(asked.glosses, options, request.is_disconnected)
        return _json(schemas.Translations(results))

    @router.post("/explain", response_model=Explanation, openapi_extra=_takes(schemas.ExplainRequest))
    async def explain(request: Request) -> Response:
        """One sentence's tidy translation and alternatives, and the glosses that each word came from."""
        asked = await _read(request, schemas.ExplainRequest)
        return _json(await batcher_for(asked).explain(asked.glosses))

    @router.get("/models", response_model=schemas.Catalogue)
    async def list_models() -> Response:
        """The loaded models, with their domains, limits and terms."""
        descriptions = [model.description for model in models.values()]
        name = recognizer.name if recognizer else None
        return _json(schemas.Catalogue(descriptions, name, LOW_CONFIDENCE, limits.FILE_BYTES, limits.VIDEO_BYTES))

    @router.get("/glosses", response_model=schemas.Glosses)
    async def list_glosses(asked: Annotated[schemas.ModelChoice, Query()]) -> Response:
        """The glosses that a model knows, the most frequent first."""
        return _json(schemas.Glosses(list(batcher_for(asked).model.glosses)))

    @router.post("/files", response_model=schemas.TranslatedFile, openapi_extra=_takes(None))
    async def translate_file(request: Request, asked: Annotated[schemas.FileUpload, Query()]) -> Response:
        """Translate lines of glosses, a table or an ELAN file. The body is the file itself."""
        name, work = plain_name(asked.name), partial(translate_document, batcher_for(asked).model, asked)
        (suffix, content, sentences), notes = await files.process(request, name, work)
        return _json(schemas.TranslatedFile(f"{name.stem}-translated{suffix}", content, sentences, notes))

    @router.post("/videos", response_model=schemas.Subtitles, openapi_extra=_takes(None))
    async def translate_video(request: Request, asked: Annotated[schemas.Upload, Query()]) -> Response:
        """Subtitles for a video, with times in seconds. The body is the video itself."""
        if recognizer is None:
            raise HTTPException(404, "This server cannot read video. Start it with --recognizer MODEL.")
        work = partial(subtitle, batcher_for(asked).model, recognizer)
        return _json(schemas.Subtitles(*await videos.process(request, plain_name(asked.name), work)))

    return router


def _takes(body: type[BaseModel] | None) -> dict[str, Any]:
    """Documents a JSON body, or a file. Routes read their own, since FastAPI would read it whole before any check."""
    kind, schema = ("application/json", body.model_json_schema()) if body else ("application/octet-stream", _FILE)
    return {"requestBody": {"required": True, "content": {kind: {"schema": schema}}}}


async def _read(request: Request, body: type[Body]) -> Body:
    chunks = [chunk async for chunk in limits.limited_body(request, limits.BODY_BYTES, "Send fewer lines at once.")]
    try:
        return body.model_validate_json(b"".join(chunks), strict=True)
    except ValidationError as error:
        raise RequestValidationError([fault | {"loc": ("body", *fault["loc"])} for fault in error.errors()]) from error


def _json(answer: object) -> Response:
    # The command line's encoder, so that numbers agree to the last digit.
    return Response(msgspec.json.encode(answer), media_type="application/json")
