"""The image input that the apps share.

It is not Gradio's own, which judges a file by its MIME type and leaves the preview to the browser. Here the
server opens every file, and the preview is what the model sees.
"""

import base64
from functools import cache
from pathlib import Path
from typing import Any

import gradio as gr
from PIL import Image

from ..pictures.images import load_image
from ..pictures.thumbnails import thumbnail_url
from ..presets import sample_pictures
from .answers import IN_BROWSER
from .messages import INPUT_ERRORS, in_plain_words
from .uploads import MAX_UPLOAD_MEGABYTES, Upload, uploaded_file
from .views import render, script

_SAMPLE = "sample:"  # and a sample's name, in place of an upload's path
_PREVIEW, _THUMBNAIL = 900, 112  # pixels


class ImageBox:
    """A box that takes a dropped, pasted or chosen image, with the samples under it.

    `input` holds the image as an upload, or None. Call `changed` to add a listener, as with any Gradio event.
    """

    def __init__(self, name: str) -> None:
        box = gr.HTML(
            render("image_box", name, _samples(), MAX_UPLOAD_MEGABYTES),
            js_on_load=script("uploading", "image_box"),
            server_functions=[preview],
            elem_id=f"{name}-box",
        )
        self.input = gr.JSON(visible=False)
        chosen = f"() => document.querySelector('#{name}-picture').picture"
        self.changed = box.change(js=chosen, outputs=self.input, **IN_BROWSER).then


def preview(upload: Upload) -> dict[str, Any]:
    try:
        return {"url": thumbnail_url(open_image(upload), _PREVIEW)}
    except INPUT_ERRORS as error:
        return {"error": in_plain_words(error)}


def open_image(upload: Upload | None) -> Image.Image:
    if sample := sample_in(upload):
        return load_image(sample)
    if upload and upload["path"]:
        return load_image(uploaded_file(upload))
    if upload and (upload["url"] or "").startswith("data:"):
        return load_image(base64.b64decode(upload["url"].partition(",")[2]))
    raise ValueError("Choose a picture first.")


def sample_in(upload: Upload | None) -> Path | None:
    return next(
        (path for path in sample_pictures() if upload and upload["path"] == _SAMPLE + path.name), None
    )


@cache
def _samples() -> list[dict[str, str]]:
    return [
        {"path": _SAMPLE + path.name, "name": path.stem, "url": thumbnail_url(load_image(path), _THUMBNAIL)}
        for path in sample_pictures()
    ]
