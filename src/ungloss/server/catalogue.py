"""Opening the models to serve, and what the page tells of each."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ungloss.errors import UnglossError, require_extra
from ungloss.files import StrPath
from ungloss.inference import loading
from ungloss.inference.translator import Translator
from ungloss.progress import note

if TYPE_CHECKING:
    from ungloss.inference.recognition.recognizer import Recognizer

_HEADING = re.compile(r"^#+ +(.*)$", re.MULTILINE)


@dataclass(frozen=True, slots=True)
class Description:
    name: str
    domain: str
    limits: list[str]
    data: str
    terms: str
    language: str  # Of the text, if it was recorded.
    examples: list[str]
    calibrated: bool  # Whether confidence was fitted on a dev set.


@dataclass(frozen=True, slots=True)
class ServedModel:
    translator: Translator
    description: Description


def open_models(names: StrPath | Sequence[StrPath] | None, threads: int | None) -> dict[str, ServedModel]:
    served: dict[str, ServedModel] = {}
    for name in [names] if isinstance(names, str | os.PathLike) else names or _bundled_translators():
        translator = loading.load(name, threads=threads)
        if translator.name in served:
            raise UnglossError(f"Two models are named {translator.name}. Give each once, or rename a folder.")
        served[translator.name] = ServedModel(translator, _describe(translator, loading.models(name)[0]))
    return served


def open_recognizer(name: StrPath, threads: int | None, served: Mapping[str, ServedModel]) -> "Recognizer":
    """What would fail at each upload is told now, to the person who can mend it."""
    from ungloss.inference.recognition.loading import load_recognizer
    from ungloss.inference.recognition.video import check_pair

    recognizer, misfits = load_recognizer(name, threads=threads), {}
    for model_name, model in served.items():
        try:
            check_pair(model.translator, recognizer)
        except UnglossError as error:
            misfits[model_name] = str(error)
    if len(misfits) == len(served):
        raise UnglossError(
            "\n  ".join(["No served translator fits the recogniser. Name one with -m.", *misfits.values()])
        )
    if misfits:
        note(f"Videos will be refused for {', '.join(misfits)}: most glosses of {recognizer.name} are unknown there.")
    try:
        require_extra("video")
    except UnglossError as error:
        note(f"Videos cannot be read yet. {error}")
    return recognizer


def _bundled_translators() -> list[str]:
    """The smallest first: it is the quickest, and the page opens with it."""
    return [info.name for info in sorted(loading.models(), key=lambda info: info.megabytes)]


def _describe(translator: Translator, info: loading.ModelInfo) -> Description:
    # From the card and not from the settings, since a model's owner may have edited the card.
    _, *parts = _HEADING.split(info.card)
    sections = {heading.strip(): text.strip() for heading, text in zip(parts[::2], parts[1::2], strict=True)}
    introduction = next(iter(sections.values()), "") or info.settings.card.domain
    limits = re.split(r"^[-*] ", sections.get("Limits", ""), flags=re.MULTILINE)
    return Description(
        name=translator.name,
        domain=introduction.split("\n\n")[0],
        limits=[limit.strip() for limit in limits if limit.strip()],
        data=sections.get("Data", ""),
        terms=sections.get("Terms", ""),
        language=info.settings.text.language,
        examples=list(filter(None, info.settings.card.examples or [info.results.get("example", "")])),
        calibrated=translator.calibration.fitted,
    )
