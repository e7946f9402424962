import numpy as np
import pytest
import torch

from ungloss.config import NetworkSettings
from ungloss.decoding.beam import beam_search, force
from ungloss.inference.sessions import OnnxDecoder
from ungloss.nn.building import TorchDecoder
from ungloss.nn.gru import Recurrent
from ungloss.nn.int8 import quantise
from ungloss.nn.layers import Dropout
from ungloss.nn.transformer import Transformer
from ungloss.text.tokenizer import EOS, PAD
from ungloss.training.batches import Pair, collate
from ungloss.training.graphs import export_graphs
from ungloss.training.loss import SmoothedLoss

PIECES = ["▁", "a", "▁b"] * 10
KINDS = {
    "pre-norm": {"shared_keys": False},
    "post-norm, untied": {"norm": "post", "tie_output": False},
    "shared keys, copying": {"shared_keys": True, "copy": True},
    "luong": {"architecture": "gru"},
    "bahdanau, copying": {"architecture": "gru", "attention": "bahdanau", "copy": True},
}
PAIRS = [
    Pair([*np.random.default_rng(n).integers(4, 30, 1 + 2 * n).tolist(), EOS], [*range(4 + n, 14), EOS])
    for n in range(7)
]
BATCH, TARGETS = collate(PAIRS), [pair.target for pair in PAIRS]
TENSORS = torch.from_numpy(BATCH.source), torch.from_numpy(BATCH.previous)


@pytest.fixture(params=KINDS)
def network(request):
    torch.manual_seed(0)
    settings = NetworkSettings(width=24, feed_forward=32, dropout=0.1, **KINDS[request.param])
    network = (Recurrent if settings.architecture == "gru" else Transformer)(settings, 30, 20, PIECES)
    network.initialise()
    return network.eval()


def test_cached_steps_equal_the_full_pass(network):
    target = torch.from_numpy(BATCH.target)
    losses = torch.nn.functional.cross_entropy(network(*TENSORS), target.flatten(), ignore_index=PAD, reduction="none")
    assert force(TorchDecoder(network), BATCH.source, TARGETS)[0] == pytest.approx(
        (-losses.view(target.shape).sum(1)).tolist(), abs=1e-3
    )


def test_padding_changes_nothing(network):
    alone = [force(TorchDecoder(network), np.array([pair.source]), [pair.target])[0][0] for pair in PAIRS]
    assert force(TorchDecoder(network), BATCH.source, TARGETS)[0] == pytest.approx(alone, abs=1e-3)


def test_onnx_equals_pytorch_at_other_sizes_than_the_exported_ones(network):
    expected, attended = force(TorchDecoder(network), BATCH.source, TARGETS, attention=True)
    totals, places = force(OnnxDecoder(*export_graphs(network)), BATCH.source, TARGETS, attention=True)
    assert totals == pytest.approx(expected, abs=1e-3)
    assert places == attended


def test_int8_is_close_and_its_search_agrees_with_forced_scores_in_any_batch(network):
    decoder = OnnxDecoder(*export_graphs(quantise(network, [TENSORS])))
    expected = force(TorchDecoder(network), BATCH.source, TARGETS)[0]
    assert force(decoder, BATCH.source, TARGETS)[0] == pytest.approx(expected, rel=0.03)
    limits = np.full(len(PAIRS), 6)
    found = beam_search(decoder, BATCH.source, limits, beam=3)
    assert found == [beam_search(decoder, source[None], limits[:1], beam=3)[0] for source in BATCH.source]
    totals = force(decoder, BATCH.source, [[*own[0].tokens, EOS] for own in found])[0]
    assert totals == pytest.approx([own[0].log_probability for own in found], abs=0.05)


@pytest.mark.parametrize("consistency", [0.0, 3.0])
def test_the_written_out_gradient_equals_autograd(consistency):
    torch.manual_seed(0)
    target = torch.tensor([5, 4, PAD, 6])
    passes = 2 if consistency else 1
    scores = torch.randn(4 * passes, 9, requires_grad=True)
    expected = torch.nn.functional.cross_entropy(scores, target.repeat(passes), ignore_index=PAD, label_smoothing=0.1)
    if consistency:
        first, second = scores.log_softmax(1).chunk(2)
        expected += consistency / 4 * ((first.exp() - second.exp()) * (first - second)).sum(1)[target != PAD].mean()
    loss = SmoothedLoss.apply(scores, target, 0.1, consistency)
    torch.testing.assert_close(loss, expected)
    torch.testing.assert_close(torch.autograd.grad(2 * loss, scores), torch.autograd.grad(2 * expected, scores))


def test_pooled_dropout_has_the_right_rate_and_varies():
    dropout, ones = Dropout(0.25), torch.ones(200, 100)
    first = dropout(ones)
    assert float((first == 0).float().mean()) == pytest.approx(0.25, abs=0.02)
    assert float(first.mean()) == pytest.approx(1, abs=0.03)
    assert not torch.equal(first, dropout(ones))
