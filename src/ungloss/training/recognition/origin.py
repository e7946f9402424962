"""Where `--init-from` points for a recogniser: to an earlier one, or to pretrained image weights."""

from pathlib import Path

from ungloss.errors import UnglossError, require_extra
from ungloss.inference.recognition.folder import RecognizerFolder
from ungloss.inference.recognition.loading import find_recognizer
from ungloss.training.origin import earlier_folder
from ungloss.training.settings import Flat, flat_settings, requested_values

_HUB_FILE = "model.safetensors"
_SHAPE = (
    "front_end",
    "frame_rate",
    "array_groups",
    "backbone",
    "backbone_width",
    "standardise",
    "temporal_width",
    "pooling",
)
# A weight that each backbone has, and that none after it here has.
_TELLTALES = {"layer4.1.conv2.weight": "resnet18", "features.25.weight": "vgg11_bn", "features.18.weight": "vgg11"}
_EXAMPLE = "Give ResNet-18 or VGG-11 weights as safetensors, such as timm/resnet18.a1_in1k, or a recogniser's folder."


def earlier_recognizer(name: str) -> RecognizerFolder | None:
    return earlier_folder(name, find_recognizer)


def inherited_values(requested: Flat) -> Flat:
    name = str(requested.get("network.init_from") or "")
    if earlier := earlier_recognizer(name):
        stored = flat_settings(earlier.manifest.settings)
        for key in requested.keys() & {f"recognizer.{setting}" for setting in _SHAPE}:
            if (tuple(value) if isinstance(value := requested[key], list) else value) != stored[key]:
                raise UnglossError(f"{name} has {key} = {stored[key]!r}, which cannot change. Leave out the preset.")
        recipe = ("recognizer.", "network.dropout", "search.beam", "training.optimizer", "training.learning_rate")
        return {key: value for key, value in stored.items() if key.startswith(recipe)}
    # What a preset gives is needed even where only the front end was named.
    inherited = requested_values("stmc" if requested.get("recognizer.front_end") == "frames" else "pose", None, None)
    if name and inherited["recognizer.front_end"] == "points":
        raise UnglossError(f"{name} is not a recogniser's folder. Only --preset stmc can start from image weights.")
    return inherited | ({"recognizer.backbone": _backbone_of(name)} if name else {})


def image_weights(name: str) -> Path:
    if (path := Path(name, _HUB_FILE) if Path(name).is_dir() else Path(name)).is_file():
        return path
    if Path(name).exists() or name.startswith(("/", ".")) or name.endswith(".safetensors"):
        raise UnglossError(f"There is no file {path}. {_EXAMPLE}")
    require_extra("pretrained", "huggingface_hub")
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(name, _HUB_FILE))
    except (OSError, ValueError) as error:
        raise UnglossError(
            f"{name} is no folder here, and its {_HUB_FILE} cannot be had from Hugging Face. "
            f"Check the spelling and the network. {_EXAMPLE}"
        ) from error


def _backbone_of(name: str) -> str:
    from safetensors import SafetensorError, safe_open

    try:
        with safe_open(image_weights(name), "np") as stored:
            keys = set(stored.keys())
    except SafetensorError as error:
        raise UnglossError(f"{name} is damaged, or is not a safetensors file. {_EXAMPLE}") from error
    for telltale, backbone in _TELLTALES.items():
        if telltale in keys:
            return backbone
    raise UnglossError(f"{name} holds the weights of another kind of network. {_EXAMPLE}")
