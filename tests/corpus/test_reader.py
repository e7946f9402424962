"""Folders, parallel text and splits."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ungloss import Example, UnglossError, read_corpus
from ungloss.corpus.splits import set_dev_aside


@pytest.mark.parametrize(
    ("gloss", "text"),
    [
        ("{}.gloss", "{}.de"),
        ("my2014T.{}.gloss.asl", "my2014T.{}.en"),
        ("{}_glosses.txt", "{}_text.txt"),
        ("src-{}.txt", "tgt-{}.txt"),
        ("{}/gloss.txt", "{}/sentences.txt"),
    ],
)
def test_parallel_text_under_usual_names(write, tmp_path, gloss, text):
    write("README.txt", "About this corpus")
    for split in ("train", "valid", "test"):
        write(gloss.format(split), f" A \t {split}\n")
        write(text.format(split), f"a {split}\n\n")
    corpus = read_corpus(tmp_path)
    assert [(e.gloss, e.text, e.split) for e in corpus.train + corpus.dev + corpus.test] == [
        ("A train", "a train", "train"),
        ("A valid", "a valid", "dev"),
        ("A test", "a test", "test"),
    ]
    assert not corpus.dev_set_aside


def test_two_languages_need_a_choice(write, tmp_path):
    for ending, line in {"gloss": "RAIN", "de": "Regen", "en": "rain"}.items():
        write(f"test.{ending}", line)
    with pytest.raises(UnglossError, match=r"--text de +Regen"):
        read_corpus(tmp_path)
    assert [e.text for e in read_corpus(tmp_path / "test.gloss", text="en").test] == ["rain"]


def test_empty_sides_are_counted_and_leave_train_only(write, tmp_path):
    for split in ("train", "test"):
        write(f"{split}.gloss", "A\n\nC\n")
        write(f"{split}.en", "a\nb\n\n")
    corpus = read_corpus(tmp_path)
    assert ([e.text for e in corpus.train], [e.text for e in corpus.test]) == (["a"], ["a", "b"])
    assert "3 pairs with an empty side" in corpus.notes[0]
    assert "train.gloss, line 2" in corpus.notes[0]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"train.gloss": "A\nB\nC\n", "train.en": "a\nb\n"}, "has 3 lines, but .* has 2"),
        ({"train.gloss": "", "train.en": ""}, "is empty"),
        ({"train.gloss": "A"}, "no file of text"),
        ({"train.gloss": "A", "train.en": "a", "dev.en": "b"}, r"dev\.en"),
        ({"train.tsv": "gloss\ttext\nA\ta", "train.csv": "gloss,text\nA,a"}, "copies"),
        ({"notes.md": "nothing"}, "holds no corpus"),
    ],
)
def test_bad_folders_name_the_cause(write, tmp_path, files, message):
    for name, content in files.items():
        write(name, content)
    with pytest.raises(UnglossError, match=message):
        read_corpus(tmp_path)


@given(st.lists(st.tuples(st.integers(0, 60), st.integers(0, 60)), min_size=1, max_size=50), st.randoms())
def test_dev_ignores_row_order_and_shares_no_sentence_with_train(pairs, chance):
    examples = [Example(str(n), f"G{gloss}", f"t{text}") for n, (gloss, text) in enumerate(pairs)]
    train, dev = set_dev_aside(examples, by_signer=False)
    assert set(set_dev_aside(chance.sample(examples, len(examples)), by_signer=False)[1]) == set(dev)
    assert train
    assert len(train) + len(dev) == len(examples)
    assert not {e.gloss for e in train} & {e.gloss for e in dev}
    assert not {e.text for e in train} & {e.text for e in dev}


def test_dev_is_a_tenth_and_can_be_by_signer(write):
    path = write("all.csv", "gloss,text,signer\n" + "".join(f"G{n},t{n},P{n % 4}\n" for n in range(100)))
    corpus = read_corpus(path)
    assert (len(corpus.dev), corpus.dev_set_aside) == (10, True)
    by_signer = read_corpus(path, split_by="signer")
    assert len({e.signer for e in by_signer.dev}) == 1
    assert by_signer.dev[0].signer not in {e.signer for e in by_signer.train}
    with pytest.raises(UnglossError, match="name no signer"):
        read_corpus(write("b.csv", "gloss,text\nA,a\nB,b"), split_by="signer")


@pytest.mark.parametrize(
    ("name", "options", "size"),
    [("gksl", {}, 3052), ("lse", {"text": "spanish"}, 488), ("ncslgr", {}, 1875), ("phoenix14t-official", {}, 8257)],
)
def test_real_corpora_are_read_whole(data, name, options, size):
    corpus = read_corpus(data / name, **options)
    assert len(corpus.train + corpus.dev + corpus.test) == size


def test_a_subfolder_counts_if_it_is_named_for_a_split_alone(write, tmp_path):
    for folder in ("train", "Test_Set", "my-model.training"):
        write(f"c/{folder}/a.tsv", f"gloss\ttext\nA\t{folder}\n")
    corpus = read_corpus(tmp_path / "c")
    assert [[example.text for example in split] for split in (corpus.train, corpus.test)] == [["train"], ["Test_Set"]]
