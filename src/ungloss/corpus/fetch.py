"""Downloading a public corpus."""

import hashlib
from http.client import HTTPException
from pathlib import Path
from urllib.request import urlopen

from ungloss.corpus.catalogue import CATALOGUE, HOST, Download
from ungloss.errors import UnglossError
from ungloss.files import StrPath, write_bytes
from ungloss.progress import Progress, note

_TIMEOUT_SECONDS = 30
_BLOCK_BYTES = 1 << 16


def fetch(name: str, output: StrPath, *, mirror: str | None = None) -> Path:
    """Download a corpus into a folder. Nothing is written until every file has passed its SHA-256 check."""
    if name not in CATALOGUE:
        raise UnglossError(f"There is no corpus called {name!r} to fetch. Choose from: {', '.join(CATALOGUE)}.")
    host = (mirror or HOST).rstrip("/")
    if not host.startswith(("https://", "http://")):
        raise UnglossError(f"The mirror {mirror!r} is not a web address. Start it with https://.")
    corpus, folder = CATALOGUE[name], Path(output)
    if folder.exists() and not folder.is_dir():
        raise UnglossError(f"{folder} is a file. Name a folder for the corpus.")
    note(corpus.terms)
    with Progress(name, sum(download.size for download in corpus.downloads.values()), "B") as progress:
        downloaded = {file: _get(host, item, folder / file, progress) for file, item in corpus.downloads.items()}
    files = corpus.build(downloaded) | {"TERMS.md": f"{corpus.terms}\n".encode()}
    for file, content in files.items():
        if (folder / file).exists() and (folder / file).read_bytes() != content:
            raise UnglossError(f"{folder / file} exists with other content. Remove it, or choose another folder.")
    # Training files last, so that an interrupted run leaves nothing that trains without its dev or test set.
    for file in sorted(files, key=lambda file: file.startswith("train")):
        write_bytes(folder / file, files[file])
    return folder


def _get(host: str, download: Download, earlier: Path, progress: Progress) -> bytes:
    if earlier.is_file() and earlier.stat().st_size == download.size and _is(content := earlier.read_bytes(), download):
        progress.advance(download.size)
        return content
    url, received = f"{host}/{download.path}", bytearray()
    try:
        with urlopen(url, timeout=_TIMEOUT_SECONDS) as response:
            while len(received) <= download.size and (block := response.read(_BLOCK_BYTES)):
                received += block
                progress.advance(len(block))
    except (OSError, HTTPException, ValueError) as error:
        raise UnglossError(f"Could not download {url}: {error}. Check the connection, and run this again.") from error
    if len(received) < download.size:
        raise UnglossError(f"{url} ended after {len(received):,} of {download.size:,} bytes. Run this again.")
    if not _is(bytes(received), download):
        raise UnglossError(
            f"{url} fails its SHA-256 check, so nothing was kept. A proxy or a login page may be in the way: "
            "try another network."
        )
    return bytes(received)


def _is(content: bytes, download: Download) -> bool:
    return hashlib.sha256(content).hexdigest() == download.sha256
