"""Pictures of a sweep: every row's score, the score along each axis of the grid, and the learning curves."""

import io
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from ungloss.metrics.names import LABELS
from ungloss.training.sweep_spec import describe, shown

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Rows = Sequence[dict[str, Any]]
Curves = Mapping[str, Sequence[tuple[int, float]]]

_COLOURS = 10  # In Matplotlib's cycle.
_LINES = ("-", "--", ":", "-.")


def pictures(result: dict[str, Any], curves: Curves) -> dict[str, bytes]:
    from matplotlib import rc_context  # Slow to import, and needed only at the end.

    metric = "bleu4" if "bleu4" in result["metrics"] else result["metrics"][-1]
    rows, title = result["rows"], result["title"]
    with rc_context({"text.parse_math": False, "axes.grid": True, "grid.alpha": 0.3, "legend.fontsize": "small"}):
        drawn = {"scores.png": _png(_scores(rows, metric), title)}
        for axis in dict.fromkeys(axis for row in rows for axis in row["point"]):
            if own := [row for row in rows if axis in row["point"] and row["runs"]]:
                drawn[f"by-{axis}.png"] = _png(_along(own, axis, metric), title)
        if curves:
            drawn["curves.png"] = _png(_learning(curves), title)
    return drawn


def _figure(height: float) -> "Figure":
    from matplotlib.figure import Figure

    return Figure(figsize=(9, height), layout="constrained")


def _png(figure: "Figure", title: str) -> bytes:
    figure.suptitle(title, wrap=True)
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=100, metadata={"Software": None})
    return picture.getvalue()


def _style(number: int) -> dict[str, Any]:
    return {"color": f"C{number % _COLOURS}", "linestyle": _LINES[number // _COLOURS % len(_LINES)]}


def _scores(rows: Rows, metric: str) -> "Figure":
    labels, splits = (list(dict.fromkeys(row[key] for row in rows)) for key in ("label", "split"))
    figure = _figure(min(1.5 + 0.3 * len(labels), 100))
    panels = figure.subplots(1, len(splits), sharey=True, squeeze=False)[0]
    for row in rows:
        axes, place = panels[splits.index(row["split"])], labels.index(row["label"])
        if row["runs"]:
            axes.errorbar(row["mean"][metric], place, xerr=row["spread"].get(metric), fmt="o", color="C0", capsize=4)
            axes.plot([run[metric] for run in row["runs"]], [place] * len(row["runs"]), "k.", markersize=3, zorder=3)
        else:
            status = "failed" if row["failed"] else "unfinished"
            axes.text(0.02, place, status, transform=axes.get_yaxis_transform(), va="center", color="C3")
    for axes, split in zip(panels, splits, strict=True):
        axes.set_xlabel(f"{split.title()} {LABELS[metric]}: mean, deviation and runs")
    panels[0].set_yticks(range(len(labels)), labels)
    panels[0].set_ylim(len(labels) - 0.5, -0.5)
    return figure


def _along(rows: Rows, axis: str, metric: str) -> "Figure":
    """Values are spaced evenly, since grids are seldom linear."""
    values = [row["point"][axis] for row in rows]
    ticks = list(
        dict.fromkeys(map(shown, sorted(values) if all(isinstance(v, int | float) for v in values) else values))
    )
    series: dict[str, list[tuple[int, float, float]]] = {}
    for row in rows:
        rest = {other: value for other, value in row["point"].items() if other != axis}
        name = describe(", ".join(filter(None, [row["split"], row["variant"], "ensemble" * row["ensemble"]])), rest)
        place = ticks.index(shown(row["point"][axis]))
        series.setdefault(name, []).append((place, row["mean"][metric], row["spread"].get(metric, 0.0)))
    figure = _figure(max(4, 0.8 + 0.2 * len(series)))
    axes = figure.subplots()
    for number, (name, points) in enumerate(series.items()):
        places, means, spreads = zip(*sorted(points), strict=True)
        axes.errorbar(places, means, spreads, marker="o", capsize=4 * any(spreads), label=name, **_style(number))
    axes.set_xticks(range(len(ticks)), ticks)
    axes.set(xlabel=axis, ylabel=LABELS[metric])
    figure.legend(loc="outside right center")
    return figure


def _learning(curves: Curves) -> "Figure":
    """The seeds of one configuration share a style."""
    names = list(dict.fromkeys(label.rpartition(", ")[0] for label in curves))
    figure = _figure(min(max(4, 0.8 + 0.2 * len(names)), 100))
    axes, lines = figure.subplots(), {}
    for label, curve in curves.items():
        name = label.rpartition(", ")[0]
        lines[name] = axes.plot(*zip(*curve, strict=True), marker=".", **_style(names.index(name)))[0]
    axes.set(xlabel="Step", ylabel="Dev loss for each token")
    figure.legend(list(lines.values()), names, loc="outside right center")
    return figure
