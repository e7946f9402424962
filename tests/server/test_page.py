import os
import shutil

import av
import numpy as np
import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

from ungloss.server.catalogue import open_models

CHROMIUM = shutil.which(os.environ.get("CHROMIUM", "chromium"))
MARKUP = "<img/src=x/onerror=alert(1)>"
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs chromium on PATH, or its path in CHROMIUM")
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:  # It turns off Chromium's background networking by itself.
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture
def visit(browser, start):
    """Open a server's page. Any script error, breach of the policy or request to another host fails the test."""
    page, faults = browser.new_page(), []
    page.on("pageerror", faults.append)
    page.on("console", lambda message: "Content Security Policy" in message.text and faults.append(message.text))

    def visit(client, path="/"):
        own = (f"{client.base_url}/", "blob:", "data:")
        page.on("request", lambda request: request.url.startswith(own) or faults.append(request.url))
        page.goto(f"{client.base_url}{path}")
        return page

    yield visit
    page.close()
    assert faults == []


def ask(page, glosses):
    page.get_by_role("textbox", name="Glosses", exact=True).fill(glosses)
    page.keyboard.press("Enter")
    expect(page.locator("#result:not([inert])")).to_be_visible()


def choose_file(page, name, content, kind="text/plain"):
    expect(page.locator("#drop")).to_be_visible()
    page.set_input_files("#file", {"name": name, "mimeType": kind, "buffer": content})


def assert_accessible(page):
    results = Axe().run(page)
    assert results.violations_count == 0, results.generate_report()
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def answer_with(page, text, confidence, glosses, words):
    answer = {
        "translation": {"text": text, "confidence": confidence, "alternatives": [{"text": text}]},
        "glosses": [{"text": gloss, "known": gloss != "QUUX", "nearest": [], "left_out": False} for gloss in glosses],
        "words": [{"text": word, "glosses": [place], "attested": True} for place, word in enumerate(words)],
    }
    page.route("**/v1/explain?*", lambda route: route.fulfill(json=answer))
    ask(page, " ".join(glosses))


def test_an_example_shows_its_translation_links_and_alternatives(visit, client, model):
    page = visit(client)
    expect(page.locator("#domain")).to_contain_text("weather")
    expect(page.locator("#limits li").last).to_be_in_viewport()
    example = page.get_by_role("group", name="Examples").get_by_role("button").nth(1)
    example.click()
    expected = model.translate(example.inner_text(), n_best=4, tidy=True)
    expect(page.locator("#text")).to_have_text(expected.text)
    expect(page.locator("#alternatives li")).to_have_text([other.text for other in expected.alternatives])
    expect(page.locator("#links")).to_contain_text("samstag from SAMSTAG")
    expect(page.locator("#announcer")).to_contain_text(f"confidence. {expected.text}")
    assert_accessible(page)


def test_the_keyboard_completes_translates_and_mends_an_unknown_gloss(visit, client, model):
    page = visit(client)
    page.wait_for_load_state("networkidle")
    for _ in ("API", "model", "glosses"):
        page.keyboard.press("Tab")
    page.keyboard.type("morg")
    page.keyboard.press("ArrowDown")
    expect(page.get_by_role("listbox").get_by_role("option", selected=True)).to_have_text("MORGEN")
    assert_accessible(page)
    page.keyboard.press("Enter")
    page.keyboard.type("REGN ")
    expect(page.locator("mark.unknown")).to_have_text("REGN")
    page.get_by_role("button", name="REGEN", exact=True).press("Enter")
    expect(page.locator("#glosses")).to_have_value("MORGEN REGEN ")
    expect(page.locator("#glosses")).to_be_focused()
    expect(page.locator("#text")).to_have_text(model.translate("MORGEN REGEN", tidy=True).text)


def test_markup_stays_text_on_a_narrow_dark_screen(visit, client):
    page = visit(client)
    page.set_viewport_size({"width": 320, "height": 640})
    page.emulate_media(color_scheme="dark")
    ask(page, f"MORGEN NORD SONNE REGN {MARKUP}")
    expect(page.locator("#result")).to_contain_text(f"does not know {MARKUP}")
    choose_file(page, "<img src=x>.csv", b"one,two\nx y,y z\nz z,y y\n")
    expect(page.locator("#file-status")).to_contain_text("<img src=x>.csv: which column")
    assert page.locator("main img").count() == 0
    assert_accessible(page)


def test_confidence_is_put_in_words_and_is_never_high_beside_an_unknown_gloss(visit, client):
    page = visit(client)
    for confidence, gloss, shown in [
        (0.9, "A", "High"),
        (0.9, "QUUX", "Moderate"),
        (0.349, "B", "Low confidence 0.34"),
    ]:
        answer_with(page, "Text.", confidence, [gloss], [])
        expect(page.locator("#confidence")).to_contain_text(shown)
    expect(page.locator("#result .warning")).to_contain_text("may well be wrong")
    assert page.locator("#links").count() == 0
    assert_accessible(page)


def test_right_to_left_text_runs_from_the_right(visit, client):
    page = visit(client)
    answer_with(page, "מחר ירד גשם.", 0.7, ["מחר", "ירד", "גשם"], ["מחר", "ירד", "גשם"])
    for part in ("#glosses", "#marks", "#text", "#links", "#alternatives li"):
        expect(page.locator(part)).to_have_css("direction", "rtl")
    first, second, _ = (item.bounding_box() for item in page.locator("#links li").all())
    assert first["x"] > second["x"]


def test_no_earlier_answer_passes_for_that_of_the_present_text(visit, client):
    page = visit(client)
    for glosses, message in [("QUUX", "knows none"), ("A " * 201, "200 glosses"), ("REGEN\nSONNE", "one sentence")]:
        ask(page, "REGEN")
        expect(page.locator("#text")).to_be_visible()
        ask(page, glosses)
        expect(page.locator("#result")).to_contain_text(message)
        assert page.locator("#text, #confidence:visible").count() == 0
    ask(page, "REGEN")
    page.route("**/v1/explain?*", lambda route: route.abort())
    page.keyboard.type(" SONN")
    expect(page.locator("#result")).to_have_js_property("inert", True)
    page.keyboard.press("Enter")
    expect(page.locator("#result")).to_contain_text("cannot be reached")


def test_a_dropped_file_comes_back_translated(visit, client, model):
    page = visit(client)
    expect(page.locator("#drop")).to_be_visible()
    dropped = page.evaluate_handle("""() => {
        const transfer = new DataTransfer();
        transfer.items.add(new File(["one,two\\nx y,REGEN QUUX\\n"], "süd.csv"));
        return transfer;
    }""")
    page.dispatch_event("#drop", "drop", {"dataTransfer": dropped})
    page.get_by_label("Column or tier of glosses").fill("two")
    page.keyboard.press("Enter")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download süd-translated.csv").click()
    assert model.translate("REGEN QUUX", tidy=True).text in download.value.path().read_text(encoding="utf-8")
    expect(page.locator("#notes")).to_contain_text("unknown gloss QUUX")
    choose_file(page, "a.mp4", b"frames", "video/mp4")
    expect(page.locator("#file-status")).to_contain_text("without --recognizer")


def test_a_video_plays_with_its_subtitles(visit, start, recognizer, tmp_path):
    with av.open(tmp_path / "a.webm", "w") as video:
        stream = video.add_stream("libvpx", rate=5, width=64, height=48)
        for frame in [*(av.VideoFrame.from_ndarray(np.full((48, 64, 3), 40 * n, np.uint8)) for n in range(5)), None]:
            video.mux(stream.encode(frame))
    page = visit(start(recognizer=recognizer))
    choose_file(page, "a.webm", (tmp_path / "a.webm").read_bytes(), "video/webm")
    expect(page.locator("video")).to_have_js_property("videoWidth", 64)
    cues = page.locator("video").evaluate("v => [...v.textTracks[0].cues].map(cue => cue.getCueAsHTML().textContent)")
    assert cues == ["Morgen <b>Regen</b> & Wind.", "[?] Sonne."]
    expect(page.locator("#notes")).to_contain_text("unknown gloss QUUX")
    page.locator("#transcript button").last.click()
    expect(page.locator("#transcript [aria-current]")).to_contain_text(["Low confidence · SONNE"])
    assert_accessible(page)


def test_a_token_opens_the_page_and_each_model_has_its_own_domain(visit, start, served):
    page = visit(start(served | open_models("asl-parliament", threads=1), token="a-token-of-some-length"))
    page.get_by_label("Access token").fill("wrong")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_have_text("That token is wrong.")
    assert_accessible(page)
    page.get_by_label("Access token").fill("a-token-of-some-length")
    page.keyboard.press("Enter")
    page.get_by_role("combobox", name="Model").select_option("asl-parliament")
    expect(page.locator("#domain")).to_contain_text("parliament")
    ask(page, "VOTE WILL TAKE PLACE TOMORROW .")
    expect(page.locator("#text")).to_contain_text("vote")


def test_the_api_documentation_loads_offline(visit, client):
    expect(visit(client, "/docs").locator(".opblock-summary-path").first).to_contain_text("translate")
    policy = client.get("/").headers["content-security-policy"]
    assert "default-src 'none'" in policy and "unsafe" not in policy
