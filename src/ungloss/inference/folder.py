"""The model folder: a JSON manifest, and files that are read only if they match its checksums."""

import hashlib
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

import msgspec

from ungloss.config import Settings
from ungloss.errors import UnglossError
from ungloss.inference.confidence import Calibration, Neighbours
from ungloss.text.cleanup import Cleanup
from ungloss.text.lexicon import Lexicon
from ungloss.text.tokenizer import SUBWORDS, Tokenizer, Vocabulary, open_tokenizer

T = TypeVar("T")
Kind = Literal["translator", "recognizer"]
Runtime = Literal["onnx", "ctranslate2", "litert"]

FORMAT_VERSION = 1
MANIFEST = "model.json"
CARD = "README.md"
VOCABULARY = "vocabulary.json"
NEIGHBOURS = "neighbours.bin"
LEXICON = "lexicon.json"


class Lengths(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """What the training pairs say of length, in tokens."""

    ratio: float  # Text to glosses: few pairs go beyond it.
    longest_source: int
    closing: tuple[int, ...]  # EOS, and the tokens that nearly always come just before it.


class Member(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    name: str
    direction: Literal["forward", "reverse"]  # A reverse network reads text and writes glosses.

    @property
    def graphs(self) -> tuple[str, str]:
        return f"{self.name}.encoder.onnx", f"{self.name}.step.onnx"

    @property
    def weights(self) -> str:
        return f"{self.name}.safetensors"

    @property
    def flatbuffer(self) -> str:
        return f"{self.name}.tflite"


class Credit(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A model that this one was started from, or was taught by."""

    name: str
    terms: str


class Manifest(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    format_version: int
    settings: Settings
    cleanup: Cleanup
    lengths: Lengths
    members: Annotated[tuple[Member, ...], msgspec.Meta(min_length=1)]
    calibration: Calibration
    read_options: dict[str, Any]
    results: dict[str, Any]
    checksums: dict[str, str]
    kind: Literal["translator"] = "translator"
    bases: tuple[Credit, ...] = ()

    def __post_init__(self) -> None:
        if self.members[0].direction != "forward":
            raise ValueError("its first member must be a forward network")


class Export(msgspec.Struct, frozen=True):
    """What `ungloss export` adds to a manifest's results."""

    runtime: Runtime
    precision: str
    source: str  # The name of the model that it was made from.
    agreement: float | None = None  # With that model, from 0 to 1.


class _ExportResults(msgspec.Struct):
    export: Export | None = None


class _Exported(msgspec.Struct):
    results: _ExportResults


class _Version(msgspec.Struct):
    format_version: int


class Summary(msgspec.Struct, frozen=True):
    """What the manifest of every kind of model has."""

    settings: Settings
    results: dict[str, Any]
    checksums: dict[str, str]
    kind: Kind = "translator"


def checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def checksums(files: dict[str, bytes]) -> dict[str, str]:
    return {name: checksum(content) for name, content in sorted(files.items())}


def readable_json(value: object) -> bytes:
    return msgspec.json.format(msgspec.json.encode(value)) + b"\n"


class Folder:
    """The folder of a translator or of a recogniser."""

    def __init__(self, path: Path) -> None:
        self.path, self._manifest = path, (path / MANIFEST).read_bytes()
        if (version := self.manifest_as(_Version).format_version) > FORMAT_VERSION:
            raise UnglossError(
                f"{path / MANIFEST} has format version {version}, and this Ungloss reads up to {FORMAT_VERSION}. "
                "Upgrade Ungloss."
            )
        self.summary = self.manifest_as(Summary)
        self.export = self.manifest_as(_Exported).results.export

    def manifest_as(self, schema: type[T]) -> T:
        try:
            return msgspec.json.decode(self._manifest, type=schema)
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            raise self.damaged(MANIFEST, str(error)) from error

    def damaged(self, name: str, cause: str) -> UnglossError:
        return UnglossError(f"The model is damaged: {self.path / name}: {cause}. Copy the model again, or retrain it.")

    def read(self, name: str) -> bytes:
        if Path(name).name != name:
            raise self.damaged(MANIFEST, f"it names {name}, which is outside the model's folder")
        if name not in self.summary.checksums:  # An export leaves out the files that its runtime does not need.
            self.refuse_export()
        if not (self.path / name).is_file():
            raise self.damaged(name, "it is missing")
        content = (self.path / name).read_bytes()
        if checksum(content) != self.summary.checksums.get(name):
            raise self.damaged(name, "it does not match its checksum")
        return content

    def refuse_export(self) -> None:
        if self.export:
            raise UnglossError(
                f"{self.path} is an export, which can be run but not trained or exported again. "
                f"Give the model that it was made from, {self.export.source}."
            )

    def card(self) -> str:
        if not (self.path / CARD).is_file():
            raise self.damaged(CARD, "it is missing")
        return (self.path / CARD).read_text(encoding="utf-8")  # It has no checksum, so that its owner can edit it.


class ModelFolder(Folder):
    """A translator's folder."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        if self.summary.kind != "translator":
            raise UnglossError(
                f"{path} is a recogniser, which turns video into glosses, and a translator is needed here. "
                "Give it to `ungloss recognize -m`, to --recognizer, or to ungloss.load_recognizer."
            )
        self.manifest = self.manifest_as(Manifest)

    def tokenizer(self) -> Tokenizer:
        vocabulary = msgspec.json.decode(self.read(VOCABULARY), type=Vocabulary)
        own = [SUBWORDS] if self.manifest.settings.text.units == "subwords" else []
        names = vocabulary.base.splitters if vocabulary.base else own
        return open_tokenizer(self.manifest.cleanup, vocabulary, {name: self.read(name) for name in set(names)})

    def neighbours(self) -> Neighbours:
        return Neighbours(self.read(NEIGHBOURS))

    def lexicon(self) -> Lexicon[int]:
        return msgspec.json.decode(self.read(LEXICON), type=Lexicon[int])
