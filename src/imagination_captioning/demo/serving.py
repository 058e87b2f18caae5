"""What all our apps share: their look, their limits, and that they tell no one of their use."""

import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import gradio as gr

from ..metrics.parsing import DEFAULT_MODEL
from .messages import show_warnings_to_their_users
from .uploads import MAX_UPLOAD_MEGABYTES

MAX_WAITING = 100

# Events that use a model wait for each other: it fills the cores, and is not made for two threads.
MODEL_LANE: dict[str, Any] = {"concurrency_id": "model", "concurrency_limit": 1}
# Events of the page alone, which are no part of the API.
PAGE_ONLY: dict[str, Any] = {"api_visibility": "private"}

_UPLOAD_SECONDS = 3600


def new_app(title: str) -> gr.Blocks:
    return gr.Blocks(title=title, analytics_enabled=False, delete_cache=(_UPLOAD_SECONDS, _UPLOAD_SECONDS))


def serve(app: gr.Blocks, **options: Any) -> str:
    """`app.launch(**options)`, which blocks unless told not to. Gives the address."""
    _fetch_parser_on_the_hub()
    show_warnings_to_their_users()
    app.queue(max_size=MAX_WAITING)
    _, address, _ = app.launch(
        theme=_theme(),
        css_paths=Path(__file__).with_name("style.css"),
        max_file_size=f"{MAX_UPLOAD_MEGABYTES}mb",
        footer_links=["api"],
        share=False,
        run_history=False,
        enable_monitoring=False,
        ssr_mode=False,
        **options,
    )
    return address


def _theme() -> gr.themes.Base:
    """Soft's fonts are served from here. Its hints, labels and edges are too pale, so they are darkened."""
    return gr.themes.Soft(primary_hue="violet", neutral_hue="slate").set(
        body_text_color_subdued="*neutral_600",
        block_border_width="1px",
        input_border_width="1px",
        input_border_color="*neutral_300",
        block_label_text_color="*primary_700",
        block_title_text_color="*primary_700",
        button_primary_background_fill="*primary_600",
    )


def _fetch_parser_on_the_hub() -> None:
    """spaCy's model is not on PyPI, and no one is there to download it. Without it, a page says so."""
    if os.environ.get("SPACE_ID") and find_spec("spacy") and not find_spec(DEFAULT_MODEL):
        subprocess.run([sys.executable, "-m", "spacy", "download", DEFAULT_MODEL], check=False)
