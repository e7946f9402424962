"""Time `ungloss score` beside sacreBLEU's command, for BLEU and chrF, on the same files in one run.

python benchmarks/scoring.py HYPOTHESES REFERENCES [--copies 1 10] [--runs 5]
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from ungloss.cli.scoring_options import table
from ungloss.corpus.lines import read_lines


def seconds(arguments: list[str]) -> float:
    start = time.perf_counter()
    subprocess.run([sys.executable, "-m", *arguments], check=True, capture_output=True)
    return time.perf_counter() - start


def enlarged(source: str, copies: int, target: Path) -> str:
    """Each copy's lines start with a word of their own, since sacreBLEU's tokenisers remember whole lines."""
    lines = read_lines(source)
    target.write_text("".join(f"{'x' * copy} {line}\n" for copy in range(copies) for line in lines), encoding="utf-8")
    return str(target)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("hypotheses")
    parser.add_argument("references")
    parser.add_argument("--copies", type=int, nargs="+", default=[1, 10], help="sizes to time, in copies of the files")
    parser.add_argument("--runs", type=int, default=5, help="the fastest run of each command counts")
    args = parser.parse_args()
    rows = [["sentences", "Ungloss, s", "sacreBLEU, s", "ratio"]]
    with tempfile.TemporaryDirectory() as folder:
        for copies in args.copies:
            hypotheses = enlarged(args.hypotheses, copies, Path(folder, "hypotheses"))
            references = enlarged(args.references, copies, Path(folder, "references"))
            commands = (
                ["ungloss", "score", hypotheses, references, "--metrics", "bleu,chrf"],
                ["sacrebleu", references, "-i", hypotheses, "-m", "bleu", "chrf"],
            )
            # Taking turns shares any other load on the machine between the two.
            times = [[seconds(command) for command in commands] for _ in range(args.runs)]
            ours, theirs = map(min, zip(*times, strict=True))
            rows.append([f"{len(read_lines(references)):,}", f"{ours:.2f}", f"{theirs:.2f}", f"{ours / theirs:.2f}"])
    print(table(rows))


if __name__ == "__main__":
    main()
