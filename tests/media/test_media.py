import json
import wave
from fractions import Fraction
from itertools import groupby

import av
import numpy as np
import pytest
from PIL import Image
from pose_format import Pose

from ungloss import UnglossError
from ungloss.media.groups import HOLISTIC, useful_groups
from ungloss.media.opening import open_media
from ungloss.media.recording import Span


def write_video(path, milliseconds, size=(64, 32), rotation=0, **options):
    """Frame n has the brightness 20n, and a white top left corner."""
    with av.open(path, "w", options=options) as container:
        stream = container.add_stream("libx264", rate=25, width=size[0], height=size[1], time_base=Fraction(1, 1000))
        if rotation:
            stream.set_display_rotation(rotation)
        for number, time in enumerate(milliseconds):
            pixels = np.full((size[1], size[0], 3), 20 * number % 240, np.uint8)
            pixels[:8, :8] = 255
            frame = av.VideoFrame.from_ndarray(pixels, "rgb24")
            frame.pts, frame.time_base = time, Fraction(1, 1000)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def numbers(frames):
    return [round(frame[20, 20, 0] / 20) for frame in frames]


def test_a_variable_rate_becomes_a_steady_one(tmp_path):
    video = open_media(write_video(tmp_path / "a.mp4", [0, 20, 40, 100, 380, 400, 500]), 25)
    assert numbers(video.frames(10)) == [0, 3, 3, 4, 5, 6]
    assert numbers(video.frames(10, Span(0.3, 0.5))) == [4, 5]


def test_time_carries_on_where_timestamps_restart(tmp_path):
    clips = [write_video(tmp_path / f"{count}.ts", range(0, 200 * count, 200)) for count in (6, 11)]
    (tmp_path / "joined.ts").write_bytes(b"".join(clip.read_bytes() for clip in clips))
    video = open_media(tmp_path / "joined.ts", 25)
    assert [number for number, _ in groupby(numbers(video.frames(50)))] == [*range(6), *range(11)]
    assert numbers(video.frames(5, Span(0.4, 0.8))) == [2, 3]
    assert numbers(video.frames(5, Span(1.6, 2))) == numbers(video.frames(5))[8:10]


@pytest.mark.parametrize(("rotation", "corner"), [(90, (-2, 2)), (-90, (2, -2)), (180, (-2, -2))])
def test_a_phones_rotation_is_applied(tmp_path, rotation, corner):
    video = open_media(write_video(tmp_path / "a.mov", [0, 40], rotation=rotation), 25)
    frame = next(video.frames(25))
    assert frame[corner][0] > 200 and frame.shape[1::-1] == video.size == ((64, 32) if rotation == 180 else (32, 64))


def test_frames_in_a_folder_go_by_their_numbers(tmp_path):
    for number in range(11):
        Image.new("L", (32, 32), 20 * number).save(tmp_path / f"{number}.png")
    assert numbers(open_media(tmp_path, 25).frames(12.5)) == [0, 2, 4, 6, 8, 10]


def test_bad_files_are_refused_with_their_cause(cli, tmp_path):
    whole = write_video(tmp_path / "whole.mkv", range(0, 8000, 40)).read_bytes()
    (tmp_path / "cut.mkv").write_bytes(whole[: len(whole) // 2])
    (tmp_path / "text.mp4").write_text("no video")
    (tmp_path / "list.mp4").write_text("ffconcat version 1.0\nfile whole.mkv\n")
    (tmp_path / "empty.pose").touch()
    np.save(tmp_path / "objects.npy", np.array([{}], object))
    np.save(tmp_path / "flat.npy", np.ones((5, 6)))
    (tmp_path / "open.npy").write_bytes((tmp_path / "flat.npy").read_bytes().replace(b"}", b"("))
    write_video(tmp_path / "wide.mp4", [0], size=(4200, 16))
    with wave.open(str(tmp_path / "sound.wav"), "w") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(1600))
    causes = dict.fromkeys(["text.mp4", "list.mp4", "empty.pose", "objects.npy", "open.npy"], "damaged")
    causes |= {"flat.npy": "shape", "wide.mp4": "limit of 4096", "sound.wav": "only audio", "absent.mp4": "no file"}
    for name, cause in causes.items():
        run = cli("pose", tmp_path / name, "-o", tmp_path / "out.pose")
        assert run.code == 2 and cause in run.err and name in run.err and not (tmp_path / "out.pose").exists()
    with pytest.raises(UnglossError, match="damaged"):
        list(open_media(tmp_path / "cut.mkv", 25).frames(25))


def test_pose_writes_what_pose_format_reads(cli, tmp_path):
    run = cli("pose", write_video(tmp_path / "a.mp4", [0, 40, 80]), "-o", tmp_path / "a.pose", "--json")
    assert json.loads(run.out) == {"frames": 3, "frames_with_person": 0, "fps": 25} and "Nobody" in run.err
    assert Pose.read((tmp_path / "a.pose").read_bytes()).body.data.shape == (3, 1, 576, 3)
    assert open_media(tmp_path / "a.pose", 1).groups == HOLISTIC


def test_a_real_signer_gives_the_same_points_from_video_and_from_its_pose_file(cli, data, tmp_path):
    frames, groups = data / "media" / "png-frames", useful_groups(HOLISTIC)
    assert "2 with a person" in cli("pose", frames, "-o", tmp_path / "a.pose").err
    direct, stored = (
        [m.points for m in open_media(at, 25).moments(groups, 25)] for at in (frames, tmp_path / "a.pose")
    )
    np.testing.assert_allclose(direct, stored, atol=1e-3)
    assert 70 < direct[0][0, 0] < 140 and direct[0][0, 1] < 130  # The nose, in a frame of 210×260.


@pytest.mark.parametrize("name", ["media/mediapipe.pose", "media/openpose.pose", "boston104/poses/001.pose"])
def test_a_stretch_of_a_pose_file_of_each_version(data, name):
    body, file = Pose.read((data / name).read_bytes()).body, open_media(data / name, 1)
    points = np.concatenate(list(file.chunks(file.groups, file.rate, Span(1, 2))))
    rows = slice(int(body.fps), 2 * int(body.fps))
    wanted = np.where(body.confidence[rows, 0, :, None] >= 0.2, np.asarray(body.data)[rows, 0, :, :2], np.nan)
    np.testing.assert_allclose(points, wanted, rtol=1e-5)
