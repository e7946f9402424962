import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from ungloss import read_corpus
from ungloss.corpus.catalogue import CATALOGUE, Download, PublicCorpus

FILES = {"train.gloss": b"RAIN\nSUN\n", "train.en": b"it rains\nit is sunny\n"}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        name = self.path.rpartition("/")[2]
        self.server.requests.append(name)
        good = FILES[name]
        status, length, body = self.server.faults.get(name, (200, len(good), good))
        self.send_response(status)
        self.send_header("Content-Length", str(length))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    downloads = {name: Download(f"a/{name}", len(c), hashlib.sha256(c).hexdigest()) for name, c in FILES.items()}
    monkeypatch.setitem(CATALOGUE, "tiny", PublicCorpus("Terms: be kind.", downloads))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.faults = [], {}
        server.arguments = ["fetch", "tiny", "--mirror", f"http://127.0.0.1:{server.server_port}", "-o"]
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def test_fetch_shows_the_terms_and_downloads_once(cli, server, tmp_path):
    for _ in range(2):
        result = cli(*server.arguments, tmp_path)
        assert result.code == 0
        assert "be kind" in result.err
    assert server.requests == list(FILES)
    corpus = read_corpus(tmp_path)
    assert {e.gloss for e in corpus.train + corpus.dev} == {"RAIN", "SUN"}


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ((404, 0, b""), "404"),
        ((200, 21, b"it rai"), "ended after 6 of 21 bytes"),
        ((200, 21, b"x" * 21), "SHA-256"),
        ((200, 900, b"x" * 900), "SHA-256"),
    ],
)
def test_a_broken_transfer_leaves_nothing(cli, server, tmp_path, fault, message):
    server.faults["train.en"] = fault
    result = cli(*server.arguments, tmp_path / "corpus")
    assert result.code == 2
    assert message in result.err
    assert not list(tmp_path.iterdir())


def test_a_file_of_the_user_is_not_overwritten(cli, server, write, tmp_path):
    own = write("train.en", "mine")
    assert cli(*server.arguments, tmp_path).code == 2
    assert (list(tmp_path.iterdir()), own.read_text()) == ([own], "mine")


def test_an_unknown_name_lists_the_known(cli, server, tmp_path):
    assert "phoenix14t-stmc" in cli("fetch", "phoenix", *server.arguments[2:], tmp_path).err


@pytest.mark.parametrize("name", list(CATALOGUE))
def test_the_catalogue_rebuilds_the_real_corpora(data, name):
    files = {}
    for file, download in CATALOGUE[name].downloads.items():
        files[file] = (data / (f"{name}-upstream" if file.endswith(".tgz") else name) / file).read_bytes()
        assert (len(files[file]), hashlib.sha256(files[file]).hexdigest()) == download[1:]
    built = CATALOGUE[name].build(files)
    assert {file.name: built[file.name] == file.read_bytes() for file in (data / name).iterdir()} == dict.fromkeys(
        built, True
    )
