"""English synonyms and irregular forms, from a copy of WordNet's database files that the user names.

NLTK's reader wants files that only NLTK's own download has, so the two kinds of line needed are read here.
"""

from collections import defaultdict
from functools import lru_cache
from pathlib import Path

from ungloss.errors import UnglossError
from ungloss.files import StrPath
from ungloss.metrics.nltk_import import import_nltk

_PARTS_OF_SPEECH = {"noun": "n", "verb": "v", "adj": "a", "adv": "r"}


class WordNet:
    def __init__(self, folder: StrPath) -> None:
        self._bases: dict[str, dict[str, list[str]]] = {}  # By part of speech: an irregular form's base forms.
        self._synonyms: dict[str, dict[str, list[str]]] = {}
        try:
            for part, code in _PARTS_OF_SPEECH.items():
                self._bases[code] = {fields[0]: fields[1:] for fields in _records(Path(folder, f"{part}.exc"))}
                self._synonyms[code] = _read_synonyms(Path(folder, f"data.{part}"))
        except (OSError, ValueError, IndexError) as error:
            raise UnglossError(
                f"Cannot read WordNet in {folder} ({error}). Name the folder that holds data.noun and noun.exc: "
                "Debian's wordnet-base package puts them in /usr/share/wordnet."
            ) from error
        self.irregular = {form: bases[0] for part in self._bases.values() for form, bases in part.items()}
        self.synonyms = lru_cache(maxsize=2**16)(self._look_up)

    def _look_up(self, word: str) -> set[str]:
        import_nltk()
        from nltk.corpus.reader.wordnet import WordNetCorpusReader

        found: set[str] = set()
        for code, synonyms in self._synonyms.items():
            endings = WordNetCorpusReader.MORPHOLOGICAL_SUBSTITUTIONS[code]
            regular = [word.removesuffix(old) + new for old, new in endings if word.endswith(old)]
            for form in [word, *self._bases[code].get(word, regular)]:
                found.update(synonyms.get(form, ()))
        return found


def _records(path: Path) -> list[list[str]]:
    lines = path.read_text(encoding="utf-8").splitlines()
    records = [line.split("|")[0].split() for line in lines if line and line[0] != " "]  # The licence is indented.
    if any(len(fields) < 2 for fields in records):
        raise ValueError(f"{path.name} has a line that is cut short")
    return records


def _read_synonyms(path: Path) -> dict[str, list[str]]:
    synonyms: dict[str, list[str]] = defaultdict(list)
    for fields in _records(path):
        # The fourth field counts the words, in hexadecimal. An adjective may end in a note such as "(p)".
        words = [word.split("(")[0] for word in fields[4 : 4 + 2 * int(fields[3], 16) : 2]]
        for word in words:
            synonyms[word.lower()] += words
    return synonyms
