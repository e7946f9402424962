import json
import re
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

import ungloss
from ungloss.analysis.recognition import error_rates
from ungloss.corpus.elan.document import read_document
from ungloss.inference.recognition.recognizer import Recognizer
from ungloss.inference.recognition.subtitles import format_subtitles
from ungloss.media.recording import Span
from ungloss.server.catalogue import open_models, open_recognizer

SENTENCES = ["MORGEN NORD REGEN", "SONNE MORGEN"]


@pytest.fixture
def talk(signing, tmp_path):
    """Two sentences: from 2 to 3.92 seconds, and from 5.92 to 7.2."""
    first, second = map(signing.signed, SENTENCES)
    pause = signing.still(50)
    return signing.write_pose(tmp_path / "my talk.pose", np.concatenate([pause, first, pause, second, pause]))


def test_glosses_come_with_their_times(cli, recognizer, talk):
    found = json.loads(cli("recognize", "-m", recognizer, talk, "--json").out)
    assert [sentence["glosses"] for sentence in found["sentences"]] == SENTENCES and found["media"] == str(talk)
    middles = [(gloss["start"] + gloss["end"]) / 2 for gloss in found["glosses"]]
    assert middles == pytest.approx([2.32, 2.96, 3.6, 6.24, 6.88], abs=0.33)


def test_a_stored_recogniser_recognises_as_it_did(stored, signing):
    def answer(folder):
        found = [ungloss.load_recognizer(folder).sentence(signing.signed(line)) for line in SENTENCES]
        return [each.line for each in found], [each.confidence for each in found]

    stored("pose", lambda folder: signing.train(folder, steps=200, temporal_width=16, cue_weight=0, dropout=0), answer)


def test_place_size_rate_and_a_missing_hand_change_nothing(signing, recognizer):
    model, points = ungloss.load_recognizer(recognizer), signing.signed(SENTENCES[0])
    usual = model.sentence(points)
    moved = model.sentence(points * 7 + (900, -300))
    assert moved.glosses == usual.glosses and moved.confidence == pytest.approx(usual.confidence, abs=1e-3)
    assert model.sentence(points.repeat(2, 0), fps=50).line == usual.line == SENTENCES[0]
    points[10:20, 2] = np.nan
    assert [each.gloss for each in model.recognize(points)] == SENTENCES[0].split()


def test_signing_without_a_pause_is_still_cut(signing, recognizer):
    sentences = list(ungloss.load_recognizer(recognizer).sentences(signing.signed("MORGEN REGEN " * 30)))
    assert len(sentences) > 3 and max(each.end - each.start for each in sentences) <= 10


def test_subtitles_in_every_format(cli, recognizer, talk, tmp_path):
    subtitles = ungloss.translate_video("dgs-weather", recognizer, talk)
    assert [each.glosses for each in subtitles] == SENTENCES and subtitles[0].text.startswith(("Morgen", "Am", "Im"))
    assert [time for each in subtitles for time in (each.start, each.end)] == pytest.approx([2, 3.9, 5.9, 7.2], abs=0.6)
    alone = ungloss.load("dgs-weather").translate(SENTENCES[0]).confidence
    assert subtitles[0].confidence == pytest.approx(alone * subtitles[0].recognition_confidence)
    command = ["translate", "-m", "dgs-weather", "--recognizer", recognizer, "-i", talk, "-o"]
    for suffix in ("srt", "vtt", "csv", "jsonl", "eaf"):
        assert cli(*command, tmp_path / f"talk.{suffix}").code == 0
        assert subtitles[1].text in (tmp_path / f"talk.{suffix}").read_text(encoding="utf-8")
    document = read_document(elan := tmp_path / "talk.eaf")
    assert document.media == str(talk) and [len(tier.annotations) for tier in document.tiers] == [5, 2]
    assert cli(*command, elan).code == 0
    elan.write_bytes(edited := elan.read_bytes().replace(b"NORD", b"SUED"))
    assert cli(*command, elan).code == 2 and elan.read_bytes() == edited


def test_text_in_a_subtitle_stays_text():
    sure = ungloss.Subtitle(3661.5, 3662, "A", "<i>a</i> --> {\\an8}\n\nb & c", 0.9, [], 1, [])
    srt, vtt = ("".join(format_subtitles([sure, replace(sure, confidence=0.1)], kind)) for kind in (".srt", ".vtt"))
    assert srt.startswith("1\n01:01:01,500 --> 01:01:02,000\n＜i＞a＜/i＞ --＞ ｛＼an8｝ b & c\n\n2\n")
    assert "01:01:02.000\n[?] &lt;i&gt;a&lt;/i&gt; --&gt; {\\an8} b &amp; c\n\n" in vtt


@pytest.mark.parametrize(("factor", "said"), [(1, "No signing"), (np.nan, "Nobody")])
def test_no_signing_gives_no_subtitle(cli, signing, recognizer, tmp_path, factor, said):
    jitter = np.random.default_rng(0).normal(0, 1, (200, 5, 2))
    media = signing.write_pose(tmp_path / "quiet.pose", signing.still(200) * factor + jitter)
    run = cli("translate", "-m", "dgs-weather", "--recognizer", recognizer, "-i", media, "-o", tmp_path / "a.srt")
    assert run.code == 0 and said in run.err and (tmp_path / "a.srt").read_text() == ""


@pytest.mark.parametrize(("found", "marks"), [([(), (1,)], [True, False]), ([(1,), ()], [False, True]), ([(), ()], [])])
def test_signing_that_is_not_recognised_is_told(cli, recognizer, talk, monkeypatch, found, marks):
    answers = iter(found)
    monkeypatch.setattr(Recognizer, "search", lambda *_: next(answers))
    run = cli("translate", "-m", "dgs-weather", "--recognizer", recognizer, "-i", talk)
    assert [line == "[?]" for line in run.out.splitlines()] == marks and "No signing" not in run.err
    assert len(re.findall(r"signing from \S+ to \S+ was not recognised", run.err)) == found.count(())


@pytest.mark.parametrize("hidden", [slice(None), slice(20, None), slice(20)])
def test_a_missing_shoulder_neither_hides_signing_nor_makes_any(signing, recognizer, hidden):
    model, quiet = ungloss.load_recognizer(recognizer), signing.still(100)
    points = np.concatenate([quiet, signing.signed(SENTENCES[0]), quiet])
    points[hidden, 0] = quiet[hidden, 0] = np.nan
    (sentence,) = model.sentences(points)
    assert (sentence.start, sentence.end) == pytest.approx((4, 5.9), abs=0.6) and not list(model.sentences(quiet))


def test_fps_reaches_subtitles_and_a_corpus(cli, signing, recognizer, tmp_path):
    np.save(fast := tmp_path / "a.npy", signing.signed(SENTENCES[0]).repeat(2, 0))
    (tmp_path / "a.tsv").write_text("media\tgloss\na.npy\tSONNE\n")
    command = ["translate", "-m", "dgs-weather", "--fps", 50, "--json"]
    cue = json.loads(cli(*command, "--recognizer", recognizer, "-i", fast).out)
    (clip,) = json.loads(cli("recognize", "-m", recognizer, tmp_path / "a.tsv", "--fps", 50, "--json").out)["sentences"]
    assert cue["end"] == clip["end"] == 1.92 and cli(*command, "SONNE").code == 2


def test_an_empty_result_wipes_no_file(cli, signing, recognizer, tmp_path):
    np.save(quiet := tmp_path / "a.npy", signing.still(50))
    translate = ["translate", "-m", "dgs-weather", "--recognizer", recognizer, "-i"]
    for command, name in ((translate, "a.vtt"), (translate, "a.csv"), (["recognize", "-m", recognizer], "a.tsv")):
        (target := tmp_path / name).write_text("edited")
        run = cli(*command, quiet, "-o", target)
        assert run.code == 0 and "left as it was" in run.err and target.read_text() == "edited"


def test_a_server_checks_its_recogniser_at_the_start(recognizer, monkeypatch, capsys):
    served = open_models(["dgs-weather", "asl-parliament"], 1)
    monkeypatch.setattr("ungloss.errors.find_spec", lambda _: None)
    open_recognizer(recognizer, 1, served)
    notes = capsys.readouterr().err
    assert "refused for asl-parliament:" in notes and "'video' extra" in notes
    del served["dgs-weather"]
    with pytest.raises(ungloss.UnglossError, match="No served translator fits"):
        open_recognizer(recognizer, 1, served)


def test_clips_with_text_alone_are_recognised_and_scored(cli, signing, recognizer, tmp_path):
    np.save(tmp_path / "a.npy", signing.signed("SONNE"))
    (table := tmp_path / "a.tsv").write_text("media\ttext\na.npy\tes wird sonnig .\n")
    assert cli("recognize", "-m", recognizer, table, "-o", tmp_path / "b.tsv").code == 0
    assert [(each.gloss, each.text) for each in ungloss.read_corpus(tmp_path / "b.tsv").train] == [
        ("SONNE", "es wird sonnig .")
    ]
    chain = ungloss.evaluate("dgs-weather", table, recognizer=recognizer, split="all", metrics=["chrf"])
    assert chain["sentences"] == 1 and chain["chrf"] > 0 and "recognition" not in chain
    assert cli("evaluate", "-m", recognizer, table, "--split", "all").code == 2


def test_every_bad_recording_is_named_before_any_is_recognised(cli, recognizer, talk, tmp_path):
    (tmp_path / "bad.mp4").write_text("no video")
    np.save(tmp_path / "other.npy", np.ones((20, 9, 2)))
    run = cli("recognize", "-m", recognizer, talk, tmp_path / "bad.mp4", tmp_path / "other.npy")
    assert run.code == 2 and "bad.mp4" in run.err and "other.npy" in run.err and not run.out


@pytest.mark.parametrize("names", [["a.mp4"], ["a.mp4", "thumb.jpg"]])
def test_a_folder_of_videos_gets_the_remedy(cli, recognizer, tmp_path, names):
    for name in names:
        (tmp_path / name).touch()
    run = cli("recognize", "-m", recognizer, tmp_path)
    assert run.code == 2 and str(tmp_path / "*.mp4") in run.err


def test_a_recogniser_is_scored_by_wer_alone(cli, signing, recognizer):
    flags = [("--metrics", "wer"), ("--metrics", "bleu"), ("--metrics", "nonsense"), ("--protocol", "nonsense")]
    assert [cli("evaluate", "-m", recognizer, signing.folder, *each).code for each in flags] == [0, 2, 2, 2]


def test_models_and_points_that_do_not_belong_together(cli, signing, recognizer, talk, tmp_path):
    np.save(tmp_path / "other.npy", np.ones((20, 9, 2)))
    video = signing.write_video(tmp_path / "a.mp4", np.zeros((3, 32, 32, 3), np.uint8))
    for arguments, cause in (
        (["recognize", "-m", recognizer, tmp_path / "other.npy"], "do not match"),
        (["recognize", "-m", recognizer, video], "do not match"),
        (["recognize", "-m", "dgs-weather", talk], "is a translator"),
        (["recognize", "-m", recognizer, talk, "--json", "-o", talk], "would be destroyed"),
        (["translate", "-m", "asl-parliament", "--recognizer", recognizer, "-i", talk], "does not know most"),
        (["translate", "-m", "dgs-weather", "-i", video], "Add --recognizer"),
    ):
        run = cli(*arguments)
        assert run.code == 2 and cause in run.err and not run.out


def test_wer_has_its_parts():
    rates = error_rates(["A x C D", "", "E f"], ["A B C", "D", "E F"])
    assert rates == pytest.approx({"wer": 50, "substitutions": 100 / 6, "deletions": 100 / 6, "insertions": 100 / 6})


def test_a_sentence_past_the_end_of_its_recording_is_refused(signing, recognizer):
    clip = ungloss.read_corpus(signing.folder).train[0].media
    with pytest.raises(ungloss.UnglossError, match="before its sentence starts at 40 s"):
        ungloss.load_recognizer(recognizer).sentence(clip, Span(40, 100))


def test_evaluating_a_recogniser_and_the_whole_chain(cli, signing, recognizer, tmp_path):
    alone = json.loads(cli("evaluate", "-m", recognizer, signing.folder, "--json").out)
    assert alone["wer"] == alone["substitutions"] == 0 and alone["sentences"] == 6
    page = tmp_path / "report.html"
    chain = ungloss.evaluate("dgs-weather", signing.folder, recognizer=recognizer, metrics=["chrf"], report=page)
    assert f"with a WER of {alone['wer']:.2f}" in page.read_text()
    from_glosses = ungloss.evaluate("dgs-weather", signing.folder, metrics=["chrf"])
    assert chain["chrf"] == from_glosses["chrf"] and chain["recognition"]["wer"] == 0
    assert chain["confidence"]["mean_confidence"] < from_glosses["confidence"]["mean_confidence"]
    shown = cli("evaluate", "-m", "dgs-weather", "--recognizer", recognizer, signing.folder, "--metrics", "chrf").out
    assert "insertions" in shown and "chrF" in shown


def test_recognised_glosses_make_a_corpus(cli, signing, recognizer, tmp_path):
    assert cli("recognize", "-m", recognizer, signing.folder, "-o", tmp_path / "recognised.tsv").code == 0
    assert ungloss.read_corpus(tmp_path / "recognised.tsv").test == ungloss.read_corpus(signing.folder).test


@pytest.mark.parametrize("precision", ["float32", "int8"])
def test_an_export_recognises_alike(recognizer, talk, tmp_path, precision):
    result = ungloss.export(recognizer, tmp_path / "export", to="onnx", precision=precision)
    assert result.agreement > 0.9 and not list(result.folder.glob("*.safetensors"))
    assert [each.line for each in ungloss.load_recognizer(result).sentences(talk)] == SENTENCES


def test_arrays_need_neither_pytorch_nor_the_video_extra(signing, recognizer, tmp_path):
    np.save(tmp_path / "a.npy", signing.signed("SONNE"))
    script = (
        "import sys; sys.modules.update(dict.fromkeys(['torch', 'mediapipe', 'av', 'pose_format', 'PIL'])); "
        "from ungloss.cli import main; sys.exit(main())"
    )
    command = [sys.executable, "-c", script, "recognize", "-m", recognizer, tmp_path / "a.npy"]
    assert subprocess.run(command, check=True, capture_output=True, text=True).stdout.endswith("\tSONNE\n")
