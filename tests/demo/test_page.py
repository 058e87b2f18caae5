"""The demo as Chromium shows it."""

import re
from pathlib import Path

import pytest
from browser import CHROMIUM, PHONE, chromium, visit
from PIL import Image
from playwright.sync_api import expect

from imagination_captioning import ImaginationModel, sample_pictures
from imagination_captioning.demo.messages import show_warnings_to_their_users

pytestmark = [
    pytest.mark.skipif(not CHROMIUM, reason="needs Chromium on the PATH"),
    pytest.mark.filterwarnings("ignore::pandas.errors.Pandas4Warning"),
]

MARKUP = "<img src=x onerror=window.ran=1> {{7*7}} ${7*7} **b**"

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


def click(page, name):
    page.get_by_role("button", name=name, exact=True).last.click()


def upload(page, box, file):
    page.locator(f"#{box} input[type=file]").set_input_files(file)


def assert_fits(page):
    assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]


def test_two_users_keep_their_own_captions_and_a_threshold_runs_no_model(
    browser, demo, tiny_pipeline, monkeypatch
):
    expected = [best for (best,) in tiny_pipeline(sample_pictures()[:2], batch_size=1)]
    with visit(browser, demo) as (first, elsewhere), visit(browser, demo, **PHONE) as (second, _):
        first.locator("#caption-samples img").first.click()
        upload(second, "caption-picture", sample_pictures()[1])
        for page, result in zip((first, second), expected, strict=True):
            expect(page.locator("#caption-result")).to_contain_text(f"Its score, {result['score']:.3f},")
            expect(page.locator(".ic-caption mark")).to_have_text(list(result["simile"].values()))
        assert_fits(second)

        monkeypatch.delattr(ImaginationModel, "encode")
        for page, threshold, style in [
            (first, "1", "literal"),
            (second, "0", "imaginative"),
            (first, "0", "imaginative"),
        ]:
            page.locator("#threshold input[type=range]").fill(threshold)
            expect(page.locator("#caption-result")).to_contain_text(f"the threshold, {threshold}.000")
            expect(page.locator(".ic-chosen")).to_have_attribute("data-style", style)
        expect(first.locator(".ic-caption").first).to_have_text(expected[0]["literal"])
    assert not elsewhere


def test_uploads_that_are_bad_too_large_or_foreign_to_browsers(browser, demo, tiny_pipeline, tmp_path):
    (tmp_path / "notes.jpg").write_text("no picture")
    with (tmp_path / "huge.jpg").open("wb") as huge:
        huge.truncate(101 * 2**20)
    Image.open(sample_pictures()[3]).save(tmp_path / "scan.tif")
    with visit(browser, demo) as (page, _):
        upload(page, "caption-picture", tmp_path / "huge.jpg")
        expect(page.locator(".toast-body")).to_contain_text("maximum allowed size of 100")
        page.reload()
        upload(page, "caption-picture", tmp_path / "notes.jpg")
        expect(page.locator(".toast-body")).to_contain_text("notes.jpg: empty, damaged")
        page.locator("#caption-picture").get_by_label("Remove Image").click()

        page.get_by_text("Steer the simile", exact=True).click()
        page.get_by_label("Start it with").fill(MARKUP)
        page.get_by_label("number input for Candidates").fill("3")
        upload(page, "caption-picture", tmp_path / "scan.tif")
        ranked = tiny_pipeline(
            tmp_path / "scan.tif", subject=MARKUP, num_candidates=3, num_return_sequences=3
        )
        expect(page.locator(".ic-caption .ic-subject")).to_have_text(ranked[0]["simile"]["subject"])
        expect(page.locator("#caption-others span")).to_have_text(
            [each["imaginative"] for each in ranked[1:]]
        )
        expect(page.locator("#caption-picture img")).to_have_js_property(
            "naturalWidth", Image.open(tmp_path / "scan.tif").width
        )
        assert page.evaluate("window.ran") is None


def test_scores_fakes_and_the_audit_on_a_phone_keep_users_text_as_text(browser, demo, tmp_path):
    show_warnings_to_their_users()  # pytest takes the hook away after each test
    (tmp_path / "mine.txt").write_text(f"{MARKUP}, a bed with a bed\na cat\n")
    with visit(browser, demo, **PHONE) as (page, elsewhere):
        page.get_by_role("tab", name="Score").click()
        page.locator("#score-samples img").nth(3).click()
        box = page.locator("#score-captions textarea")
        expect(box).to_have_value(re.compile("cat"))
        box.fill(f"{MARKUP} looks like snow\n{'a cat and ' * 100}")
        click(page, "Score")
        expect(page.locator("#score-result dt")).to_have_text(["subject", "predicate", "grammar penalty"] * 2)
        expect(page.locator(".toast-body")).to_contain_text("captions were cut")
        click(page, "Make three fakes")
        expect(page.locator("#score-result .ic-label")).to_have_count(3)
        expect(page.locator("#score-result .ic-row span").first).to_have_text(f"{MARKUP} looks like snow")
        assert_fits(page)

        page.reload()
        page.get_by_role("tab", name="Audit").click()
        upload(page, "audit-captions", tmp_path / "mine.txt")
        expect(page.locator("#audit-captions")).to_contain_text("mine")
        click(page, "Audit")
        report = page.frame_locator(".ic-report")
        report.get_by_role("link", name="Anomalies").click()
        expect(report.locator("#anomalies")).to_contain_text(MARKUP)
        with page.expect_download() as download:
            page.get_by_text("Download the report").click()
        assert "&lt;img src=x" in Path(download.value.path()).read_text()
        assert_fits(page)
        assert page.evaluate("window.ran") is None
    assert not elsewhere
