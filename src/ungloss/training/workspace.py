"""The folder beside a model that holds an unfinished run, and the rules for replacing either."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from filelock import FileLock, Timeout
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from ungloss.config import Settings
from ungloss.errors import UnglossError
from ungloss.files import atomic_path
from ungloss.inference.folder import FORMAT_VERSION, MANIFEST, Credit, Folder, Lengths
from ungloss.text.cleanup import Cleanup
from ungloss.text.lexicon import Lexicon
from ungloss.text.tokenizer import Vocabulary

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
    format_version: int = FORMAT_VERSION


class Workspace:
    def __init__(self, output: Path) -> None:
        self.output = output.resolve()
        self.path = self.output.with_name(f"{self.output.name}.training")

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Keep other runs away. The system frees the lock even when the process is killed."""
        self.output.parent.mkdir(parents=True, exist_ok=True)
        lock_path = self.output.with_name(f".{self.output.name}.lock")
        lock = FileLock(lock_path, blocking=False)
        try:
            lock.acquire()
        except Timeout as error:
            raise UnglossError(f"Another run is writing {self.output}. Wait for it, or choose another name.") from error
        try:
            yield
        finally:
            lock.release()
            lock_path.unlink(missing_ok=True)

    @property
    def is_started(self) -> bool:
        return (self.path / _PLAN).is_file()

    @property
    def has_checkpoint(self) -> bool:
        return any(self.path.glob("[!.]*.safetensors"))

    @property
    def has_model(self) -> bool:
        return (self.output / MANIFEST).is_file()

    def check_free(self, resume: bool, overwrite: bool) -> None:
        for folder, ours in ((self.output, self.has_model or self.is_started), (self.path, self.is_started)):
            if not ours and folder.exists() and (folder.is_file() or any(folder.glob("[!.]*"))):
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
        with atomic_path(self.path / _PLAN) as temporary:
            temporary.write_bytes(msgspec.json.encode(plan))

    def plan(self, kind: type[AnyPlan]) -> AnyPlan:
        try:
            return msgspec.json.decode((self.path / _PLAN).read_bytes(), type=kind)
        except msgspec.DecodeError as error:
            raise self._damaged(_PLAN, error) from error

    def save(self, name: str, tensors: dict[str, Tensor], values: dict[str, Any]) -> None:
        with atomic_path(self.path / f"{name}.safetensors") as temporary:
            temporary.write_bytes(save(tensors, {"values": json.dumps(values)}))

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
        """No half-written model ever loads, and what the user keeps in the folder stays there."""
        folder = self.output if self.output.exists() else self.path / "new"
        for name in (MANIFEST, *self._old_files()):
            (folder / Path(name).name).unlink(missing_ok=True)
        for name in sorted(files, key=lambda name: name == MANIFEST):
            with atomic_path(folder / name) as temporary:
                temporary.write_bytes(files[name])
        if folder != self.output:
            folder.rename(self.output)
        self.remove()

    def remove(self) -> None:
        if self.path.exists():
            # Renamed first: a kill in between must not leave a plan without its checkpoints, or the reverse.
            discarded = self.path.with_name(f".{self.path.name}.discarded")
            shutil.rmtree(discarded, ignore_errors=True)
            shutil.rmtree(self.path.rename(discarded))

    def _old_files(self) -> list[str]:
        try:
            return list(Folder(self.output).summary.checksums) if self.has_model else []
        except UnglossError:  # A damaged model can be replaced too.
            return []

    def _damaged(self, name: str, error: Exception) -> UnglossError:
        return UnglossError(f"The run cannot be resumed: {self.path / name}: {error}. Start anew with --overwrite.")
