"""Whether two systems' scores differ by more than the choice of test sentences explains."""

from collections.abc import Sequence
from typing import Any

from ungloss.errors import UnglossError
from ungloss.files import StrPath
from ungloss.metrics.names import metric_keys
from ungloss.metrics.scoring import RESAMPLES, SEED, References, Scorer, Table, interval

LEVEL = 0.05
_FEWEST_RESAMPLES, _MOST_RESAMPLES = 100, 100_000


def compare(
    a: Sequence[str],
    b: Sequence[str],
    references: References,
    *,
    metrics: Sequence[str] | None = None,
    protocol: str = "standard",
    lowercase: bool = False,
    wordnet: StrPath | None = None,
    resamples: int = RESAMPLES,
    seed: int = SEED,
) -> dict[str, Any]:
    """Test two systems' translations of the same sentences with a two-sided paired bootstrap.

    `p_value`, `significant` and `better` are for BLEU-4, which is always tested. `metrics` in the result gives each
    metric's two scores, the difference (b - a), its 95% interval and its p-value.
    """
    if not _FEWEST_RESAMPLES <= resamples <= _MOST_RESAMPLES:
        raise UnglossError(f"Give from {_FEWEST_RESAMPLES} to {_MOST_RESAMPLES} resamples, not {resamples}.")
    if seed < 0:
        raise UnglossError(f"Give a seed of 0 or more, not {seed}.")
    keys = ["bleu4", *metric_keys(["chrf"] if metrics is None else metrics)]
    scorer = Scorer(references, metrics=keys, protocol=protocol, lowercase=lowercase, wordnet=wordnet)
    tables = scorer.statistics(a), scorer.statistics(b)
    differing = scorer.differing(*tables)
    score_a, score_b = (scorer.scores(table) for table in tables)
    # The shared seed is what pairs the test: both systems are scored on the same draws.
    drawn_a, drawn_b = (scorer.resampled_scores(table, resamples, seed) for table in tables)
    results: dict[str, dict[str, Any]] = {
        key: {
            "a": score_a[key],
            "b": score_b[key],
            "difference": score_b[key] - score_a[key],
            "interval": interval(drawn_b[key] - drawn_a[key]),
            "p_value": _p_value(drawn_b[key] - drawn_a[key], differing[key]),
        }
        for key in scorer.keys
    }
    bleu = results["bleu4"]
    significant = bleu["p_value"] < LEVEL
    return {
        "p_value": bleu["p_value"],
        "significant": significant,
        "better": ("b" if bleu["difference"] > 0 else "a") if significant else None,
        "sentences": len(tables[0]),
        "differing_sentences": differing["bleu4"],
        "metrics": results,
        "protocol": protocol,
        "resamples": resamples,
        "seed": seed,
        "signatures": scorer.signatures(),
    }


def _p_value(differences: Table, differing_sentences: int) -> float:
    # Ties count against the winner. sacreBLEU's own test leaves them out, and so finds identical outputs different.
    upsets = int(min((differences <= 0).sum(), (differences >= 0).sum()))
    bootstrap = 2 * (upsets + 1) / (len(differences) + 1)
    # A bootstrap is too sure of a handful of sentences, which all favour one side this often by chance alone.
    return min(1.0, max(bootstrap, 2 * 0.5**differing_sentences))
