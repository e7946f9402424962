"""The layout of the PHOENIX-2014T release, whose tables do not say where their frames really are."""

from pathlib import Path

from ungloss.corpus.records import SPLITS

_TABLES = "annotations/manual"
_FRAMES = "../../features/fullFrame-210x260px"


def release_tables(folder: Path) -> dict[str, Path]:
    """Each split's table, in the release's folder or in the one that its archive unpacks to."""
    # The pattern leaves out "train-complex-annotation", which repeats train.
    patterns = [(split, f"{above}{_TABLES}/*.{split}.corpus.csv") for split in SPLITS for above in ("*/", "")]
    return {split: table for split, pattern in patterns for table in folder.glob(pattern) if table.name[0] != "."}


def frames_link(table: Path, link: str, split: str | None) -> str:
    """NAME/1/*.png stands for the folder NAME of its split. Any other link stays as it is."""
    if link.endswith("/1/*.png") and table.absolute().parent.match(_TABLES):
        return f"{_FRAMES}/{split}/{link.removesuffix('/1/*.png')}"
    return link
