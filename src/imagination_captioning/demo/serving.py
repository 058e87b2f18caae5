"""What all the apps share: the theme, the limits, and the settings that turn telemetry off."""

import os
import signal
import subprocess
import sys
from contextlib import suppress
from importlib.util import find_spec
from inspect import signature
from pathlib import Path
from typing import Any

import gradio as gr

from ..metrics.parsing import DEFAULT_MODEL
from .messages import show_warnings_to_their_users
from .upload_folder import delete_uploads, use_own_upload_folder
from .uploads import MAX_UPLOAD_MEGABYTES, UPLOAD_SECONDS

MAX_WAITING = 100

# Events that use a model run one at a time, because a model uses every core and is not thread-safe.
MODEL_QUEUE: dict[str, Any] = {"concurrency_id": "model", "concurrency_limit": 1}
# For events that only the page uses, to keep them out of the API.
PAGE_ONLY: dict[str, Any] = {"api_visibility": "private"}


class _App(gr.Blocks):
    def validate_inputs(self, block_fn: Any, inputs: list[Any]) -> None:
        """Let a plain HTTP request leave out a route's optional arguments, as gradio_client may."""
        if block_fn.fn and (missing := list(signature(block_fn.fn).parameters.values())[len(inputs) :]):
            inputs += [each.default for each in missing if each.default is not each.empty]
        super().validate_inputs(block_fn, inputs)

    def block_thread(self) -> None:
        """Serve until Ctrl+C or SIGTERM. Gradio deletes no upload then, if a page is still open."""
        with suppress(ValueError):  # only the main thread may handle signals
            signal.signal(signal.SIGTERM, signal.default_int_handler)
        try:
            super().block_thread()
        finally:
            delete_uploads()


def new_app(title: str) -> gr.Blocks:
    use_own_upload_folder()
    return _App(title=title, analytics_enabled=False, delete_cache=(UPLOAD_SECONDS, UPLOAD_SECONDS))


def serve(app: gr.Blocks, **options: Any) -> str:
    """Call `app.launch(**options)`, which blocks by default, and return the app's address."""
    _fetch_parser_on_the_hub()
    show_warnings_to_their_users()
    app.queue(max_size=MAX_WAITING)
    # Older versions of Gradio keep no history of runs, and so have no option to turn it off.
    no_history: dict[str, Any] = (
        {"run_history": False} if "run_history" in signature(app.launch).parameters else {}
    )
    _, address, _ = app.launch(
        theme=_theme(),
        css_paths=Path(__file__).with_name("style.css"),
        max_file_size=f"{MAX_UPLOAD_MEGABYTES}mb",
        footer_links=["api"],
        share=False,
        enable_monitoring=False,
        ssr_mode=False,
        **no_history,
        **options,
    )
    return address


def _theme() -> gr.themes.Base:
    """Return the Soft theme, whose fonts are served locally, with darker hints, labels and borders."""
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
    """On the Hub, download spaCy's model, which is not on PyPI. If that fails, the page reports it."""
    if os.environ.get("SPACE_ID") and find_spec("spacy") and not find_spec(DEFAULT_MODEL):
        subprocess.run([sys.executable, "-m", "spacy", "download", DEFAULT_MODEL], check=False)
