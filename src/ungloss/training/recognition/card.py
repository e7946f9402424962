"""The card that tells a recogniser's users what it is, and what it is not."""

import shlex

from ungloss.inference.recognition.folder import Knowledge, Manifest
from ungloss.media.groups import describe

_LIMITS = """\
- It knows only the glosses of its corpus. Given any other sign, or a gesture, it writes one of those.
- It does worse on signers, cameras and sentences unlike its training clips, and its confidence may not show that.
- Its times are estimates: it was never told where a sign begins or ends.
- It does not replace an interpreter. Do not rely on it where a mistake can harm someone."""


def write_card(name: str, manifest: Manifest, knowledge: Knowledge) -> str:
    card, own, results = manifest.settings.card, manifest.settings.recognizer, manifest.results
    scores = "There was no dev set to score."
    if dev := results["dev"]:
        scores = (
            f"On {dev['sentences']:,} dev clips, WER is {dev['wer']:.1f}: {dev['substitutions']:.1f} substitutions, "
            f"{dev['deletions']:.1f} deletions and {dev['insertions']:.1f} insertions for each 100 glosses. "
            "Where training chose by dev, that is a little low."
        )
    confidence = "calibrated on dev" if manifest.calibration.fitted else "not calibrated, for want of a dev set"
    reads = (
        f"STMC with a {own.backbone} backbone, on frames of {own.image_size}×{own.image_size} pixels"
        if own.front_end == "frames"
        else f"It reads these groups of keypoints: {describe(knowledge.skeleton.groups)}"
    )
    origin = manifest.settings.network.init_from
    return f"""\
# {name}

{card.domain or "Recognises signing like that of its training corpus. Its maker has not described that domain."}

    {shlex.join(["ungloss", "recognize", "-m", name, results["example"]])}

## Data

{card.data or "The corpus's source was not recorded."} Training used {results["training_clips"]:,} clips, with \
{len(knowledge.glosses):,} different glosses.

## Terms

{card.terms or "Not recorded. The terms of the training corpus apply to this model."}\
{f" It started from {origin}, whose terms apply too." if origin else ""}

## Scores

{scores} Its confidence is the share of a sentence's glosses that can be expected to be right, {confidence}.

## Limits

{_LIMITS}

## Network

{reads}, at {own.frame_rate:g} frames a second. It has {results["parameters"]:,} parameters. \
`model.json` has every setting.
"""
