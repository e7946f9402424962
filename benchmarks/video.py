"""Measure recognition.

python benchmarks/video.py speed TRANSLATOR RECOGNIZER CLIP...    each interface against a plain MediaPipe loop
python benchmarks/video.py memory TRANSLATOR RECOGNIZER CLIP...   peak memory, on a video and on one ten times as long
python benchmarks/video.py times RECOGNIZER BOSTON104             predicted times against sign-boundaries.csv
python benchmarks/video.py stmc VIDEO                             full-size STMC: a step, and ONNX against PyTorch
"""

import csv
import itertools
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import av
import numpy as np
from timing import COMMAND, command, fastest, post, seconds_and_megabytes, serving

import ungloss
from ungloss.media.opening import open_media
from ungloss.media.recording import WHOLE

RATE = 25
PLAIN_LOOP = """
import sys, av, mediapipe
with mediapipe.solutions.holistic.Holistic(model_complexity=1) as model:
    for frame in av.open(sys.argv[1]).decode(video=0):
        model.process(frame.to_ndarray(format="rgb24"))
"""


def joined(clips, copies, target):
    """The clips one after another, each followed by 1.6 seconds of its last frame."""
    with av.open(target, "w") as container:
        width, height = open_media(clips[0], RATE).size
        stream = container.add_stream("libx264", RATE, {"preset": "ultrafast", "crf": "18"}, width=width, height=height)
        for clip in clips * copies:
            frames = list(open_media(clip, RATE).frames(RATE))
            for frame in frames + frames[-1:] * 40:
                container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, "rgb24")))
        container.mux(stream.encode())
    return target


def subtitled(translator, recognizer, video):
    output = video.with_suffix(".srt")
    figures = seconds_and_megabytes(
        COMMAND, "translate", "-m", translator, "--recognizer", recognizer, "-i", video, "-o", output
    )
    print(f"{open_media(video, RATE).seconds:.0f} s of video, {output.read_text().count('-->')} subtitles")
    return figures


def speed(folder, translator, recognizer, *clips):
    video, points = joined(clips, 1, folder / "video.mp4"), folder / "video.pose"
    models = ungloss.load(translator), ungloss.load_recognizer(recognizer)
    with serving("-m", translator, "--recognizer", recognizer) as port:
        calls = {
            "A plain MediaPipe loop": command(sys.executable, "-c", PLAIN_LOOP, video),
            "Subtitles, by the command": lambda: subtitled(translator, recognizer, video),
            "Subtitles, in Python": lambda: list(ungloss.translate_video(*models, video)),
            "Subtitles, over HTTP": lambda: post(port, f"videos?model={models[0].name}&name=a.mp4", video.read_bytes()),
            "pose": command(COMMAND, "pose", video, "-o", points),
            "recognize, from those points": command(COMMAND, "recognize", "-m", recognizer, points),
        }
        seconds = fastest(calls, rounds=1)
    for name, taken in seconds.items():
        print(f"{name}: {taken:.1f} s, {taken / seconds['A plain MediaPipe loop']:.2f} times")


def memory(folder, translator, recognizer, *clips):
    short, long = (subtitled(translator, recognizer, joined(clips, n, folder / f"{n}.mp4"))[1] for n in (1, 10))
    print(f"{short:.0f} MB, and {long:.0f} MB on ten times as much: {long / short:.2f} times")


def times(_, recognizer, corpus):
    """Only training clips have boundaries. Those whose glosses are all recognised count."""
    model, data, signs = ungloss.load_recognizer(recognizer), ungloss.read_corpus(corpus), defaultdict(list)
    with Path(corpus, "sign-boundaries.csv").open() as file:
        for row in csv.DictReader(file):
            signs[row["video"]].append((int(row["startframe"]), int(row["endframe"])))
    found, wanted, examples = [], [], data.train + data.dev
    for example in examples:
        own = model.recognize(example.media)
        if [gloss.gloss for gloss in own] == example.gloss.split():
            found += [(gloss.start, gloss.end) for gloss in own]
            wanted += list(np.array(signs[example.id]) / open_media(example.media, RATE).rate)
    found, wanted = np.array(found), np.array(wanted)
    print(f"{len(found)} of {sum(map(len, signs.values()))} signs")
    for name, errors in zip(("start", "end", "middle"), (*(found - wanted).T, (found - wanted).mean(1)), strict=True):
        middle, most = np.percentile(abs(errors), [50, 90])
        print(f"{name}: off by {middle:.2f} s (median), {most:.2f} s (90th percentile); mean {errors.mean():+.2f} s")
    overlap = np.minimum(found[:, 1], wanted[:, 1]) > np.maximum(found[:, 0], wanted[:, 0])
    print(f"{overlap.mean():.0%} overlap their sign")


def stmc(folder, video):
    from safetensors.torch import load_file

    from ungloss.inference.recognition.folder import WEIGHTS, RecognizerFolder
    from ungloss.nn.weights import set_weights
    from ungloss.training.recognition.graphs import torch_network
    from ungloss.training.recognition.starting import blank_network

    (folder / "train.tsv").write_text(f"media\tgloss\tstart\tend\n{Path(video).resolve()}\tA B\t0\t0.64\n")
    start = time.perf_counter()
    model = ungloss.train(folder, folder / "model", preset="stmc", settings={"steps": 1, "threads": 1}).folder
    stored, seconds = RecognizerFolder(model), time.perf_counter() - start
    network = blank_network(stored.manifest.settings, stored.knowledge()).eval()
    set_weights(network, load_file(model / WEIGHTS))
    frames = np.array(list(itertools.islice(open_media(video, RATE).pictures(RATE, WHOLE, 224), 8)))
    difference = abs(torch_network(network)(frames) - ungloss.load_recognizer(model).network(frames)).max()
    print(
        f"{stored.manifest.results['parameters']:,} parameters; one step on 16 frames, with export, in {seconds:.0f} s"
    )
    print(f"ONNX and PyTorch differ by at most {difference:.1e} in log-probability")


if __name__ == "__main__":
    commands = {each.__name__: each for each in (speed, memory, times, stmc)}
    if len(sys.argv) < 3 or sys.argv[1] not in commands:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        commands[sys.argv[1]](Path(scratch), *sys.argv[2:])
