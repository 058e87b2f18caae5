"""The demo that `imagine demo` and the Space serve."""

from functools import partial

import gradio as gr

from ..loading import load_captioner
from ..metrics.cscorer import Scorer
from .audit_tab import audit_tab
from .caption_tab import caption_tab
from .score_tab import score_tab
from .serving import new_app, serve
from .views import render

__all__ = ["build_app", "serve"]

_TITLE = "Imagination captioning"


def build_app(model: str | None = None, device: str | None = None, dtype: str = "auto") -> gr.Blocks:
    """Build the demo for `model`, which is a preset, a folder or a Hub id.

    The Score tab uses that captioner's CScorer if it has one, and the bundled CScorer otherwise.
    """
    captioner = load_captioner(model, device, dtype)
    scorer = model if captioner.config.scorer_kind == "cscorer" else None
    with new_app(_TITLE) as app:
        gr.HTML(render("header", _TITLE))
        with gr.Tab("Caption"):
            caption_tab(captioner)
        with gr.Tab("Score"):
            score_tab(partial(Scorer, scorer, device))
        with gr.Tab("Audit"):
            audit_tab()
        gr.HTML(render("footer"), elem_id="terms")
    return app
