"""The demo that `imagine demo` and the Space serve, and the app of `imagine review`."""

import threading
from functools import partial
from pathlib import Path

import gradio as gr

from ..checkpoint import Checkpoint
from ..loading import load_captioner
from ..metrics.cscorer import Scorer
from ..presets import DEFAULT_PRESET
from ..review.review import Review, Writer
from .audit_tab import audit_tab
from .caption_tab import caption_tab
from .review_tab import review_tab
from .score_tab import score_tab
from .serving import new_app, serve
from .views import render

__all__ = ["build_app", "build_review_app", "serve"]

_TITLE = "Imagination captioning"


def build_app(model: str | None = None, device: str | None = None, dtype: str = "auto") -> gr.Blocks:
    """Build the demo for `model`, which is a preset, a folder or a Hub id.

    The Score tab uses that captioner's CScorer if it has one, and the bundled CScorer otherwise.
    """
    writer = _load_writer(model, device, dtype)
    scorer = model if writer.model.config.scorer_kind == "cscorer" else None
    with new_app(_TITLE) as app:
        gr.HTML(render("header", _TITLE))
        with gr.Tab("Caption"):
            caption_tab(writer)
        with gr.Tab("Review"):
            review_tab(writer)
        with gr.Tab("Score"):
            score_tab(partial(Scorer, scorer, device))
        with gr.Tab("Audit"):
            audit_tab()
        gr.HTML(render("footer"), elem_id="terms")
    return app


def build_review_app(
    folder: Path,
    saved: Path | None = None,
    model: str | None = None,
    device: str | None = None,
    dtype: str = "auto",
) -> gr.Blocks:
    """Build the Review tab alone, for a local folder. Choices are kept in `saved`, or else in the folder."""
    review = Review(folder, saved)  # first, since it may be refused and the model is slow to load
    writer = _load_writer(model, device, dtype)
    with new_app(_TITLE) as app:
        gr.HTML(render("header", _TITLE, folder.resolve().name.encode(errors="replace").decode()))
        review_tab(writer, review)
    return app


def _load_writer(model: str | None, device: str | None, dtype: str) -> Writer:
    captioner = load_captioner(model, device, dtype)
    return Writer(captioner, Checkpoint.named(model or DEFAULT_PRESET).label, threading.Lock())
