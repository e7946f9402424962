from types import SimpleNamespace

import av
import numpy as np
import pytest
from pose_format import Pose
from pose_format.numpy import NumPyPoseBody
from pose_format.pose_header import PoseHeader, PoseHeaderComponent, PoseHeaderDimensions

import ungloss

RATE = 25
SIGN_FRAMES = 16
# In each sign, the right hand goes from its rest to a place of its own, and back.
PLACES = {"MORGEN": (-40, -70), "REGEN": (40, -70), "SONNE": (70, 0), "NORD": (-70, 0)}
PARTS = {"BODY": ["LEFT_SHOULDER", "RIGHT_SHOULDER"], "LEFT_HAND": ["WRIST"], "RIGHT_HAND": ["WRIST", "TIP"]}
REST = np.array([(150, 80), (90, 80), (150, 170), (110, 150), (110, 140)], np.float32)
TINY = {"temporal_width": 32, "threads": 1, "precision": "float32", "learning_rate": 0.02, "warmup_steps": 10}


def still(frames):
    return REST[None].repeat(frames, 0)


def signed(line):
    points = still(SIGN_FRAMES * len(line.split()))
    swing = np.sin(np.linspace(0, np.pi, SIGN_FRAMES))[:, None, None]
    points[:, 3:] += np.concatenate([swing * PLACES[gloss] for gloss in line.split()])
    return points


def write_pose(path, points):
    parts = [PoseHeaderComponent(name, names, [], [], "XYC") for name, names in PARTS.items()]
    body = NumPyPoseBody(RATE, np.nan_to_num(points)[:, None], np.isfinite(points[:, None, :, 0]).astype(np.float32))
    with path.open("wb") as file:
        Pose(PoseHeader(0.2, PoseHeaderDimensions(240, 240), parts), body).write(file)
    return path


def write_video(path, frames):
    with av.open(path, "w") as container:
        stream = container.add_stream("mpeg4", rate=RATE, height=frames.shape[1], width=frames.shape[2])
        for frame in frames:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, "rgb24")))
        container.mux(stream.encode())
    return path


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


@pytest.fixture(scope="session")
def signing(tmp_path_factory):
    """A corpus of made-up signs, with the means to make more and to train a tiny recogniser."""
    folder, chance = tmp_path_factory.mktemp("signing"), np.random.default_rng(0)
    for split, count in (("train", 32), ("dev", 6), ("test", 6)):
        rows = ["media\tgloss\ttext"]
        for number in range(count):
            line = " ".join(chance.choice(list(PLACES), chance.integers(1, 4), replace=False))
            points = signed(line)
            write_pose(folder / f"{split}{number}.pose", points + chance.normal(0, 0.5, points.shape))
            rows.append(f"{split}{number}.pose\t{line}\t{line.lower()} .")
        (folder / f"{split}.tsv").write_text("\n".join(rows) + "\n")

    def train(output, corpus=folder, options=None, **settings):
        return ungloss.train(
            corpus, output, settings=TINY | {"steps": 4} | settings, **{"preset": "pose"} | (options or {})
        )

    flags = ["--preset", "pose", *(part for key, value in TINY.items() for part in ("--set", f"{key}={value}"))]
    tools = {tool.__name__: tool for tool in (train, signed, still, write_pose, write_video)}
    return SimpleNamespace(folder=folder, flags=flags, **tools)


@pytest.fixture(scope="session")
def recognizer(signing, tmp_path_factory):
    return signing.train(tmp_path_factory.mktemp("trained") / "signs", steps=160, cue_weight=0, dropout=0).folder
