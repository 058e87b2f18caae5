"""The Caption tab: an image and its line, with the scores, the other similes and the settings folded away."""

from dataclasses import dataclass, replace
from typing import Any

import gradio as gr

from ..review.review import Writer
from ..selector import Proposal, select
from ..settings import MAX_SUBJECT_CHARACTERS, Settings
from .answers import IN_BROWSER, Answer, answer_area
from .caption_route import MAX_CANDIDATES, caption_route
from .image_box import ImageBox, open_image
from .serving import MODEL_QUEUE
from .uploads import Upload
from .views import render

_HINT = "Drop a picture or pick a sample, and its line appears here."
# A subject belongs to one picture, unless it was typed before any was chosen.
_SUBJECT_FOR = "(picture, subject) => (picture?.isFirst ? subject : '')"


@dataclass
class Written:
    """The model's last output for one user, kept so that a new threshold needs no new model run."""

    path: str | None = None  # of the image
    proposal: Proposal | None = None
    settings: Settings | None = None


def caption_tab(writer: Writer) -> None:
    model = writer.model
    defaults = Settings.resolve(model.config)

    def write(
        image: Upload | None, kept: Written, threshold: Any, subject: str, topic: str, count: Any, seed: Any
    ) -> str | tuple[str, str] | None:
        if not image:
            return render("hint", _HINT)
        # More results leave the first ones as they are, whereas more `num_candidates` could change them all.
        most = MAX_CANDIDATES if model.config.generators > 1 else 1
        settings = Settings.resolve(
            model.config,
            subject=(subject or "").strip() or None,
            topic=(topic or "").strip() or None,
            num_return_sequences=round(_clamped(count, 1, most)),
            seed=seed,
        )
        with writer.lock:
            (proposal,) = model.propose(model.encode([model.prepare(open_image(image))], settings), settings)
        kept.path, kept.proposal, kept.settings = image["path"], proposal, settings
        return _show(image, kept, threshold)

    kept = gr.State(Written())
    with gr.Row():
        with gr.Column(min_width=300):
            image = ImageBox("caption")
        with gr.Column(min_width=300):
            result = answer_area("caption-result", _HINT)
            with gr.Accordion("Steer the simile", open=False):
                limit: dict[str, Any] = {"max_length": MAX_SUBJECT_CHARACTERS, "max_lines": 1}
                subject = gr.Textbox(label="Start it with", placeholder="The clouds", **limit)
                topic = gr.Textbox(
                    label="Compare it to", placeholder="food", visible=model.config.has_bank, **limit
                )
                with gr.Row():
                    count = gr.Slider(1, MAX_CANDIDATES, defaults.num_candidates, step=1, label="Candidates")
                    seed = gr.Number(defaults.seed, label="Seed", precision=0)
                again = gr.Button("Caption again", variant="primary")
            with gr.Accordion("Scores and other similes", open=False):
                others = answer_area("caption-others")
                threshold = gr.Slider(
                    0,
                    1,
                    defaults.threshold,
                    step=0.001,
                    label="Threshold",
                    info="The simile is chosen when its score is above this.",
                    elem_id="threshold",
                )

    answer = Answer([image.input], result, others)
    chosen = image.changed(js=_SUBJECT_FOR, inputs=[image.input, subject], outputs=subject, **IN_BROWSER)
    inputs = [kept, threshold, subject, topic, count, seed]
    for trigger in (chosen.then, again.click, subject.submit, topic.submit):
        answer.compute_on(trigger, write, inputs, busy="Looking for a likeness…", **MODEL_QUEUE)
    answer.compute_on(
        threshold.change, _show, [kept, threshold], busy=None, trigger_mode="always_last", queue=False
    )
    caption_route(writer)


def _show(image: Upload | None, kept: Written, threshold: Any) -> tuple[str, str] | None:
    """Return the HTML of the line and of the scores, or None if this image has no captions yet."""
    if not (image and image["path"] == kept.path and kept.proposal and kept.settings):
        return None
    settings = replace(kept.settings, threshold=_clamped(threshold, 0, 1))
    best, *rest = select(kept.proposal, settings)
    others = {each["imaginative"]: each for each in rest if each["imaginative"] != best["imaginative"]}
    return render("captions", best), render("other_candidates", best, others.values(), settings.threshold)


def _clamped(number: Any, lowest: float, highest: float) -> float:
    """A slider's box may be empty, or out of range."""
    return min(max(number, lowest), highest) if isinstance(number, int | float) else lowest
