"""Parallel text: a file of glosses and a file of sentences, line for line."""

from pathlib import Path

from ungloss.corpus.lines import read_lines
from ungloss.corpus.records import Example, Part, clean_glosses, clean_text
from ungloss.errors import UnglossError


def read_parallel(gloss_path: Path, text_path: Path, split: str | None, prefix: str, separator: str | None) -> Part:
    lines, texts = read_lines(gloss_path), _single_spaced(read_lines(text_path))
    glosses = [clean_glosses(line, separator) for line in lines] if separator else _single_spaced(lines)
    counts = len(glosses), len(texts)
    for longer in (glosses, texts):  # Blank lines at the end of one file shift nothing.
        while len(longer) > min(counts) and not longer[-1]:
            longer.pop()
    if len(glosses) != len(texts):
        from ungloss.corpus.slips import find_slips

        slips = find_slips(glosses[: len(texts)], texts[: len(glosses)])
        hint = f" They seem to slip apart near line {slips[0].first + 1}." if slips else ""
        raise UnglossError(
            f"{gloss_path} has {counts[0]} lines, but {text_path} has {counts[1]}. "
            f"Each line of glosses needs its sentence on the same line of the other file.{hint}"
        )
    examples = [
        Example(f"{prefix}{number}", gloss, text, split)
        for number, (gloss, text) in enumerate(zip(glosses, texts, strict=True), 1)
    ]
    return Part(examples, lambda index: f"{gloss_path}, line {index + 1}")


def _single_spaced(lines: list[str]) -> list[str]:
    # Most lines need nothing, and these tests cost far less than splitting. Only " " is printable white space.
    return [line.strip() if "  " not in line and line.isprintable() else clean_text(line) for line in lines]
