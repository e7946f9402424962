"""What this machine can train with."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import torch

from ungloss.config import TrainingSettings, chosen
from ungloss.errors import UnglossError
from ungloss.inference.loading import available_cores

_MOST_THREADS = 8  # Matrices of this size do not keep more busy.


def hardware_values(settings: TrainingSettings) -> dict[str, object]:
    device = settings.device or ("cuda" if torch.cuda.is_available() else "cpu")
    if device == "cuda":
        if not torch.cuda.is_available():
            raise UnglossError("training.device is cuda, but PyTorch finds no GPU. Set training.device=cpu.")
        precision = "bfloat16" if torch.cuda.is_bf16_supported(including_emulation=False) else "float16"
    else:
        # oneDNN's own check also accepts plain AVX-512, where bfloat16 is emulated and slower than float32.
        native = torch.cpu._is_avx512_bf16_supported() or torch.cpu._is_amx_tile_supported()
        precision = "bfloat16" if native else "float32"
    neighbours = int(os.environ.get("LOCAL_WORLD_SIZE", "1"))  # The processes that torchrun started on this machine.
    return {
        "training.device": device,
        "training.precision": settings.precision or precision,
        "training.threads": settings.threads or max(min(available_cores() // neighbours, _MOST_THREADS), 1),
    }


@contextmanager
def training_mode(settings: TrainingSettings) -> Iterator[None]:
    """Set PyTorch up for a fast, repeatable run, and give the caller back its own threads and random state."""
    # oneDNN compiles a kernel for each shape of matrix, and by default remembers fewer than an epoch has.
    os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "16384")
    threads, deterministic = torch.get_num_threads(), torch.are_deterministic_algorithms_enabled()
    torch.set_num_threads(chosen(settings.threads))
    if settings.device == "cuda":
        os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")  # cuBLAS repeats its results only with this.
        torch.use_deterministic_algorithms(True, warn_only=True)
    try:
        with torch.random.fork_rng(devices=[torch.cuda.current_device()] if settings.device == "cuda" else []):
            yield
    finally:
        torch.set_num_threads(threads)
        if settings.device == "cuda":
            torch.use_deterministic_algorithms(deterministic)
