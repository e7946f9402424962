"""Every setting, declared once. `None` stands for a value that training chooses from the corpus."""

from typing import Annotated, Literal, TypeVar

import msgspec
from msgspec import Meta

T = TypeVar("T")
Count = Annotated[int, Meta(ge=1)]
Amount = Annotated[float, Meta(ge=0, le=1e6)]
Share = Annotated[float, Meta(ge=0, lt=1)]

MAX_BEAM = 100
MAX_GLOSSES = 200  # In one line.
MAX_TOKENS = 1000  # In one line of glosses or of text.


# Settings that name a file or a model. A finished model keeps only the name, without the folder.
MODEL_SETTINGS = ("network.init_from", "augmentation.teacher")
PATH_SETTINGS = ("network.source_vectors", "network.target_vectors", "augmentation.thesaurus", *MODEL_SETTINGS)


class Section(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    pass


class TextSettings(Section, frozen=True):
    cleanup: bool = True
    remove_prefixes: tuple[Annotated[str, Meta(min_length=1)], ...] = ()
    units: Literal["subwords", "words"] = "subwords"
    vocabulary_size: Count | None = None
    min_count: Count = 1
    lowercase: bool = False
    language: str = ""


class NetworkSettings(Section, frozen=True):
    architecture: Literal["transformer", "gru", "pretrained"] = "transformer"
    width: Annotated[int, Meta(ge=8, le=4096, multiple_of=2)] | None = None
    feed_forward: Annotated[int, Meta(ge=8, le=16384)] | None = None
    heads: Count = 4
    encoder_layers: Annotated[int, Meta(ge=1, le=48)] = 2
    decoder_layers: Annotated[int, Meta(ge=1, le=48)] = 2
    shared_keys: bool = False
    norm: Literal["pre", "post"] = "pre"
    attention: Literal["luong", "bahdanau"] = "luong"
    tie_output: bool = True
    copy: bool | None = None
    dropout: Share | None = None
    initialisation: Literal["scaled", "glorot"] = "scaled"
    init_from: str = ""
    start_share: Share = 0.0
    lora_rank: Annotated[int, Meta(ge=0, le=1024)] | None = None
    source_vectors: str = ""
    target_vectors: str = ""


class TrainingSettings(Section, frozen=True):
    seed: Annotated[int, Meta(ge=0, lt=2**32)] = 1
    steps: Count | None = None
    epochs: Annotated[float, Meta(gt=0, le=1e6)] | None = None
    batch_tokens: Count | None = None
    accumulation: Count = 1
    optimizer: Literal["muon", "adam"] = "muon"
    learning_rate: Annotated[float, Meta(gt=0, le=1e6)] | None = None
    schedule: Literal["linear", "noam"] = "linear"
    warmup_steps: Count = 100
    betas: tuple[Share, Share] = (0.9, 0.98)
    weight_decay: Amount = 0.1
    clip_norm: Amount = 1.0
    label_smoothing: Share = 0.1
    consistency: Amount | None = None
    average_weights: bool = True
    validate_every: Annotated[float, Meta(gt=0, le=1e6)] | None = None
    select_by: Literal["translation", "prediction"] = "translation"
    patience: Annotated[int, Meta(ge=0)] = 0
    device: Literal["cpu", "cuda"] | None = None
    precision: Literal["float32", "bfloat16", "float16"] | None = None
    threads: Count | None = None


class AugmentationSettings(Section, frozen=True):
    gloss_dropout: Share | None = None
    text_dropout: Share | None = None
    copy_dropout: Share = 0.1
    teacher: str = ""
    teacher_sentences: Count = 40000
    teacher_share: Amount = 1.0
    methods: tuple[Literal["synonyms", "insertion", "swap", "deletion", "join"], ...] = ()
    copies: Annotated[int, Meta(ge=1, le=100)] = 4
    share: Share = 0.1
    thesaurus: str = ""


class EnsembleSettings(Section, frozen=True):
    members: Annotated[int, Meta(ge=1, le=32)] = 1
    reverse_members: Annotated[int, Meta(ge=0, le=32)] = 0


class SearchSettings(Section, frozen=True):
    beam: Annotated[int, Meta(ge=1, le=MAX_BEAM)] = 4
    length_penalty: Annotated[float, Meta(ge=0, le=10)] | None = None
    end_bias: Annotated[float, Meta(ge=0, le=20)] | None = None
    faithfulness: Amount | None = None
    token_reward: Amount | None = None
    reverse_weight: Amount | None = None
    consensus: Amount | None = None
    replace_unknown: bool = True


class RecognizerSettings(Section, frozen=True):
    front_end: Literal["none", "points", "frames"] = "none"  # Without one, the model is a translator.
    frame_rate: Annotated[float, Meta(ge=1, le=60)] = 12.5
    source_rate: Annotated[float, Meta(ge=1, le=1000)] = 25.0
    array_groups: tuple[Count, ...] = ()
    backbone: Literal["vgg11", "vgg11_bn", "resnet18"] = "vgg11"
    backbone_width: Annotated[int, Meta(ge=2, le=256)] = 64
    image_size: Annotated[int, Meta(ge=32, le=512, multiple_of=16)] = 224
    standardise: bool = False
    temporal_width: Annotated[int, Meta(ge=8, le=4096, multiple_of=8)] = 128
    pooling: Annotated[tuple[Annotated[int, Meta(ge=1, le=8)], ...], Meta(min_length=1, max_length=8)] = (1, 2)
    cue_weight: Amount = 0.6
    local_weight: Annotated[float, Meta(gt=0, le=1e6)] = 0.5
    batch_clips: Count = 8
    speed_change: Share = 0.0
    frame_dropout: Share = 0.0
    stillness: Annotated[float, Meta(ge=0, le=10)] = 0.0
    distortion: Share = 0.0
    group_dropout: Share = 0.0
    flip: Share = 0.0
    lm_weight: Annotated[float, Meta(ge=0, le=10)] = 0.0
    gloss_reward: Annotated[float, Meta(ge=-20, le=20)] = 0.0
    tune_search: bool = True


class CardSettings(Section, frozen=True):
    domain: str = ""
    data: str = ""
    terms: str = ""
    examples: tuple[str, ...] = ()


class Settings(Section, frozen=True):
    text: TextSettings = TextSettings()
    network: NetworkSettings = NetworkSettings()
    training: TrainingSettings = TrainingSettings()
    augmentation: AugmentationSettings = AugmentationSettings()
    ensemble: EnsembleSettings = EnsembleSettings()
    search: SearchSettings = SearchSettings()
    recognizer: RecognizerSettings = RecognizerSettings()
    card: CardSettings = CardSettings()


def chosen(value: T | None) -> T:
    """A setting that training has resolved by now."""
    assert value is not None
    return value
