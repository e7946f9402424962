"""A sweep's table, gathered from its cells' files: the mean and the spread over seeds."""

import csv
import json
import statistics
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ungloss.corpus.tables.writing import write_table
from ungloss.files import write_bytes, write_text
from ungloss.metrics.names import LABELS
from ungloss.training.sweep_cells import MODEL, TRAINING, Cell, Row, Work
from ungloss.training.sweep_plots import pictures
from ungloss.training.sweep_spec import Sweep, describe, shown

# Beside the scores: each column's heading and its decimals.
_COSTS = {
    "dev_loss": ("Dev loss", 3),
    "steps": ("Steps", 0),
    "training_seconds": ("Training (s)", 0),
    "translation_seconds": ("Translating (s)", 1),
}


def write_results(sweep: Sweep, work: Work, output: Path) -> dict[str, Any]:
    """The files carry the sweep's name, so that several sweeps can share a folder, and the cells in it."""
    from filelock import FileLock  # The plain install can list a sweep's cells without it.

    with FileLock(output / ".results.lock"):  # Or an array job that ends late could be overwritten by an earlier one.
        result: dict[str, Any] = {
            "title": sweep.title,
            "protocol": sweep.protocol,
            "metrics": list(sweep.metrics),
            "rows": [_summary(row, sweep.metrics) for row in work.rows],
            "cells": cell_summaries(work.cells),
            "ensembles": cell_summaries(work.ensembles),
        }
        drawn = pictures(result, {cell.label: curve for cell in work.cells if (curve := _curve(cell))})
        names = ["results.md", "results.csv", "results.json", *drawn]
        files = {name: output / f"{sweep.name}-{name}" for name in names}
        result["files"] = [str(file) for file in files.values()]
        write_text(files["results.md"], markdown(result))
        write_table(files["results.csv"], *_spreadsheet(result))
        write_text(files["results.json"], json.dumps(result, indent=2, ensure_ascii=False) + "\n")
        for name, picture in drawn.items():
            write_bytes(files[name], picture)
    return result


def cell_summaries(cells: Sequence[Cell]) -> list[dict[str, Any]]:
    return [
        {"index": index, "label": cell.label, "status": cell.status, "cause": cell.failure, "folder": cell.folder}
        for index, cell in enumerate(cells)
    ]


def markdown(result: dict[str, Any]) -> str:
    columns = {key: (LABELS[key], 2) for key in result["metrics"]} | _COSTS
    lines = [f"# {result['title']}", "", f"Protocol: {result['protocol']}. Mean ± standard deviation over seeds."]
    for split in dict.fromkeys(row["split"] for row in result["rows"]):
        table = [["Variant", "Runs", *(heading for heading, _ in columns.values())], ["---"] * (len(columns) + 2)]
        for row in result["rows"]:
            if row["split"] == split:
                missing = [f"{row[status]} {status}" for status in ("failed", "unfinished") if row[status]]
                runs = ", ".join([str(len(row["runs"]))] * bool(row["runs"]) + missing)
                figures = [_figure(row, key, decimals) for key, (_, decimals) in columns.items()]
                table.append([_one_line(row["label"]), runs, *figures])
        lines += ["", f"## {split.title()}", "", *(f"| {' | '.join(cells)} |" for cells in table)]
    if failed := [cell for cell in (*result["cells"], *result["ensembles"]) if cell["cause"]]:
        lines += ["", "## Failed", "", *(_one_line(f"- {cell['label']}: {cell['cause']}") for cell in failed)]
    return "\n".join([*lines, ""])


def _one_line(text: str) -> str:
    return " ".join(text.split()).replace("|", "\\|").replace("<", "\\<")


def _figure(row: dict[str, Any], key: str, decimals: int) -> str:
    if key not in row["mean"]:
        return "–"
    spread = f" ± {row['spread'][key]:.{decimals}f}" if decimals > 1 and key in row["spread"] else ""
    return f"{row['mean'][key]:.{decimals}f}{spread}"


def _spreadsheet(result: dict[str, Any]) -> tuple[list[str], list[list[object]]]:
    axes = list(dict.fromkeys(axis for row in result["rows"] for axis in row["point"]))
    figures = [(key, kind) for key in (*result["metrics"], *_COSTS) for kind in ("mean", "spread")]
    header = ["variant", *axes, "ensemble", "split", "runs", "failed", "unfinished", *map("_".join, figures)]
    rows = [
        [
            row["variant"],
            *(shown(row["point"][axis]) if axis in row["point"] else None for axis in axes),
            *(shown(row["ensemble"]), row["split"], len(row["runs"]), row["failed"], row["unfinished"]),
            *(round(row[kind][key], 4) if key in row[kind] else None for key, kind in figures),
        ]
        for row in result["rows"]
    ]
    return header, rows


def _summary(row: Row, metrics: Sequence[str]) -> dict[str, Any]:
    configuration, name, members = row.configuration, row.evaluation.name, row.cells[0].members
    runs = [_run(cell, name) for cell in row.cells if cell.file(f"{name}.json").is_file()]
    failed = sum(bool(cell.failure) for cell in row.cells if row.evaluation in cell.unscored)
    values = {key: [run[key] for run in runs if run.get(key) is not None] for key in (*metrics, *_COSTS)}
    label = describe(configuration.variant, configuration.point)
    return {
        "label": f"{label}, ensemble of {len(members)}" if members else label,
        "variant": configuration.variant,
        "point": configuration.point,
        "ensemble": bool(members),
        "split": row.evaluation.split,
        "failed": failed,
        "unfinished": len(row.cells) - len(runs) - failed,
        "mean": {key: statistics.fmean(found) for key, found in values.items() if found},
        "spread": {key: statistics.stdev(found) for key, found in values.items() if len(found) > 1},
        "runs": runs,
    }


def _run(cell: Cell, name: str) -> dict[str, Any]:
    run: dict[str, Any] = json.loads(cell.file(f"{name}.json").read_bytes())
    run |= {"translations": str(cell.file(f"{name}.txt")), "references": str(cell.file(f"{name}.references.txt"))}
    if cell.training:
        run["seed"] = cell.training.settings["training.seed"]
        run["training_seconds"] = json.loads(cell.file(TRAINING).read_bytes())["seconds"]
    if curve := _curve(cell):
        run |= {"steps": curve[-1][0], "dev_loss": min(loss for _, loss in curve)}
    return run


def _curve(cell: Cell) -> list[tuple[int, float]]:
    """The dev loss of the model's first network, at each validation."""
    file = cell.file(MODEL) / "curves.csv"
    points = list(csv.DictReader(file.read_text(encoding="utf-8").splitlines())) if file.is_file() else []
    own = [point for point in points if point["member"] == points[0]["member"] and point["dev_loss"] not in ("", "nan")]
    return [(int(point["step"]), float(point["dev_loss"])) for point in own]
