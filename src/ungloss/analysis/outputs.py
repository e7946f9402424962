"""The files that `evaluate` writes, none of which may replace one that it reads."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import combinations
from pathlib import Path

from ungloss.corpus.layout import corpus_files
from ungloss.corpus.options import ReadOptions
from ungloss.errors import UnglossError
from ungloss.files import STANDARD_OUTPUT_NAMES, StrPath, atomic_path, refuse_same_file
from ungloss.inference.guards import check_output


@contextmanager
def written(targets: dict[str, StrPath | None], corpus: StrPath, options: ReadOptions) -> Iterator[dict[str, str]]:
    """Gives a place for each target's text, and writes them when the block ends."""
    wanted = {name: Path(path) for name, path in targets.items() if path is not None}
    if wanted:
        _protect_inputs(list(wanted.values()), corpus_files(Path(corpus), options))
    texts: dict[str, str] = {}
    with ExitStack() as stack:
        # Opened first, so that a place that cannot be written to is found before the long part.
        files = {name: stack.enter_context(atomic_path(path)) for name, path in wanted.items()}
        yield texts
        for name, file in files.items():
            file.write_text(texts[name], encoding="utf-8", newline="")


def _protect_inputs(outputs: list[Path], inputs: list[Path]) -> None:
    for one, other in combinations(outputs, 2):
        if one.resolve() == other.resolve():
            raise UnglossError(f"{one} is named for two different outputs. Give each its own file.")
    for output in outputs:
        if str(output) in STANDARD_OUTPUT_NAMES:
            raise UnglossError(f"Standard output is for the scores. Name a file in place of {output}.")
        check_output(output)
        for source in inputs:
            refuse_same_file(source, output)
