import argparse
from typing import Any

from ungloss.cli.corpus_options import add_corpus_options, corpus_options
from ungloss.cli.scoring_options import add_scoring_options, score_rows, scoring_options, show, table
from ungloss.progress import note

_PASSED_ON = ("recognizer", "split", "report", "output", "save_references", "beam", "threads")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("corpus", metavar="CORPUS", help="a corpus: one file, or a folder")
    add("-m", "--model", action="append", required=True, help="a bundled model or a folder; repeat for an ensemble")
    add("--recognizer", metavar="MODEL", help="score the whole chain: translate what it finds in the corpus's media")
    add("--split", metavar="NAME", help="train, dev, test or all (default: test, or dev where there is no test)")
    add("--report", metavar="FILE.html", help="write an error analysis, as one HTML page")
    add("-o", "--output", metavar="FILE", help="keep the translations, one on each line, for `ungloss compare`")
    add("--save-references", metavar="FILE", help="write the references too, in the same order")
    add("--beam", type=int, metavar="N", help="the width of the search (default: the model's own)")
    add("--threads", type=int, metavar="N", help="how many threads to translate with")
    add_scoring_options(parser)
    add_corpus_options(parser)


def run(args: argparse.Namespace) -> None:
    from ungloss.analysis.evaluate import evaluate

    given = {name: getattr(args, name) for name in _PASSED_ON}
    show(
        evaluate(args.model, args.corpus, **given, **scoring_options(args), **corpus_options(args)),
        args.json,
        _describe,
    )
    if args.report:
        note(f"Wrote the report to {args.report}. Open it in a browser.")


def _describe_recognition(result: dict[str, Any]) -> str:
    parts = [[name, f"{result[name]:.2f}", ""] for name in ("substitutions", "deletions", "insertions")]
    confidence = result["confidence"]
    return (
        f"{table([*score_rows(result), *parts])}\n\nMean confidence is {confidence['mean_confidence']:.2f}, "
        f"against a mean sentence accuracy of {confidence['mean_accuracy']:.2f}."
    )


def _describe(result: dict[str, Any]) -> str:
    from ungloss.corpus.records import counted

    title = f"{result['model']} on {result['split']}, {counted(result['sentences'], 'sentence')}"
    if "substitutions" in result:
        return f"{title}\n\n{_describe_recognition(result)}"
    if first_stage := result.get("recognition"):
        title = f"Glosses from {first_stage['model']}\n\n{_describe_recognition(first_stage)}\n\nText from {title}"
    columns = {"glosses as output": result["baseline"]}
    if result["seen"] and result["unseen"]:
        columns = {f"{result['unseen']['sentences']:,} not in train": result["unseen"], **columns}
    elif result["seen"] or result["unseen"]:
        title += f", {'all' if result['seen'] else 'none'} of them in train"
    rows = score_rows(result)
    rows[0] += columns
    for row, key in zip(rows[1:], result["intervals"], strict=True):
        row += [f"{scores[key]:.2f}" for scores in columns.values()]
    confidence = result["confidence"]
    tracking = "" if confidence["spearman"] is None else f" (Spearman {confidence['spearman']:.2f})"
    return (
        f"{title}\n\n{table(rows)}\n\nMean confidence is {confidence['mean_confidence']:.2f}, "
        f"against a mean sentence chrF of {confidence['mean_chrf']:.2f}{tracking}."
    )
