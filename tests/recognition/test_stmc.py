import numpy as np
import pytest
import torch
from msgspec.structs import replace
from safetensors.torch import load_file, save_file

import ungloss
from ungloss.config import RecognizerSettings, Settings
from ungloss.inference.recognition.loading import onnx_network
from ungloss.media import video
from ungloss.media.groups import UPPER_BODY
from ungloss.nn.recognition.backbones import ResNet18
from ungloss.nn.recognition.network import RecognitionNetwork
from ungloss.nn.recognition.spatial import crop, soft_argmax
from ungloss.training.recognition.augmentation import cropped
from ungloss.training.recognition.graphs import export_graphs, torch_network
from ungloss.training.settings import requested_values, with_values

SMALL = {"backbone_width": 4, "image_size": 32, "temporal_width": 16}


def build(**values):
    settings = with_values(Settings(), requested_values("stmc", None, values))
    torch.manual_seed(0)
    return RecognitionNetwork(settings, (UPPER_BODY,), 6), settings.recognizer


def frames(count):
    return np.random.default_rng(count).integers(256, size=(count, 32, 32, 3), dtype=np.uint8)


def test_the_preset_has_the_papers_sizes():
    with torch.device("meta"):
        network = build()[0]
        fine, coarse, _ = network.front.backbone(torch.zeros(1, 3, 224, 224))
        assert fine.shape[1:] == (256, 56, 56) and network.front.heat_maps(coarse).shape[1:] == (7, 56, 56)
    assert network.front.cue_widths == [512, 512, 256, 256] and network.blocks[1].cue_widths == [256] * 4
    assert len(network.cue_heads) == 4 and network.stride == 4


def test_a_crop_lies_around_the_peak_of_a_heat_map():
    maps = torch.zeros(1, 1, 10, 10)
    maps[0, 0, 6, 3] = 50
    square = crop(maps, soft_argmax(maps, 10)[:, 0], 10, 0.3)
    torch.testing.assert_close(square, maps[..., 5:8, 2:5], atol=1e-3, rtol=0)


def test_points_follow_their_picture_through_crops_and_flips():
    pictures, points = np.zeros((1, 37, 37, 3), np.uint8), np.full((1, 7, 2), np.nan, np.float32)
    pictures[0, 20, 10], points[0, UPPER_BODY.points.index("LEFT_WRIST")] = 255, (10.5 / 37, 20.5 / 37)
    settings = replace(RecognizerSettings(), image_size=32, flip=0.999)
    pictures, points = cropped(pictures, points, settings, np.random.default_rng(0))
    x, y = (points[0, UPPER_BODY.points.index("RIGHT_WRIST")] * 32).astype(int)
    assert pictures[0, y, x, 0] == 255


@pytest.mark.parametrize("backbone", ["vgg11", "resnet18"])
def test_onnx_equals_pytorch_and_padding_changes_nothing(backbone):
    network, settings = build(backbone=backbone, standardise=backbone == "resnet18", **SMALL)
    exported, clips = onnx_network(*export_graphs(network.eval(), settings)), [frames(8), frames(20)]
    together = network(torch.from_numpy(np.concatenate(clips)), torch.tensor([8, 20]))[0].detach().numpy()
    for number, clip in enumerate(clips):
        np.testing.assert_allclose(exported(clip), torch_network(network)(clip), atol=1e-4)
        np.testing.assert_allclose(exported(clip)[0], together[0, number, : len(clip) // 4], atol=1e-4)


def test_computing_again_in_parts_gives_the_same_gradients():
    front, gradients = build(**SMALL)[0].front, []
    for front._most_frames in (100, 3):
        features, points = front(torch.from_numpy(frames(8)))
        loss = (features.sum(1) * torch.arange(8)).sum() + points.sum()
        gradients.append(torch.autograd.grad(loss, list(front.parameters())))
    torch.testing.assert_close(*gradients, rtol=1e-3, atol=1e-3)


def test_a_stored_network_scores_frames_as_it_did(stored, signing, tmp_path, monkeypatch):
    def make(folder):
        monkeypatch.setattr(video, "track", lambda pictures, _: ((each, np.ones((576, 4))) for each in pictures))
        signing.write_video(tmp_path / "a.mp4", frames(24))
        (tmp_path / "train.csv").write_text("media,gloss\na.mp4,A B\n")
        signing.train(folder, tmp_path / "train.csv", {"preset": "stmc"}, **SMALL | {"backbone_width": 2})

    def answer(folder):
        model = ungloss.load_recognizer(folder)
        return list(model.glosses), model.network(frames(8))[0].ravel().tolist()

    stored("stmc", make, answer)


def test_training_from_image_weights_extracts_each_videos_points_once(signing, tmp_path, monkeypatch):
    tracked = []

    def track(pictures, size):
        tracked.append(size)
        yield from ((picture, np.full((576, 4), 9, np.float32)) for picture in pictures)

    monkeypatch.setattr(video, "track", track)
    signing.write_video(tmp_path / "a.mp4", frames(24))
    for split, rows in (("train", "a.mp4,0,0.4,A\na.mp4,0.4,0.9,B A"), ("dev", "a.mp4,0,0.4,B")):
        (tmp_path / f"{split}.csv").write_text(f"media,start,end,gloss\n{rows}\n")
    save_file(pretrained := ResNet18(4).state_dict(), tmp_path / "resnet.safetensors")
    options = {"preset": "stmc", "init_from": tmp_path / "resnet.safetensors", "overwrite": True}
    with pytest.raises(ungloss.UnglossError, match="do not fit the backbone"):
        signing.train(tmp_path / "model", tmp_path, options, **SMALL | {"backbone_width": 8})
    model = signing.train(tmp_path / "model", tmp_path, options, **SMALL, steps=2, learning_rate=1e-7).folder
    assert len(tracked) == 2
    stored = load_file(model / "weights.safetensors")["front.backbone.layer3.0.conv1.weight"]
    torch.testing.assert_close(stored, pretrained["layer3.0.conv1.weight"], atol=1e-5, rtol=0)
    assert ungloss.load_recognizer(model).sentence(frames(10)).end == 0.4
    with pytest.raises(ungloss.UnglossError, match="STMC reads video frames"):
        ungloss.load_recognizer(model).recognize(signing.still(5))
