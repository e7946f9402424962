"""The whole chain: video to glosses to text."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from ungloss.corpus.records import some
from ungloss.errors import UnglossError
from ungloss.files import StrPath
from ungloss.inference.loading import as_translator
from ungloss.inference.recognition.loading import as_recognizer
from ungloss.inference.recognition.recognizer import Recognition, Recognizer, TimedGloss
from ungloss.inference.translator import Translator
from ungloss.media.opening import Media


@dataclass(frozen=True, slots=True)
class Subtitle:
    start: float  # Seconds.
    end: float
    glosses: str  # Empty for signing that was not recognised.
    text: str  # Empty if the translator knows none of the glosses.
    confidence: float  # The translator's, times the recogniser's.
    unknown_glosses: list[str]
    recognition_confidence: float
    timed_glosses: list[TimedGloss]


def translate_video(
    model: Translator | StrPath,
    recognizer: Recognizer | StrPath,
    media: Media,
    *,
    beam: int | None = None,
    fps: float | None = None,
    pause: float | None = None,
) -> list[Subtitle]:
    """A subtitle for each stretch of signing. `media`, `fps` and `pause` are as for `Recognizer.sentences`."""
    return list(stream_subtitles(as_translator(model), as_recognizer(recognizer), media, beam, fps, pause))


def stream_subtitles(
    translator: Translator,
    recognizer: Recognizer,
    media: Media,
    beam: int | None,
    fps: float | None,
    pause: float | None,
) -> Iterator[Subtitle]:
    check_pair(translator, recognizer)
    for sentence in _if_any_recognised(recognizer.sentences(media, fps=fps, pause=pause)):
        result = translator.translate(sentence.line, beam=beam, tidy=True)
        yield Subtitle(
            sentence.start,
            sentence.end,
            sentence.line,
            result.text,
            result.confidence * sentence.confidence,
            result.unknown_glosses,
            sentence.confidence,
            sentence.glosses,
        )


def _if_any_recognised(sentences: Iterator[Recognition]) -> Iterator[Recognition]:
    """Among other subtitles, a gap would pass for silence. Marks alone are no subtitles: the notes tell of them."""
    held = []
    for sentence in sentences:
        held.append(sentence)
        if sentence.glosses:
            yield from held
            yield from sentences


def check_pair(translator: Translator, recognizer: Recognizer) -> None:
    """Each gloss counts as often as the recogniser met it in training."""
    counts: Counter[str] = Counter()
    for _, _, label, count in recognizer.knowledge.trigrams:
        if label:
            counts[recognizer.glosses[label - 1]] += count
    unknown = [gloss for gloss in recognizer.glosses if translator.read_line(0, gloss)[0].unknown]
    if (share := sum(counts[gloss] for gloss in unknown) / counts.total()) > 0.5:
        raise UnglossError(
            f"The translator {translator.name} does not know most of the glosses that the recogniser {recognizer.name} "
            f"writes ({share:.0%} are unknown: {some(unknown)}). Use two models trained on the same glosses."
        )
