"""The card that tells a model's users what it is, and what it is not."""

import shlex

from ungloss.inference.folder import Manifest

_LIMITS = """\
- Glosses are not sign language: they leave out most of what the face, the body and space say.
- The model knows only its domain. Given anything else, it writes a fluent sentence of that domain.
- It can drop or invent facts, even with high confidence.
- It does not replace an interpreter. Do not rely on it where a mistake can harm someone."""


def write_card(name: str, manifest: Manifest) -> str:
    settings, results = manifest.settings, manifest.results
    card, network = settings.card, settings.network
    rows = [
        f"| {split} | {scores['sentences']:,} | {scores['bleu4']:.2f} | {scores['chrf']:.2f} |"
        for split in ("dev", "test")
        if (scores := results.get(split))
    ]
    table = ["| Split | Sentences | BLEU-4 | chrF |", "|---|---|---|---|", *rows]
    scores_text = (
        "\n".join(table)
        + "\n\nScored by sacreBLEU, as it translates here. Training chose by dev, so that score is a little high."
    )
    confidence = (
        "Its confidence is the chrF that a sentence can expect, calibrated on dev."
        if manifest.calibration.fitted
        else "Its confidence is not calibrated: the dev set was too small."
    )
    bases = "".join(
        f"\n\nIt is built on {base.name}, whose terms apply too: {base.terms or 'they are not recorded.'}"
        for base in manifest.bases
    )
    count = len(manifest.members)
    return f"""\
# {name}

{card.domain or "Translates glosses like those of its training corpus. Its maker has not described that domain."}

    {shlex.join(["ungloss", "translate", "-m", name, results["example"]])}

## Data

{card.data or "The corpus's source was not recorded."} Training used {results["training_pairs"]:,} sentence pairs.

## Terms

{card.terms or "Not recorded. The terms of the training corpus apply to this model."}{bases}

## Scores

{scores_text if rows else "There was no dev set to score."} {confidence}

## Limits

{_LIMITS}

## Network

{count} {network.architecture} network{"s" if count > 1 else ""} of {network.encoder_layers}+{network.decoder_layers} \
layers, width {network.width} and {results["parameters"]:,} parameters{" in all" if count > 1 else ""}. \
`model.json` has every setting.
"""
