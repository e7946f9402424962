"""The shapes of requests and answers, from which the OpenAPI document is made."""

from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from ungloss.config import MAX_BEAM, MAX_GLOSSES
from ungloss.inference.translator import Translation
from ungloss.server import limits
from ungloss.server.catalogue import Description

# To JSON Schema, 4.0 is a whole number too.
_Whole = BeforeValidator(lambda value: int(value) if isinstance(value, float) and value.is_integer() else value)
_Count = Annotated[int, Field(ge=1, le=MAX_BEAM), _Whole]
_Tidy = Annotated[bool, Field(description="Attach punctuation and start with a capital.")]
_EXAMPLE = "MORGEN NORD REGEN"


class ModelChoice(BaseModel):
    model_config = ConfigDict(extra="forbid")  # A misspelt option must not pass for the default.

    model: str = Field(description="A name from `/v1/models`.", examples=["dgs-weather"])


class TranslateRequest(ModelChoice):
    glosses: list[str] = Field(
        max_length=limits.LINES,
        description=f"A line for each sentence, of up to {MAX_GLOSSES} glosses between spaces.",
        examples=[[_EXAMPLE]],
    )
    beam: _Count | None = Field(None, description="The default is the model's own.", examples=[None])
    n_best: _Count = Field(1, description="Up to this many translations: the best, and its alternatives.")
    tidy: _Tidy = False


class ExplainRequest(ModelChoice):
    glosses: str = Field(description="One sentence.", examples=[_EXAMPLE])


class Upload(ModelChoice):
    name: str = Field(min_length=1, max_length=255, description="The file's name, with its extension.")


class FileUpload(Upload):
    table: bool = Field(False, description="Answer with a CSV table, which has each sentence's confidence.")
    tidy: _Tidy = False
    gloss: list[str] = Field([], description="The column or tier of glosses; two for two hands.")
    text: str | None = Field(None, description="The tier that gives the sentences' spans.")
    gloss_separator: str | None = Field(None, description="What separates glosses, if not spaces.")
    signer: str | None = Field(None, description="The column that names the signer.")
    sheet: str | None = Field(None, description="The sheet of a workbook.")
    marks: list[str] = Field([], description="Non-manual tiers to mark among the glosses.")
    pause: float | None = Field(None, gt=0, le=1e6, description="Without a sentence tier, the seconds that end one.")


@dataclass
class Health:
    status: Literal["ok"]


@dataclass
class Catalogue:
    models: list[Description]
    recognizer: str | None
    low_confidence: float  # Below this, a translation may well be wrong.
    max_file_bytes: int
    max_video_bytes: int


@dataclass
class Glosses:
    glosses: list[str]


@dataclass
class Translations:
    translations: list[Translation]


@dataclass
class TranslatedFile:
    name: str
    content: Annotated[bytes, Field(description="Base64.")]
    sentences: int
    notes: list[str]


@dataclass
class Cue:
    start: float
    end: float
    glosses: str
    text: str
    confidence: float
    unknown_glosses: list[str]


@dataclass
class Subtitles:
    subtitles: list[Cue]
    notes: list[str]


@dataclass
class Refusal:
    detail: str  # The cause and the remedy.
