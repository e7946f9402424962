"""Fine-tuning, on tiny random networks of each family with a tokeniser made here."""

import io
import json
import shutil
import socket
import subprocess
import sys

import numpy as np
import pytest
import sentencepiece
import torch
import transformers as hf

import ungloss
from ungloss.inference.folder import ModelFolder
from ungloss.nn.stored import stored_network
from ungloss.text.tokenizer import BOS, EOS
from ungloss.training import course
from ungloss.training.loop import Learner

T5 = {"d_model": 32, "d_kv": 8, "d_ff": 48, "num_layers": 2, "num_heads": 4, "decoder_start_token_id": 0}
BART = {"d_model": 32, "max_position_embeddings": 64, "scale_embedding": True, "init_std": 0.1} | {
    f"{side}_{key}": value
    for side in ("encoder", "decoder")
    for key, value in {"layers": 2, "attention_heads": 4, "ffn_dim": 48}.items()
}
# The language to ask for, and what the model's own tokeniser and `generate` put before the text.
FAMILIES = {
    "t5": ("", ["<pad>"]),
    "mt5": ("", ["<pad>"]),
    "mbart": ("de_DE", ["de_DE"]),
    "mbart50": ("de_DE", ["</s>", "de_DE"]),
    "nllb": ("deu_Latn", ["</s>", "deu_Latn"]),
    "marian": ("", ["<pad>"]),
}


@pytest.fixture(scope="session")
def base(toy, tmp_path_factory):
    """A function from a family to the folder of a tiny model of it."""
    root, model = tmp_path_factory.mktemp("bases"), io.BytesIO()
    lines = [*(toy.folder / "train.en").read_text().splitlines(), "abcdefghijklmnopqrstuvwxyz Ж"]
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(lines), model_writer=model, vocab_size=60, hard_vocab_limit=False, minloglevel=2,
        character_coverage=1.0,
    )  # fmt: skip
    splitter = sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())
    pieces = [splitter.id_to_piece(n) for n in range(3, len(splitter))]
    scored = [(piece, splitter.get_score(splitter[piece])) for piece in pieces]
    fairseq = ["<s>", "<pad>", "</s>", "<unk>"]

    def make(family):
        folder = root / family
        if folder.exists():
            return folder
        folder.mkdir()
        if family == "marian":
            (folder / "both.spm").write_bytes(model.getvalue())
            names = ["</s>", "<unk>", *pieces, "<pad>"]
            (folder / "vocab.json").write_text(json.dumps({name: n for n, name in enumerate(names)}))
            tokenizer = hf.MarianTokenizer(*(str(folder / name) for name in ("both.spm", "both.spm", "vocab.json")))
        elif family == "nllb":
            names = [*fairseq, *pieces, "▁t", "he"]
            vocabulary = {name: n for n, name in enumerate(dict.fromkeys(names))}
            codes = ["eng_Latn", "deu_Latn", "kor_Hang"]
            tokenizer = hf.NllbTokenizer(vocabulary, [("▁", "t"), ("h", "e")], extra_special_tokens=codes)
        elif family in ("t5", "mt5"):
            tokenizer = hf.T5Tokenizer([*((name, 0.0) for name in ("<pad>", "</s>", "<unk>")), *scored], extra_ids=0)
        else:
            kind = hf.MBartTokenizer if family == "mbart" else hf.MBart50Tokenizer
            tokenizer = kind(vocab=[*((name, 0.0) for name in fairseq), *scored, ("en_XX", 0.0), ("de_DE", 0.0)])
        tokens = {"vocab_size": len(tokenizer), "pad_token_id": tokenizer.pad_token_id}
        tokens["eos_token_id"] = tokenizer.eos_token_id
        config = {
            "t5": lambda: hf.T5Config(**T5, **tokens),
            "mt5": lambda: hf.MT5Config(**T5, **tokens),
            "nllb": lambda: hf.M2M100Config(**BART, **tokens),
            "marian": lambda: hf.MarianConfig(**BART, **tokens, decoder_start_token_id=tokenizer.pad_token_id),
        }.get(family, lambda: hf.MBartConfig(**BART, **tokens))()
        torch.manual_seed(0)
        hf.AutoModelForSeq2SeqLM.from_config(config).save_pretrained(folder)
        tokenizer.save_pretrained(folder)
        (folder / "README.md").write_text("---\nlicense: apache-2.0\n---\n")
        return folder

    return make


def tune(toy, origin, output, corpus=None, **settings):
    settings = {"steps": 2, "threads": 1, "validate_every": 100} | settings
    return ungloss.train(corpus or toy.folder, output, init_from=origin, settings=settings).folder


@pytest.fixture
def few(toy, tmp_path):
    """A corpus without a usable dev set, which finishes quickly, and in float32."""
    (tmp_path / "few.tsv").write_text("gloss\ttext\n" + "".join(f"{gloss}\t{text}\n" for gloss, text in toy.test))
    return tmp_path / "few.tsv"


@pytest.mark.parametrize("family", FAMILIES)
def test_each_family_gives_the_library_s_own_scores_whole_and_in_cached_onnx_steps(toy, base, few, tmp_path, family):
    language, start = FAMILIES[family]
    folder = tune(toy, base(family), tmp_path / "model", few, learning_rate=1e-12, language=language, length_penalty=0)
    model, stored = ungloss.load(folder), ModelFolder(folder)
    theirs = hf.AutoTokenizer.from_pretrained(base(family), **({"src_lang": language} if language else {}))
    line, text = "MONDAY CAT SLEEP EAT RUN SING OWL HEN PIG", "On Monday the cat will sleep ."
    source, target = model.tokenizer.encode_glosses(line).ids, model.tokenizer.encode_text(text)
    their_source = theirs("Monday cat sleep eat run sing owl hen pig").input_ids
    assert model.tokenize(line) == theirs.convert_ids_to_tokens(their_source)
    assert model.tokenizer.decode(target[:-1]) == text

    with torch.no_grad():
        network = stored_network(stored, stored.manifest.members[0])
        whole = network(torch.tensor([source]), torch.tensor([[BOS, *target[:-1]]]))
        written = theirs.convert_tokens_to_ids(start) + theirs(text, add_special_tokens=False).input_ids
        library = hf.AutoModelForSeq2SeqLM.from_pretrained(base(family))
        expected = library(torch.tensor([their_source]), decoder_input_ids=torch.tensor([written])).logits[0]
    columns = theirs.convert_tokens_to_ids(list(model.tokenizer.vocabulary.target[EOS:]))
    torch.testing.assert_close(whole[:, EOS:], expected[len(start) - 1 :, columns], atol=1e-3, rtol=1e-3)
    total = float(whole.log_softmax(1)[range(len(target)), target].sum())
    assert model.score([line, "CAT"], [text, "cat"])[0] == pytest.approx(total, abs=0.01)
    found = model.candidates([line, "FOX RUN"], beam=3)[0].hypotheses[0]
    forced = model.engine.force([[source]], [[*found.tokens, EOS]])[0][0]
    assert found.log_probability == pytest.approx(forced, abs=0.01)


def test_a_fine_tuned_model_learns_credits_its_base_and_needs_nothing_else(toy, base, tmp_path):
    origin = shutil.copytree(base("t5"), tmp_path / "origin")
    folder = tune(toy, origin, tmp_path / "model", steps=250, learning_rate=0.01, dropout=0)
    shutil.rmtree(origin)
    assert ungloss.evaluate(folder, toy.folder)["chrf"] > 70
    assert "built on origin" in (card := (folder / "README.md").read_text()) and "apache-2.0" in card
    assert not [file for file in folder.glob("*.json") if str(tmp_path) in file.read_text()]
    script = "import sys, ungloss; ungloss.load(sys.argv[1]).translate('CAT'); "
    script += "print({'torch', 'transformers'} & {*sys.modules})"
    assert subprocess.run([sys.executable, "-c", script, folder], capture_output=True, text=True).stdout == "set()\n"
    lines = [gloss for gloss, _ in toy.test]
    model = ungloss.load(folder)
    assert model.translate(lines) == [model.translate(line) for line in lines]
    assert ungloss.load([folder, folder]).translate(lines[0]).text == model.translate(lines[0]).text
    again = tune(toy, folder, tmp_path / "again", learning_rate=1e-6)
    assert ungloss.evaluate(again, toy.folder)["chrf"] > 70 and "built on origin" in (again / "README.md").read_text()


def test_a_stored_fine_tuned_model_translates_as_it_did(stored, answers, toy, base):
    stored(
        "pretrained", lambda folder: tune(toy, base("t5"), folder, steps=300, learning_rate=0.01, dropout=0), answers
    )


def test_lora_changes_only_linear_layers_and_resumes(toy, base, few, tmp_path, monkeypatch):
    settings = {"lora_rank": 2, "steps": 6, "learning_rate": 0.01}
    unbroken = ModelFolder(tune(toy, base("t5"), tmp_path / "unbroken", few, **settings))
    network = stored_network(unbroken, unbroken.manifest.members[0])
    before = hf.AutoModelForSeq2SeqLM.from_pretrained(base("t5")).state_dict()
    changed = {name for name, weight in network.named_parameters() if name in before and not weight.equal(before[name])}
    assert "decoder.block.0.layer.0.SelfAttention.q.weight" in changed and not any("norm" in name for name in changed)
    step = Learner.step
    monkeypatch.setattr(course, "SECONDS_BETWEEN_CHECKPOINTS", 0)
    monkeypatch.setattr(Learner, "step", lambda self: step(self) if self.position.step < 3 else sys.exit())
    with pytest.raises(SystemExit):
        tune(toy, base("t5"), tmp_path / "broken", few, **settings)
    monkeypatch.undo()
    with pytest.raises(ungloss.UnglossError, match="not the one that this run began with"):
        ungloss.train(few, tmp_path / "broken", resume=True, init_from=base("mt5"))
    resumed = ungloss.train(few, tmp_path / "broken", resume=True).folder
    assert ModelFolder(resumed).manifest.checksums == unbroken.manifest.checksums


def test_a_language_code_is_chosen_or_checked(toy, base, few, tmp_path, capsys):
    folder = tune(toy, base("nllb"), tmp_path / "model", few)
    assert f"language {ModelFolder(folder).manifest.settings.text.language}." in capsys.readouterr().err
    with pytest.raises(ungloss.UnglossError, match="deu_Latn, eng_Latn, kor_Hang"):
        tune(toy, base("nllb"), tmp_path / "other", few, language="german")


def test_a_few_missing_letters_get_tokens_and_a_missing_script_is_refused(toy, base, few, tmp_path):
    few.write_text(few.read_text() + "CAT SING\tthe cat will siñg\n" * 3 + "¬CAT\tthe cat\n~CAT\tthe cat\n" * 3)
    tokenizer = ungloss.load(tune(toy, base("t5"), tmp_path / "model", few)).tokenizer
    assert tokenizer.decode(tokenizer.encode_text("the cat will siñg")[:-1]) == "the cat will siñg"
    assert tokenizer.encode_glosses("¬CAT").ids != tokenizer.encode_glosses("~CAT").ids
    few.write_text("gloss\ttext\nCAT\t고양이 cat\n", encoding="utf-8")
    with pytest.raises(ungloss.UnglossError, match="would lose 50% of the text"):
        tune(toy, base("t5"), tmp_path / "other", few)
    with pytest.raises(ungloss.UnglossError, match="would lose 50% of the text"):
        tune(toy, tmp_path / "model", tmp_path / "other", few)
    with pytest.raises(ungloss.UnglossError, match=r"its own network\.width"):
        tune(toy, base("t5"), tmp_path / "other", few, width=128)
    assert not list(tmp_path.glob("other*"))


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ({"model_type": "gpt2"}, "no encoder-decoder"),
        ({"model_type": "own", "auto_map": {"AutoConfig": "own.Config"}}, "remote code"),
        ({"model_type": "t5"}, "no tokeniser files"),
        (None, "is not a model"),
    ],
)
def test_an_unfit_model_is_refused(cli, toy, tmp_path, config, cause):
    (tmp_path / "origin").mkdir()
    if config:
        (tmp_path / "origin" / "config.json").write_text(json.dumps(config))
    result = cli("train", toy.folder, "-o", tmp_path / "model", "--init-from", tmp_path / "origin")
    assert result.code == 2 and cause in result.err


def test_old_weights_load_as_weights_only(toy, base, few, tmp_path):
    origin = shutil.copytree(base("t5"), tmp_path / "origin")
    weights = hf.AutoModelForSeq2SeqLM.from_pretrained(origin).state_dict()
    (origin / "model.safetensors").unlink()
    torch.save(weights | {"more": np.random.default_rng(0)}, origin / "pytorch_model.bin")
    with pytest.raises(ungloss.UnglossError, match="could run code"):
        tune(toy, origin, tmp_path / "model", few)
    torch.save(weights, origin / "pytorch_model.bin")
    assert ungloss.load(tune(toy, origin, tmp_path / "model", few)).glosses


@pytest.mark.parametrize(("status", "cause"), [(404, "There is no model some/name"), (None, "cannot be reached")])
def test_an_unknown_name_and_no_network_are_told_apart(cli, toy, tmp_path, monkeypatch, status, cause):
    import httpx2
    from huggingface_hub import constants
    from huggingface_hub.utils import _http

    def answer(request):
        if status is None:
            raise httpx2.ConnectError("no route")
        return httpx2.Response(status, headers={"X-Error-Code": "RepoNotFound"})

    monkeypatch.setattr(socket, "create_connection", None)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(_http, "_GLOBAL_CLIENT_FACTORY", lambda: httpx2.Client(transport=httpx2.MockTransport(answer)))
    monkeypatch.setattr(_http, "_GLOBAL_CLIENT", None)
    monkeypatch.setattr("time.sleep", lambda seconds: None)
    result = cli("train", toy.folder, "-o", tmp_path / "model", "--init-from", "some/name")
    assert result.code == 2 and cause in result.err


def test_flan_t5_small_copies_names_that_it_never_saw_in_training(toy, few, tmp_path):
    try:
        hf.AutoConfig.from_pretrained("google/flan-t5-small")
    except OSError:
        pytest.skip("needs Hugging Face")
    folder = tune(toy, "google/flan-t5-small", tmp_path / "model", few, steps=12, warmup_steps=1)
    assert (
        "google/flan-t5-small, whose terms apply too: its licence is apache-2.0" in (folder / "README.md").read_text()
    )
    assert "elephant" in ungloss.load(folder).translate("MONDAY ELEPHANT SING").text
