import pytest

import ungloss
from ungloss.corpus.elan.drafts import write_new


def test_the_layout_of_the_phoenix_release(tmp_path):
    release = tmp_path / "PHOENIX-2014-T"
    (tables := release / "annotations" / "manual").mkdir(parents=True)
    for split in ("train", "dev", "train-complex-annotation"):
        (release / "features" / "fullFrame-210x260px" / split / "clip").mkdir(parents=True)
        rows = "name|video|start|end|speaker|orth|translation\nclip|clip/1/*.png|-1|-1|S1|REGEN|es regnet\n"
        (tables / f"PHOENIX-2014-T.{split}.corpus.csv").write_text(rows)
    for folder in (tmp_path, release):
        corpus = ungloss.read_corpus(folder)
        assert len(corpus.train) == 1 and corpus.dev[0].media == str(release / "features/fullFrame-210x260px/dev/clip")


def test_a_corpus_of_clips_needs_no_text_and_keeps_every_gloss_in_train(tmp_path):
    glosses = [f"SIGN{number % 5}" for number in range(60)] + [f"RARE{number}" for number in range(20)]
    (table := tmp_path / "signs.tsv").write_text("media\tgloss\n" + "".join(f"a.npy\t{gloss}\n" for gloss in glosses))
    corpus = ungloss.read_corpus(table)
    assert len(corpus.dev) == 8 and {example.gloss for example in corpus.train} == set(glosses)
    report = ungloss.check(table)
    assert report.splits["train"].empty_sides == 0 and "Could not find 1 media file" in report.notes[-1]
    with pytest.raises(ungloss.UnglossError, match="--preset pose"):
        ungloss.read_corpus(table, need_text=True)
    table.write_text("media\tgloss\tremarks\na.npy\tSIGN\tblurred\n")
    assert "read no column as the text" in ungloss.read_corpus(table).notes[0]


def test_an_elan_files_video_is_found_beside_it_and_its_offset_counts(tmp_path):
    write_new(tmp_path / "gone" / "my talk.mp4", [(0, 500, "REGEN")], [], elan := tmp_path / "talk.eaf")
    sound = '<MEDIA_DESCRIPTOR MEDIA_URL="a.wav" MIME_TYPE="audio/x-wav"/><MEDIA_DESCRIPTOR TIME_ORIGIN="2000"'
    elan.write_text(elan.read_text().replace("<MEDIA_DESCRIPTOR", sound))
    (tmp_path / "my talk.mp4").touch()
    example = ungloss.read_corpus(elan, gloss="Machine glosses").train[0]
    assert (example.media, example.start, example.end) == (str(tmp_path / "my talk.mp4"), 2, 2.5)


def test_for_a_recogniser_clips_without_glosses_stay_and_change_no_dev_set(write):
    rows = [f"{n}.npy\t{f'A B{n % 4} C{n % 5}' if n < 30 else ''}\n" for n in range(40)]
    table = write("clips.tsv", "".join(["media\tgloss\n", *rows]))
    trained, whole = (ungloss.read_corpus(table, need_text=False, need_gloss=need) for need in (True, False))
    assert whole.dev == trained.dev != [] and len(whole.train) == len(trained.train) + 10
