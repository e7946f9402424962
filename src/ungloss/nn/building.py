"""The network that a set of settings describes, and its place behind the three decoding calls."""

import torch

from ungloss.config import NetworkSettings
from ungloss.decoding.interface import Ints
from ungloss.errors import require_extra
from ungloss.inference.cached import Arrays, CachedDecoder
from ungloss.nn.gru import Recurrent
from ungloss.nn.network import Network, Tensors
from ungloss.nn.transformer import Transformer
from ungloss.text.tokenizer import Tokenizer


def build_network(settings: NetworkSettings, tokenizer: Tokenizer, reverse: bool = False) -> Network:
    """With `reverse`, a network that reads text and writes glosses."""
    sizes = len(tokenizer.vocabulary.source), len(tokenizer.vocabulary.target)
    if base := tokenizer.vocabulary.base:
        require_extra("pretrained")
        from ungloss.nn.pretrained import Pretrained

        return Pretrained.blank(settings, base, sizes[0], sizes[not reverse])
    kind = Transformer if settings.architecture == "transformer" else Recurrent
    network = kind(settings, sizes[reverse], sizes[not reverse], shared=tokenizer.subwords is not None)
    network.initialise()
    return network


class TorchDecoder(CachedDecoder):
    def __init__(self, network: Network) -> None:
        self.network = network
        self._device = network.output.bias.device

    def _tensors(self, arrays: Arrays) -> Tensors:
        return [torch.from_numpy(array).to(self._device) for array in arrays]

    @torch.inference_mode()
    def run_encoder(self, source: Ints) -> tuple[Arrays, Arrays]:
        memory, cache = self.network.encode(*self._tensors([source]))
        return _arrays(memory), _arrays(cache)

    @torch.inference_mode()
    def run_step(self, tokens: Ints, position: Ints, memory: Arrays, cache: Arrays) -> Arrays:
        on_device = self._tensors([tokens, position])
        scores, attention, next_cache = self.network.decode(
            on_device[0], on_device[1], self._tensors(memory), self._tensors(cache)
        )
        return _arrays([scores.log_softmax(1), attention, *next_cache])


def _arrays(tensors: Tensors) -> Arrays:
    return [tensor.contiguous().cpu().numpy() for tensor in tensors]
