"""Files that text must never replace, whichever of them a command is reading."""

from pathlib import Path

import msgspec

from ungloss.errors import UnglossError
from ungloss.inference.folder import CARD, MANIFEST
from ungloss.media import RECORDING_SUFFIXES


def check_output(output: Path, may_be_elan: bool = False) -> None:
    if not output.is_file():
        return
    suffix = output.suffix.lower()
    if _is_part_of_model(output.resolve()):
        what = "part of a model"
    elif suffix in RECORDING_SUFFIXES:
        what = "a recording"
    elif suffix == ".eaf" and not may_be_elan:
        what = "an ELAN file"
    else:
        return
    raise UnglossError(f"{output} is {what}, and would be destroyed. Choose another name for the output.")


def _is_part_of_model(file: Path) -> bool:
    manifest = file.with_name(MANIFEST)
    return manifest.is_file() and (
        file.name in (MANIFEST, CARD)
        or file.stem == "curves"
        or msgspec.json.encode(file.name) in manifest.read_bytes()
    )
