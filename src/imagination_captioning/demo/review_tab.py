"""The Review tab: choose, fix and export the captions of many images. review.js calls these methods."""

import base64
import io
import math
import zipfile
from collections.abc import Callable
from functools import wraps
from typing import Any

import gradio as gr

from ..pictures.images import ImageError
from ..pictures.thumbnails import thumbnail_url
from ..review.exporting import EXPORTS, Exported, export_review
from ..review.review import Review, Writer
from .messages import INPUT_ERRORS, in_plain_words
from .uploaded_reviews import MAX_PICTURES, UploadedReviews
from .uploads import MAX_UPLOAD_MEGABYTES
from .views import render, script

PAGE_SIZE = 20

_BATCH = 2  # small, so that captions keep coming and other requests get their turn
_THUMBNAIL = 560  # pixels

Message = dict[str, Any]


def review_tab(writer: Writer, local: Review | None = None) -> None:
    """Build the tab for a `local` folder, or else for uploads."""
    page = _ReviewPage(writer, local)
    methods = (
        page.start,
        page.end,
        page.cards,
        page.thumbnail,
        page.caption_next,
        page.choose,
        page.others,
        page.export,
    )
    gr.HTML(
        render("review", local is not None, EXPORTS, MAX_PICTURES, MAX_UPLOAD_MEGABYTES),
        js_on_load=script("uploading", "review", "review_keys"),
        server_functions=list(map(_reporting_errors, methods)),
        apply_default_css=False,
        elem_id="review",
    )


def _reporting_errors(method: Callable[[Message], Message]) -> Callable[[Message], Message]:
    @wraps(method)
    def call(message: Message) -> Message:
        try:
            return method(message)
        except INPUT_ERRORS as error:
            return {"error": _printable(in_plain_words(error))}

    return call


class _ReviewPage:
    def __init__(self, writer: Writer, local: Review | None) -> None:
        self._writer, self._local, self._uploaded = writer, local, UploadedReviews()

    def start(self, message: Message) -> Message:
        return {"token": self._uploaded.start(message["uploads"])}

    def end(self, message: Message) -> Message:
        self._uploaded.end(message["token"])
        return {}

    def cards(self, message: Message) -> Message:
        """Return a page of cards. Without a number, it is the first with something left to review."""
        review = self._review(message)
        order = review.order(message["leastSureFirst"])
        pages = math.ceil(len(order) / PAGE_SIZE)
        if (number := message["number"]) is None:
            number = (
                next((at for at, index in enumerate(order) if index not in review.reviewed), 0) // PAGE_SIZE
            )
        number = min(max(number, 0), pages - 1)
        cards = [self._card(review, index) for index in order[number * PAGE_SIZE :][:PAGE_SIZE]]
        return {"cards": "".join(cards), "number": number, "pages": pages, **_progress(review)}

    def thumbnail(self, message: Message) -> Message:
        review = self._review(message)
        return {"url": thumbnail_url(review.image(_index(review, message["index"])), _THUMBNAIL)}

    def caption_next(self, message: Message) -> Message:
        """Caption a few more images, first those on the user's page, and return the cards of that page's."""
        review = self._review(message)
        waiting = [_index(review, index) for index in message["waiting"][:PAGE_SIZE]]
        review.caption_next(self._writer, waiting, _BATCH if review.captioned else 1)
        ready = [index for index in waiting if index in review.errors or review.entry(index)]
        return {"cards": {str(index): self._card(review, index) for index in ready}, **_progress(review)}

    def choose(self, message: Message) -> Message:
        review = self._review(message)
        review.choose(_index(review, message["index"]), message["literal"], message["line"])
        return _progress(review)

    def others(self, message: Message) -> Message:
        review = self._review(message)
        steering = message["subject"].strip(), message["topic"].strip()
        entry = review.offer_others(self._writer, _index(review, message["index"]), *steering)
        return {"offers": render("offers", entry)}

    def export(self, message: Message) -> Message:
        """A local review is exported into its folder, and one of uploads as a download."""
        review, format = self._review(message), message["format"]
        overwrite = message["overwrite"] or not self._local
        exported = export_review(review, format, only_reviewed=message["onlyReviewed"], overwrite=overwrite)
        name = EXPORTS[format].name
        notes = [in_plain_words(note) for note in exported.notes[:5]]
        said = render("exported", format, name, exported.written, notes, self._local and review.folder)
        if self._local:
            return {"said": _printable(said)}
        data = exported.files[0].read_bytes() if name else _zipped(exported, review)
        return {
            "said": said,
            "name": name or f"captions-{format}.zip",
            "data": base64.b64encode(data).decode(),
        }

    def _review(self, message: Message) -> Review:
        return self._local or self._uploaded[message["token"]]

    def _card(self, review: Review, index: int) -> str:
        error = index in review.errors and in_plain_words(ImageError(review.errors[index]))
        has_topics = self._writer.model.config.has_bank
        return _printable(
            render("review_card", index, review.names[index], review.entry(index), error, has_topics)
        )


def _index(review: Review, index: object) -> int:
    if not isinstance(index, int) or not 0 <= index < len(review.names):
        raise ValueError("That picture is not in this review. Reload the page.")
    return index


def _progress(review: Review) -> Message:
    counts = {"captioned": review.captioned, "failed": len(review.errors), "reviewed": len(review.reviewed)}
    return counts | {"total": len(review.names)}


def _zipped(exported: Exported, review: Review) -> bytes:
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for path in exported.files:
            archive.write(path, path.relative_to(review.folder))
    return file.getvalue()


def _printable(text: str) -> str:
    """A file name need not be UTF-8, but a reply must be."""
    return text.encode(errors="replace").decode()
