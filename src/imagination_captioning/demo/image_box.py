"""The image input that the apps share.

Its events pass `preprocess=False`, because Gradio's own image reader turns transparency black, clips 16-bit
images, and does not say why a file is unreadable.
"""

import base64
from typing import Any

import gradio as gr
from PIL import Image

from ..pictures.images import load_image
from ..presets import sample_pictures
from .messages import explained
from .serving import PAGE_ONLY
from .uploads import MAX_UPLOAD_MEGABYTES, Upload, uploaded_file

_BROWSERS_SHOW = frozenset({".jpg", ".jpeg", ".jfif", ".png", ".webp", ".gif", ".avif", ".bmp"})


class ImageBox:
    """An image upload box, with the sample images under it."""

    def __init__(self, name: str) -> None:
        self.input = gr.Image(
            label="Picture",
            sources=["upload", "clipboard"],
            placeholder=f"# Drop a picture\nor click to choose one, up to {MAX_UPLOAD_MEGABYTES} MB",
            format="png",  # so that a converted image keeps its pixels
            height=320,
            buttons=[],
            elem_id=f"{name}-picture",
        )
        samples = gr.Examples(
            [[str(path)] for path in sample_pictures()],
            self.input,
            label="Or try a sample",
            cache_examples=False,
            elem_id=f"{name}-samples",
            **PAGE_ONLY,
        )
        # Call `sampled` or `uploaded` to chain an event listener after that event.
        self.sampled = samples.load_input_event.then
        self.uploaded = self.input.upload(
            _shown, self.input, self.input, preprocess=False, **PAGE_ONLY
        ).success


def open_image(upload: Upload | None) -> Image.Image:
    if upload and upload["path"]:
        return load_image(uploaded_file(upload))
    if upload and (upload["url"] or "").startswith("data:"):
        return load_image(base64.b64decode(upload["url"].partition(",")[2]))
    raise ValueError("Choose a picture first.")


@explained()
def _shown(upload: Upload) -> Any:
    """Replace an upload that browsers cannot display, such as HEIC or TIFF, with the decoded image."""
    return gr.skip() if uploaded_file(upload).suffix.lower() in _BROWSERS_SHOW else open_image(upload)
