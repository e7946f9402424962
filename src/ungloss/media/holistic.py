"""MediaPipe Holistic, a frame at a time."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ungloss.errors import require_extra
from ungloss.media.groups import HOLISTIC
from ungloss.media.recording import Pixels
from ungloss.progress import without_native_logs

Landmarks = NDArray[np.float32]  # [Holistic's points, 4]: x and y in pixels, depth, and confidence.

_idle: list[Any] = []


def track(frames: Iterable[Pixels], size: tuple[int, int]) -> Iterator[tuple[Pixels, Landmarks]]:
    """Each frame with its landmarks, in the pixels of a frame of `size`."""
    with _model() as model:
        previous, has_logged = None, False
        for frame in frames:
            if frame is not previous:  # A variable rate may repeat one frame many times.
                with nullcontext() if has_logged else without_native_logs():
                    found = model.process(frame)
                has_logged = has_logged or found.face_landmarks is not None  # It warns once more, at the first face.
                previous, landmarks = frame, _landmarks(found) * np.array([*size, 1, 1], np.float32)
            yield frame, landmarks


@contextmanager
def _model() -> Iterator[Any]:
    """Models are used again: a new one takes as long as twenty frames, and leaves megabytes behind when closed."""
    require_extra("video", "mediapipe")
    with without_native_logs():
        from mediapipe.python.solutions.holistic import Holistic

        # Its smoothing assumes 30 frames a second, so with it the points would depend on the rate.
        model = _idle.pop() if _idle else Holistic(model_complexity=1, smooth_landmarks=False)
        # An empty frame makes it forget whom it followed, and waits for its networks, which log as they load.
        model.process(np.zeros((16, 16, 3), np.uint8))
    try:
        yield model
    finally:
        _idle.append(model)


def _landmarks(found: Any) -> Landmarks:
    parts = []
    for group in HOLISTIC:
        part, is_body = getattr(found, group.name.lower()), group.name.startswith("POSE")
        rows = part and [(at.x, at.y, at.z, at.visibility if is_body else 1) for at in part.landmark]
        parts.append(rows or np.zeros((len(group.points), 4)))
    return np.concatenate(parts, dtype=np.float32)
