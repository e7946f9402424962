"""Writing a model's folder: by one process at a time, and so that no failure leaves a part of a model that loads."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from ungloss.errors import UnglossError
from ungloss.files import write_bytes
from ungloss.inference.folder import MANIFEST, Folder


class Destination:
    def __init__(self, path: Path) -> None:
        self.path = path.resolve()
        self._ready = self.path / ".ready"  # A whole model, on its way into a folder that already exists.

    @property
    def has_model(self) -> bool:
        return (self.path / MANIFEST).is_file()

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Keep other runs away. The system frees the lock even when the process is killed."""
        lock_path = self._beside("lock")
        lock = FileLock(lock_path, blocking=False)
        with self._explained():
            self.path.parent.mkdir(parents=True, exist_ok=True)
            try:
                lock.acquire()
            except Timeout as error:
                message = f"Another run is writing {self.path}. Wait for it, or choose another name."
                raise UnglossError(message) from error
        try:
            if self._ready.is_dir():  # The last run was killed as it moved its files in.
                with self._explained():
                    self._move_in()
            yield
        finally:
            with suppress(OSError):  # While it is held: later, it may be another run's.
                lock_path.unlink()
            lock.release()

    @contextmanager
    def staged(self) -> Iterator[Path]:
        """A folder to fill, which replaces the model if the block ends well. The user's other files stay."""
        exists = self.path.exists()
        staging = self.path / ".partial" if exists else self._beside("partial")  # On the same file system.
        shutil.rmtree(staging, ignore_errors=True)
        try:
            with self._explained():
                staging.mkdir()
                yield staging
                staging.rename(self._ready if exists else self.path)
                if exists:
                    self._move_in()
        finally:
            shutil.rmtree(staging, ignore_errors=True)

    def _move_in(self) -> None:
        """It needs no free space, and can be begun again after any step. Checksums keep a mixture from loading."""
        waiting = sorted((file.name for file in self._ready.iterdir()), key=lambda name: name == MANIFEST)
        if waiting:
            for name in (_listed(self.path) - _listed(self._ready)).union(waiting[:-1]):
                (self.path / name).unlink(missing_ok=True)
        for name in waiting:
            (self._ready / name).replace(self.path / name)
        self._ready.rmdir()

    def _beside(self, ending: str) -> Path:
        return self.path.parent / f".{self.path.name}.{ending}"

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise UnglossError(
                f"Cannot write {self.path}: {error.strerror or error}. "
                "Check the path, its permissions and the free space."
            ) from error


def write_files(folder: Path, files: dict[str, bytes]) -> None:
    for name in sorted(files, key=lambda name: name == MANIFEST):
        write_bytes(folder / name, files[name])


def is_occupied(path: Path) -> bool:
    return path.is_file() or any(path.glob("[!.]*"))


def _listed(folder: Path) -> set[str]:
    try:
        return {Path(name).name for name in Folder(folder).summary.checksums}
    except (UnglossError, FileNotFoundError):  # A damaged model can be replaced too.
        return set()
