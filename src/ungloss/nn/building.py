"""The network that a set of settings describes, and its place behind the three decoding calls."""

import numpy as np
import torch

from ungloss.config import NetworkSettings
from ungloss.decoding.interface import Ints
from ungloss.errors import require_extra
from ungloss.inference.cached import Arrays, CachedDecoder, State
from ungloss.nn.gru import Recurrent
from ungloss.nn.layers import Seating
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
    network = kind(
        settings, sizes[reverse], sizes[not reverse], tokenizer.vocabulary.source if tokenizer.subwords else ()
    )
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
    def run_step(self, tokens: Ints, state: State) -> Arrays:
        last, position, seated, seats = self._tensors([tokens, np.array([state.position]), state.seated, state.seats])
        memory, cache = self._tensors(state.memory), self._tensors(state.cache)
        scores, attention, next_cache = self.network.decode(last, position, memory, cache, Seating(seated, seats))
        return _arrays([scores.log_softmax(1), attention, *next_cache])


def _arrays(tensors: Tensors) -> Arrays:
    return [tensor.contiguous().cpu().numpy() for tensor in tensors]
