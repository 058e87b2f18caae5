"""The Score tab: CScorer's score and its three parts, for a user's captions and their negative samples."""

from collections.abc import Callable
from functools import cache
from random import Random
from typing import Any

import gradio as gr

from ..data.corpus import local_copies
from ..data.fakes import hard_fakes
from ..data.fakes.donors import Fakes
from ..data.records import Caption, subject_and_predicate
from ..data.splits import PAPER_SEED
from ..metrics.cscorer import Scorer
from ..text.loose_similes import split_loosely
from .answers import Answer, answer_area
from .image_box import ImageBox, open_image, sample_in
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

    def score(picture: Upload | None, captions: str) -> dict[str, Any]:
        """Score captions, one per line, against an image. Returns the result of the cscorer metric."""
        lines = typed_captions(captions, MAX_CAPTIONS)
        return scorer()(lines, [open_image(picture)] * len(lines))

    def show(image: Upload | None, captions: str, labels: dict[str, str] | None = None) -> str:
        result = score(image, captions)
        return render("scores", typed_captions(captions, MAX_CAPTIONS), labels or {}, result, scorer().config)

    def show_with_fakes(image: Upload | None, captions: str) -> str:
        real = typed_captions(captions, MAX_CAPTIONS)[0]
        fakes = three_fakes(real, _name_of(image))
        return show(image, "\n".join([real, *fakes]), dict(zip(fakes, _FAKE_LABELS, strict=True)))

    with gr.Row():
        with gr.Column(min_width=300):
            image = ImageBox("score")
        with gr.Column(min_width=300):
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
            result = answer_area("score-result", _HINT)

    answer = Answer([image.input], result)
    answer.clear_on(image.changed)
    answer.compute_on(scoring.click, show, [captions], busy="Scoring…", **MODEL_QUEUE)
    answer.compute_on(faking.click, show_with_fakes, [captions], busy="Scoring…", **MODEL_QUEUE)
    image.changed(
        _suggest, [image.input, captions], captions, preprocess=False, show_progress="hidden", **PAGE_ONLY
    )
    gr.Button(visible=False).click(
        explained()(score),
        [gr.Image(visible=False), captions],
        gr.JSON(visible=False),
        preprocess=False,
        api_name="score",
        **MODEL_QUEUE,
    )


def three_fakes(caption: str, image_name: str = "") -> Fakes:
    """Return three `hard` negative samples, borrowing a subject and a predicate from the sample similes."""
    caption = " ".join(caption.split())
    if not (parts := split_loosely(caption)):
        raise ValueError('Fakes are made from a simile, such as "The cat looks like a tiger". Put one first.')
    rows = [Caption(None, image_name, "custom", caption, *subject_and_predicate(caption, parts))]
    # With so few donors, try those with the same keyword first, so that subject and verb agree in number.
    alike = [simile for simile in _sample_similes() if simile.keyword == rows[0].keyword]
    attempts = (hard_fakes([*rows, *donors], Random(caption))[0] for donors in (alike, _sample_similes()))
    return next(filter(None, attempts))


def _suggest(image: Upload | None, captions: str | None) -> str:
    """Return one of the sample image's similes, unless the user has typed their own captions."""
    similes = _sample_similes()
    if captions and captions not in (simile.caption for simile in similes):
        return captions
    return next((simile.caption for simile in similes if simile.image_id == _name_of(image)), "")


def _name_of(image: Upload | None) -> str:
    return sample.name if (sample := sample_in(image)) else ""


@cache
def _sample_similes() -> list[Caption]:
    (samples,) = local_copies("sample", None)
    return [row for image in samples.read(PAPER_SEED) for row in image.rows("imaginative")]
