"""Learning curves, as data and as a picture."""

import csv
import io
from collections.abc import Sequence

import msgspec


class Point(msgspec.Struct, frozen=True):
    member: str
    step: int
    epoch: float
    tokens: int
    train_loss: float
    dev_loss: float | None = None
    dev_accuracy: float | None = None
    dev_bleu: float | None = None
    dev_chrf: float | None = None
    dev_wer: float | None = None

    def describe(self) -> str:
        measures = {
            "dev loss": self.dev_loss,
            "accuracy": self.dev_accuracy,
            "BLEU": self.dev_bleu,
            "chrF": self.dev_chrf,
            "dev WER": self.dev_wer,
        }
        shown = "".join(f", {name} {value:.2f}" for name, value in measures.items() if value is not None)
        return f"step {self.step:,} (epoch {self.epoch:.1f}), loss {self.train_loss:.2f}{shown}"


def curve_files(points: Sequence[Point]) -> dict[str, bytes]:
    table = io.StringIO()
    writer = csv.writer(table, lineterminator="\n")
    writer.writerow(Point.__struct_fields__)
    for point in points:
        writer.writerow(
            round(value, 4) if isinstance(value, float) else value for value in msgspec.structs.astuple(point)
        )
    return {"curves.csv": table.getvalue().encode(), "curves.png": _picture(points)}


def _picture(points: Sequence[Point]) -> bytes:
    from matplotlib.figure import Figure  # Slow to import, and needed only at the end.

    figure = Figure(figsize=(9, 3.4), layout="constrained")
    panels = {
        "Loss for each token": {"train_loss": "train (with noise)", "dev_loss": "dev"},
        "Dev score": {"dev_accuracy": "token accuracy", "dev_chrf": "chrF", "dev_bleu": "BLEU", "dev_wer": "WER"},
    }
    for axes, (title, series) in zip(figure.subplots(1, 2), panels.items(), strict=True):
        for colour, (field, label) in enumerate(series.items()):
            for number, member in enumerate(dict.fromkeys(point.member for point in points)):
                own = [point for point in points if point.member == member and getattr(point, field) is not None]
                if own:
                    style = ".--" if member.startswith("reverse") else ".-"
                    values = [getattr(point, field) for point in own]
                    axes.plot(
                        [point.epoch for point in own],
                        values,
                        style,
                        color=f"C{colour}",
                        label=None if number else label,
                    )
        has_reverse = any(point.member.startswith("reverse") for point in points)
        axes.set(title=title, xlabel="Epoch (dashed: text to glosses)" if has_reverse else "Epoch")
        axes.grid(alpha=0.3)
        if axes.lines:
            axes.legend()
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=100, metadata={"Software": None})
    return picture.getvalue()
