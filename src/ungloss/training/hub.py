"""Opening a Hugging Face model by its name or folder, with a plain message for each way in which that fails."""

import logging
import os
import pickle
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import httpx2
import torch
import transformers
from huggingface_hub import ModelCard, hf_hub_download
from huggingface_hub.errors import HfHubHTTPError, HFValidationError, LocalEntryNotFoundError
from safetensors import SafetensorError

from ungloss.errors import UnglossError
from ungloss.inference.loading import bundled_names
from ungloss.nn.pretrained import ATTENTION

_FAMILIES = {"t5": "T5", "mt5": "mT5", "mbart": "mBART", "m2m_100": "NLLB", "marian": "Marian", "bart": "BART"}
_CHOICE = f"Choose a model of one of these families: {', '.join(_FAMILIES.values())}."


@contextmanager
def _opening(name: str, part: str) -> Iterator[None]:
    os.environ.setdefault("DISABLE_SAFETENSORS_CONVERSION", "1")  # Or old weights start a job on the hub.
    verbosity = transformers.logging.get_verbosity()
    transformers.logging.set_verbosity(logging.ERROR)  # Its warnings are meant for a model's makers.
    try:
        yield
    except UnglossError:
        raise
    except pickle.UnpicklingError as error:
        raise UnglossError(
            f"The weights of {name} hold more than weights, and loading them could run code. Choose another model."
        ) from error
    except (OSError, ValueError, TypeError, RuntimeError, SafetensorError) as error:
        cause = str(error).strip().partition("\n")[0].rstrip(".")
        raise UnglossError(f"Cannot open the {part} of {name}: {cause}. Check the model, or choose another.") from error
    finally:
        transformers.logging.set_verbosity(verbosity)


def _config_file(name: str) -> Path:
    if Path(name).exists():
        if not Path(name, "config.json").is_file():
            raise UnglossError(f"{name} is not a model: give a folder with a model.json or a config.json in it.")
        return Path(name, "config.json")
    try:
        return Path(hf_hub_download(name, "config.json"))
    except (LocalEntryNotFoundError, httpx2.TransportError, HfHubHTTPError, HFValidationError) as error:
        if isinstance(error, HfHubHTTPError | HFValidationError) or isinstance(error.__cause__, HfHubHTTPError):
            raise UnglossError(
                f"There is no model {name}, as a folder or open to you on Hugging Face. Check the spelling, as in "
                f"google/flan-t5-small, or give one of: {', '.join(bundled_names())}."
            ) from error
        raise UnglossError(
            f"{name} is not on this machine, and Hugging Face cannot be reached. "
            "Connect to the network, or give a folder that holds the model."
        ) from error


def open_config(name: str) -> Any:
    with _opening(name, "configuration"):
        values = transformers.PreTrainedConfig.get_config_dict(_config_file(name).parent)[0]
        kind = values.get("model_type")
        if values.get("auto_map"):
            raise UnglossError(f"{name} needs remote code of its own, and Ungloss never runs a model's code. {_CHOICE}")
        if kind not in _FAMILIES:
            is_pair = (
                "an encoder-decoder of another family" if values.get("is_encoder_decoder") else "no encoder-decoder"
            )
            raise UnglossError(f"{name} is a {kind} model, which is {is_pair}. {_CHOICE}")
        if not values.get("share_encoder_decoder_embeddings", True):
            raise UnglossError(f"{name} has a vocabulary for each side. Choose a model whose two sides share one.")
        return transformers.AutoConfig.for_model(**values)


def open_tokenizer(name: str) -> Any:
    files = [
        file for pattern in ("tokenizer.json", "*.model", "*.spm", "vocab.json") for file in Path(name).glob(pattern)
    ]
    if Path(name).is_dir() and not files:  # The library would make up an empty one.
        raise UnglossError(f"{name} has no tokeniser files. Copy them there from the model that it was trained from.")
    with _opening(name, "tokeniser"):
        return transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)


def open_model(name: str) -> Any:
    transformers.logging.disable_progress_bar()  # type: ignore[no-untyped-call]
    with _opening(name, "weights"):
        model, report = transformers.AutoModelForSeq2SeqLM.from_pretrained(
            name,
            attn_implementation=ATTENTION,
            dtype=torch.float32,
            weights_only=True,
            trust_remote_code=False,
            output_loading_info=True,
        )
    if missing := sorted(report["missing_keys"]):  # The library would leave them random.
        raise UnglossError(f"{name} lacks {len(missing)} of its weights, such as {missing[0]}. Choose a whole model.")
    return model


def licence(name: str) -> str:
    try:
        return str(ModelCard.load(Path(name, "README.md") if Path(name).is_dir() else name).data.get("license") or "")
    except (OSError, ValueError, HfHubHTTPError):
        return ""
