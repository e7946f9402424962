"""The corpora that `fetch` knows: where each file is pinned, its checksum, and its terms."""

import io
import tarfile
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

HOST = "https://raw.githubusercontent.com"

_YIN = "kayoyin/transformer-slt/97c70da6529f134a4b2f6445c003e8145ba6b9ae/data"
_UPSTREAM = "monkeyhippies/speech2signs-2017-nmt/b2cc696f1673a59e32f3f1a3e2896b9f80e75d7a/ASLG-PC12"


class Download(NamedTuple):
    path: str  # Under the host.
    size: int
    sha256: str


@dataclass(frozen=True)
class PublicCorpus:
    terms: str
    downloads: dict[str, Download]
    build: Callable[[dict[str, bytes]], dict[str, bytes]] = dict  # From what was downloaded to the corpus's files.


def build_aslg(files: dict[str, bytes]) -> dict[str, bytes]:
    """Yin published dev and test only. Train is the whole corpus, less the first occurrence of each of their pairs."""
    glosses: list[bytes] = []
    texts: list[bytes] = []
    for archive in ("train.tgz", "test.tgz"):
        with tarfile.open(fileobj=io.BytesIO(files[archive])) as opened:
            for member in opened:
                if content := opened.extractfile(member):
                    (glosses if member.name.endswith(".asl") else texts).extend(_lines(content.read()))
    held_out: Counter[tuple[bytes, bytes]] = Counter()
    for split in ("dev", "test"):
        held_out.update(zip(_lines(files[f"{split}.gloss"]), _lines(files[f"{split}.en"]), strict=True))
    train = []
    for pair in zip(glosses, texts, strict=True):
        if held_out[pair]:
            held_out[pair] -= 1
        else:
            train.append(pair)
    return {name: content for name, content in files.items() if not name.endswith(".tgz")} | {
        "train.gloss": b"".join(gloss + b"\n" for gloss, _ in train),
        "train.en": b"".join(text + b"\n" for _, text in train),
    }


def _lines(content: bytes) -> list[bytes]:
    return content.removeprefix(b"\xef\xbb\xbf").splitlines()


_PHOENIX_TEXT = {
    "train.de": Download(
        f"{_YIN}/phoenix2014T.train.de", 642_713, "c3637a43680b58b758e314125a59b4ad20651739a7df963f03cdbc1794b8d557"
    ),
    "dev.de": Download(
        f"{_YIN}/phoenix2014T.dev.de", 44_230, "7ade57b4cda33d3b48abe0d566373f2337c1dfff6b45b38e443f9a8b8cd01220"
    ),
    "test.de": Download(
        f"{_YIN}/phoenix2014T.test.de", 51_473, "8c53e6ec80783891ffd5f6c960678fc3f0c5384c930e6781cd132efe4d78d5fd"
    ),
}
_PHOENIX_GLOSSES = {
    "train.gloss": Download(
        f"{_YIN}/phoenix2014T.train.gloss", 484_582, "8fc4cc58e7d368cd6601954f4b314a172e5eb3c690a4c3d0ce9b703909257464"
    ),
    "dev.gloss": Download(
        f"{_YIN}/phoenix2014T.dev.gloss", 25_264, "ab32c75e7793267a1686dc6957e2ad1955d2bdcc80deac7a671889a795c12f5f"
    ),
    "test.gloss": Download(
        f"{_YIN}/phoenix2014T.test.gloss", 29_157, "c53e81b5d0410aa4fee98c4c4f01c874d498ff189308545bbd32aeb5c5667b8d"
    ),
}
_STMC_GLOSSES = {
    "train.gloss": Download(
        f"{_YIN}/stmc.train.gloss", 370_231, "015f5ac2350d0fd347dc593360d0e5a69d67c43a857432535e57d2fdbf86677a"
    ),
    "dev.gloss": Download(
        f"{_YIN}/stmc.dev.gloss", 24_117, "1b2e0dca69d81c464e56a447f8fc1b84f1eea4525c5723509504345977de9345"
    ),
    "test.gloss": Download(
        f"{_YIN}/stmc.test.gloss", 28_223, "75751cb774586950727ee4edd112b489d6bda90a3fd327cd504d250b6406979a"
    ),
}
_ASLG = {
    "dev.gloss": Download(
        f"{_YIN}/aslg.dev.gloss.asl", 290_392, "587cbafee81cfefc60a5d5e9f1711079496f5fe18713175c4dc1a1a53c9e3979"
    ),
    "dev.en": Download(
        f"{_YIN}/aslg.dev.en", 284_909, "753787a24438b51912df53242c25e3d13b2f5fce62c30acc809cbc7bdbb3f3fe"
    ),
    "test.gloss": Download(
        f"{_YIN}/aslg.test.gloss.asl", 74_031, "1383c59f62b6b50d6c6d86d07453c4fc78ffe999dc2d35ccfb06dc4cee8cf94f"
    ),
    "test.en": Download(
        f"{_YIN}/aslg.test.en", 72_885, "1c8fc3f77f9ad8aa406864bae6bb8670f7561c624b436adf8c23fbe87d0800b5"
    ),
    "train.tgz": Download(
        f"{_UPSTREAM}/train.tgz", 3_765_908, "0d85b7da0fcfd01ed4572eb18d4334edacadb5279bb601e4b82dd299881ad1f9"
    ),
    "test.tgz": Download(
        f"{_UPSTREAM}/test.tgz", 199_564, "8646d2e7510de61976c898b5cf5bf0a36b8bd5f3310b4d732de6535d16f3f14e"
    ),
}

CATALOGUE = {
    "phoenix14t": PublicCorpus(
        "RWTH-PHOENIX-Weather 2014T (Camgöz et al. 2018), as Yin (2020) used it.\n"
        "Terms: CC BY-NC-SA. Credit the authors, use it non-commercially, and share what you make of it alike.",
        _PHOENIX_GLOSSES | _PHOENIX_TEXT,
    ),
    "phoenix14t-stmc": PublicCorpus(
        "RWTH-PHOENIX-Weather 2014T (Camgöz et al. 2018), with the glosses that STMC (Zhou et al. 2020) recognised.\n"
        "Terms: non-commercial use only. The text is CC BY-NC-SA.",
        _STMC_GLOSSES | _PHOENIX_TEXT,
    ),
    "aslg-pc12": PublicCorpus(
        "ASLG-PC12 (Othman and Jemni 2012), in the split of Yin (2020). Its glosses are made by rule, not by signers.\n"
        "Terms: CC BY-NC 4.0. Credit the authors, and use it non-commercially.",
        _ASLG,
        build_aslg,
    ),
}
