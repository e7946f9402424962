"""The folder beside a model that holds an unfinished run, and the rules for replacing either."""

import json
import shutil
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from ungloss.config import Settings
from ungloss.errors import UnglossError
from ungloss.files import write_bytes
from ungloss.inference.folder import FORMAT_VERSION, Credit, Lengths
from ungloss.text.cleanup import Cleanup
from ungloss.text.lexicon import Lexicon
from ungloss.text.tokenizer import Vocabulary
from ungloss.training.publishing import Destination, is_occupied, write_files

AnyPlan = TypeVar("AnyPlan", bound=msgspec.Struct)

_PLAN = "plan.json"


class Legacy(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """What a run keeps of the Ungloss model that it starts from, besides weights and tokens."""

    neighbours: bytes
    lexicon: Lexicon[int]
    lengths: Lengths
    bases: tuple[Credit, ...]


class Plan(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """All that a run decides before its first step."""

    settings: Settings
    cleanup: Cleanup
    vocabulary: Vocabulary
    tokenizer_files: dict[str, bytes]
    read_options: dict[str, Any]
    corpus_checksum: str
    legacy: Legacy | None = None
    teachers: tuple[Credit, ...] = ()
    format_version: int = FORMAT_VERSION


class Workspace:
    def __init__(self, output: Path) -> None:
        self._destination = Destination(output)
        self.output = self._destination.path
        self.path = self.output.with_name(f"{self.output.name}.training")

    def claimed(self) -> AbstractContextManager[None]:
        return self._destination.claimed()

    @property
    def is_started(self) -> bool:
        return (self.path / _PLAN).is_file()

    @property
    def has_checkpoint(self) -> bool:
        return any(self.path.glob("[!.]*.safetensors"))

    @property
    def has_model(self) -> bool:
        return self._destination.has_model

    def check_free(self, resume: bool, overwrite: bool) -> None:
        for folder, ours in ((self.output, self.has_model or self.is_started), (self.path, self.is_started)):
            if not ours and is_occupied(folder):
                raise UnglossError(
                    f"{folder} exists and was not written by `ungloss train`. Choose another output name."
                )
        if self.is_started and not (resume or overwrite):
            raise UnglossError(
                f"{self.path} holds an unfinished run. Go on with --resume, or start anew with --overwrite."
            )
        if self.has_model and not (resume or overwrite):
            raise UnglossError(
                f"{self.output} already holds a model. Choose another name, or replace it with --overwrite."
            )

    def start(self, plan: msgspec.Struct) -> None:
        self.remove()
        write_bytes(self.path / _PLAN, msgspec.json.encode(plan))

    def plan(self, kind: type[AnyPlan]) -> AnyPlan:
        try:
            return msgspec.json.decode((self.path / _PLAN).read_bytes(), type=kind)
        except msgspec.DecodeError as error:
            raise self._damaged(_PLAN, error) from error

    def save(self, name: str, tensors: dict[str, Tensor], values: dict[str, Any]) -> None:
        write_bytes(self.path / f"{name}.safetensors", save(tensors, {"values": json.dumps(values)}))

    def load(self, name: str) -> tuple[dict[str, Tensor], dict[str, Any]] | None:
        path = self.path / f"{name}.safetensors"
        if not path.is_file():
            return None
        try:
            with safe_open(path, "pt") as stored:
                keys = stored.keys()
                return {key: stored.get_tensor(key).clone() for key in keys}, json.loads(stored.metadata()["values"])
        except SafetensorError as error:
            raise self._damaged(path.name, error) from error

    def publish(self, files: dict[str, bytes]) -> None:
        with self._destination.staged() as folder:
            write_files(folder, files)
        self.remove()

    def remove(self) -> None:
        if self.path.exists():
            # Renamed first: a kill in between must not leave a plan without its checkpoints, or the reverse.
            discarded = self.path.with_name(f".{self.path.name}.discarded")
            shutil.rmtree(discarded, ignore_errors=True)
            shutil.rmtree(self.path.rename(discarded))

    def _damaged(self, name: str, error: Exception) -> UnglossError:
        return UnglossError(f"The run cannot be resumed: {self.path / name}: {error}. Start anew with --overwrite.")
