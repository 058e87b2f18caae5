"""The Review tab as Chromium shows it."""

import io
import json
import shutil
import zipfile
from contextlib import contextmanager
from pathlib import Path

import pytest
from browser import CHROMIUM, PHONE, visit
from caption_shapes import image_bytes
from playwright.sync_api import expect

from imagination_captioning import sample_pictures
from imagination_captioning.demo import app, review_tab, uploaded_reviews
from imagination_captioning.demo.upload_folder import use_own_upload_folder
from imagination_captioning.demo.uploads import upload_folder
from imagination_captioning.review.review import Review

pytestmark = pytest.mark.filterwarnings("ignore::pandas.errors.Pandas4Warning")
needs_chromium = pytest.mark.skipif(not CHROMIUM, reason="needs Chromium on the PATH")

MARKUP = "<img src=x onerror=window.ran=1> ${7*7}"


def part(within, name):
    return within.locator(f"[data-part={name}]")


def zipped(files):
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


@needs_chromium
def test_a_folder_is_reviewed_by_keyboard_and_a_restart_goes_on(
    browser, tiny_checkpoint, tmp_path, monkeypatch
):
    monkeypatch.setattr(review_tab, "PAGE_SIZE", 2)
    for name, image in zip(["a.jpg", "b.jpg", f"c{MARKUP}.jpg"], sample_pictures(), strict=False):
        shutil.copy(image, tmp_path / name)
    reviews = []
    monkeypatch.setattr(app, "Review", lambda *given: reviews.append(Review(*given)) or reviews[-1])

    @contextmanager
    def opened():
        blocks = app.build_review_app(tmp_path, None, str(tiny_checkpoint), "cpu", "float32")
        try:
            address = app.serve(blocks, server_name="127.0.0.1", prevent_thread_lock=True, quiet=True)
            with visit(browser, address) as (page, elsewhere):
                expect(part(page, "progress")).to_contain_text("3 of 3 captioned")
                yield page
                assert page.request.get(f"{address}gradio_api/file={tmp_path}/a.jpg").status == 403
                assert page.evaluate("window.ran") is None and not elsewhere
        finally:
            blocks.close()
            reviews[-1].close()

    with opened() as page:
        first, second = page.locator(".ic-entry").all()
        expect(first.locator("img")).not_to_have_js_property("naturalWidth", 0)
        chosen = first.locator("[data-key='2']").get_attribute("data-line")
        page.keyboard.press("2")
        expect(second).to_be_focused()
        for key, text in (("a", " Edited."), ("s", "The moon")):
            page.keyboard.press(key)
            page.keyboard.insert_text(text)
            page.keyboard.press("Enter")
        expect(second.locator("[data-key='1']")).to_contain_text("The moon")
        page.keyboard.press("0")
        expect(part(page, "page")).to_have_text("Page 2 of 2")

    monkeypatch.delattr("imagination_captioning.ImaginationModel.encode")
    with opened() as page:
        expect(part(page, "progress")).to_contain_text("2 reviewed")
        expect(page.locator("figcaption")).to_contain_text(MARKUP)
        page.keyboard.press("e")
        part(page, "line").fill(MARKUP)
        part(page, "format").select_option("jsonl")
        for outcome in (
            "Wrote 3 captions",
            "captions.jsonl exists. To replace it, tick “Replace existing files”.",
        ):
            part(page, "export").press("Enter")
            expect(page.locator("#review")).to_contain_text(outcome)
    first, second, third = map(json.loads, (tmp_path / "captions.jsonl").read_text().splitlines())
    assert (first["file"], first["generated_text"], third["generated_text"]) == ("a.jpg", chosen, MARKUP)
    assert second["generated_text"].endswith(" Edited.") and second["imaginative"] is None


@needs_chromium
def test_uploads_are_reviewed_on_a_phone_and_can_be_stopped_and_downloaded(
    browser, demo, tmp_path, monkeypatch
):
    monkeypatch.setattr(review_tab, "_BATCH", 1)
    pictures = {f"set/{number:02}.png": image_bytes((8 * number, 0, 0)) for number in range(30)}
    (tmp_path / "set.zip").write_bytes(zipped({"bad.jpg": b"?", **pictures}))
    with visit(browser, demo, **PHONE) as (page, _):
        page.get_by_role("tab", name="Review").click()
        page.locator("#review input[type=file]").set_input_files(tmp_path / "set.zip")
        expect(page.locator(".ic-entry").first).to_contain_text("bad.jpg could not be opened")
        page.locator("[data-key='1']").first.click()
        part(page, "stop").click()
        page.wait_for_timeout(1500)
        stopped_at = part(page, "progress").text_content()
        page.wait_for_timeout(500)
        assert stopped_at == part(page, "progress").text_content() and not stopped_at.startswith("30")
        assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]

        part(page, "format").select_option("xmp")
        part(page, "only").check()
        with page.expect_download() as download:
            part(page, "export").click()
        assert zipfile.ZipFile(download.value.path()).namelist() == ["set/00.xmp"]
        page.once("dialog", lambda dialog: dialog.accept())
        with page.expect_response(lambda response: "component_server" in response.url):
            part(page, "restart").click()
        expect(page.get_by_text("Drop pictures or a zip")).to_be_visible()
        assert not list(upload_folder().rglob("00.png"))


@pytest.fixture
def start():
    use_own_upload_folder()
    reviews, folder = uploaded_reviews.UploadedReviews(), upload_folder() / "mine"
    folder.mkdir(exist_ok=True)

    def started(files):
        for name, content in files.items():
            (folder / name).write_bytes(content)
        return reviews[reviews.start([{"path": str(folder / name)} for name in files])]

    return started


def test_no_name_in_a_zip_leads_out_of_its_folder_or_over_another_picture(start):
    names = ["../out.png", "/top/a.png", "a.png", "C:\\me\\b.png", "__MACOSX/a.png", "notes.txt"]
    review = start({"a.png": b"loose", "set.zip": zipped(dict.fromkeys(names, b"zipped"))})
    assert sorted(review.names) == ["C/me/b.png", "a-2.png", "a.png", "top/a.png"]
    assert not Path(review.folder.parent, "out.png").exists()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (zipped({f"{number}.png": b"" for number in range(201)}), "This page takes 200 pictures"),
        (zipped({"notes.txt": b""}), "no pictures among those files"),
        (b"no zip", "set.zip is damaged"),
    ],
    ids=["many", "none", "damaged"],
)
def test_a_bad_zip_is_refused(content, cause, start):
    with pytest.raises(ValueError, match=cause):
        start({"set.zip": content})
