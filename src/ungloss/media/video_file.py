"""Video files, through PyAV."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache, partial
from itertools import pairwise
from pathlib import Path
from typing import Any

import av
import numpy as np

from ungloss.errors import UnglossError
from ungloss.media.recording import MIN_RATE, Pixels
from ungloss.media.video import MAX_SIDE, Timed, Video

# Only containers that hold their own content: a playlist would make FFmpeg open other files and addresses.
# Those for sound are here so that the message can say what the file is.
_FORMATS = "mov,matroska,avi,mpeg,mpegts,mpegvideo,ogg,flv,asf,mxf,dv,gif,yuv4mpegpipe,h264,hevc,wav,mp3,flac,aac,aiff"
_KNOW_THEIR_LENGTH = ("mov", "matroska", "avi")
_DECODING = {"max_pixels": str((MAX_SIDE + 64) ** 2)}  # Decoders round a frame's size up.
_WORKING_SIDE = 1280  # MediaPipe looks at far fewer pixels than this.
_HIGHEST_RATE = 240  # A browser's recording claims 1,000.
_USUAL_RATE = 30.0
_RESTART = 0.5  # Seconds. A shorter step back in time is only frames out of order.


class VideoFile(Video):
    def __init__(self, path: Path) -> None:
        self.name, self._path = str(path), path
        with self._opened() as (container, stream):
            rate = float(stream.average_rate or stream.guessed_rate or 0)
            self.rate = max(rate, MIN_RATE) if 0 < rate <= _HIGHEST_RATE else _USUAL_RATE
            self.seconds = container.duration / av.time_base if container.duration else None
            first = next(container.decode(stream), None)
            if first is None:
                raise self.damaged("it has no frames")
            self._turns = round(first.rotation / 90) % 4
            width, height = self.checked(round(first.width * (stream.sample_aspect_ratio or 1)), first.height)
        self.size = (height, width) if self._turns % 2 else (width, height)
        shrink = min(_WORKING_SIDE / max(width, height), 1)
        self._working_size = max(round(width * shrink), 1), max(round(height * shrink), 1)

    @contextmanager
    def _opened(self) -> Iterator[tuple[Any, Any]]:
        options = {"format_whitelist": _FORMATS, "protocol_whitelist": "file", **_DECODING}
        try:
            with av.open(f"file:{self._path}", options=options) as container:
                cover = av.stream.Disposition.attached_pic
                streams = [stream for stream in container.streams.video if not stream.disposition & cover]
                if not streams:
                    raise UnglossError(f"{self.name} has only audio, and no video. Give a recording of the signer.")
                if (decoder := streams[0].codec_context) is None:
                    raise self.damaged("its codec is unknown")
                self.checked(decoder.width, decoder.height)
                decoder.options = dict(_DECODING)
                yield container, streams[0]
        except av.FFmpegError as error:
            raise self.damaged(str(error.strerror)) from error

    def _timed(self, start: float) -> Timed:
        if start and not _restarts(self._path, self._path.stat().st_mtime_ns):
            frames = self._decode(start)
            # Some containers cannot seek exactly, and land too late.
            if (first := next(frames, None)) and first[0] <= start:
                yield first
                yield from frames
                return
        yield from self._decode(0)

    def _decode(self, start: float) -> Timed:
        with self._opened() as (container, stream):
            origin = (container.start_time or 0) / av.time_base
            if start:
                container.seek(int((origin + min(start, self.seconds or 0)) / stream.time_base), stream=stream)
            time, reached = -1 / self.rate, 0.0
            is_first = True
            converter = av.video.reformatter.VideoReformatter()
            for packet in container.demux():
                if (stamp := packet.dts if packet.pts is None else packet.pts) is not None:
                    reached = max(reached, float((stamp + (packet.duration or 0)) * packet.time_base))
                for frame in packet.decode() if packet.stream.index == stream.index else ():
                    if frame.is_corrupt:
                        raise self.damaged(f"a frame near {max(time, 0):.1f} s cannot be decoded")
                    following = time + 1 / self.rate
                    if frame.time is not None and not is_first and frame.time - origin < time - _RESTART:
                        origin = frame.time - following  # Clips that were joined each keep their own clock.
                    time, is_first = following if frame.time is None else frame.time - origin, False
                    yield time, partial(self._upright, converter, frame)
            if container.format.name.startswith(_KNOW_THEIR_LENGTH) and reached < (self.seconds or 0) - 0.5:
                raise self.damaged(f"it ends after {reached:.1f} of its {self.seconds:.1f} seconds")

    def _upright(self, converter: Any, frame: Any) -> Pixels:
        pixels = converter.reformat(frame, *self._working_size, "rgb24").to_ndarray()
        return np.ascontiguousarray(np.rot90(pixels, self._turns))


@lru_cache  # A corpus asks again for each sentence.
def _restarts(path: Path, _modified: int) -> bool:
    """Whether it is MPEG clips joined end to end, so that seeking could land in the wrong one."""
    with VideoFile(path)._opened() as (container, stream):
        if not container.format.name.startswith("mpeg"):
            return False
        times = (packet.dts * packet.time_base for packet in container.demux(stream) if packet.dts is not None)
        return any(later < earlier - _RESTART for earlier, later in pairwise(times))
