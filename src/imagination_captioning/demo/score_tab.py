"""The Score tab: CScorer's score and its three parts, for a user's captions and their negative samples."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from random import Random
from typing import Any

import gradio as gr

from ..data.corpus import local_copies
from ..data.fakes import hard_fakes
from ..data.fakes.donors import Fakes
from ..data.records import Caption, CaptionedImage
from ..data.splits import PAPER_SEED
from ..metrics.cscorer import Scorer
from .image_box import ImageBox, open_image
from .messages import explained
from .serving import MODEL_QUEUE, PAGE_ONLY
from .typed_text import typed_captions
from .uploads import Upload
from .views import render

MAX_CAPTIONS = 100

_FAKE_LABELS = ("Fake: another subject", "Fake: another comparison", "Fake: broken grammar")
_HINT = "Choose a picture and type a caption. Its score and the three parts appear here."


def score_tab(load_scorer: Callable[[], Scorer]) -> None:
    """Build the tab. The scorer is loaded on first use."""
    scorer = cache(load_scorer)

    @explained()
    def score(picture: Upload | None, captions: str) -> dict[str, Any]:
        """Score captions, one per line, against an image. Returns the result of the cscorer metric."""
        lines = typed_captions(captions, MAX_CAPTIONS)
        return scorer()(lines, [open_image(picture)] * len(lines))

    @explained()
    def show(image: Upload | None, captions: str, labels: dict[str, str] | None = None) -> str:
        result = score(image, captions)
        return render("scores", typed_captions(captions, MAX_CAPTIONS), labels or {}, result, scorer().config)

    @explained()
    def show_with_fakes(image: Upload | None, captions: str) -> str:
        real = typed_captions(captions, MAX_CAPTIONS)[0]
        fakes = three_fakes(real, _name_of(image))
        return show(image, "\n".join([real, *fakes]), dict(zip(fakes, _FAKE_LABELS, strict=True)))

    with gr.Row():
        with gr.Column(scale=2, min_width=300):
            image = ImageBox("score")
        with gr.Column(scale=3, min_width=300):
            captions = gr.Textbox(
                label="Captions",
                info="One on each line. The fakes are made from the first.",
                placeholder="The striped cat looks like a little tiger.",
                lines=3,
                elem_id="score-captions",
            )
            with gr.Row():
                scoring = gr.Button("Score", variant="primary", min_width=220)
                faking = gr.Button("Make three fakes", min_width=220)
            result = gr.HTML(render("hint", _HINT), elem_id="score-result")

    inputs: dict[str, Any] = {"inputs": [image.input, captions], "preprocess": False}
    scoring.click(show, outputs=result, **inputs, **MODEL_QUEUE, **PAGE_ONLY)
    faking.click(show_with_fakes, outputs=result, **inputs, **MODEL_QUEUE, **PAGE_ONLY)
    image.sampled(_suggest, outputs=captions, **inputs, **PAGE_ONLY)
    image.input.change(lambda: render("hint", _HINT), outputs=result, show_progress="hidden", **PAGE_ONLY)
    gr.Button(visible=False).click(
        score, outputs=gr.JSON(visible=False), api_name="score", **inputs, **MODEL_QUEUE
    )


def three_fakes(caption: str, image_name: str = "") -> Fakes:
    """Return three `hard` negative samples, borrowing a subject and a predicate from the sample similes."""
    own = CaptionedImage("custom", image_name, None)
    own.add(caption)
    if not (rows := own.rows("imaginative")):
        raise ValueError('Fakes are made from a simile, such as "The cat looks like a tiger". Put one first.')
    # With so few donors, try those with the same keyword first, so that subject and verb agree in number.
    alike = [simile for simile in _sample_similes() if simile.keyword == rows[0].keyword]
    attempts = (hard_fakes([*rows, *donors], Random(caption))[0] for donors in (alike, _sample_similes()))
    return next(filter(None, attempts))


def _suggest(image: Upload, captions: str | None) -> str:
    """Return one of the sample image's similes, unless the user has typed their own captions."""
    similes = _sample_similes()
    if captions and captions not in (simile.caption for simile in similes):
        return captions
    return next((simile.caption for simile in similes if simile.image_id == _name_of(image)), "")


def _name_of(image: Upload | None) -> str:
    return Path(image["path"] or "").name if image else ""


@cache
def _sample_similes() -> list[Caption]:
    (samples,) = local_copies("sample", None)
    return [row for image in samples.read(PAPER_SEED) for row in image.rows("imaginative")]
