"""The Caption tab: an image's two captions, the other candidate similes, and the threshold slider."""

from dataclasses import replace
from typing import Any, NamedTuple

import gradio as gr

from ..modeling import ImaginationModel
from ..selector import Proposal, select
from ..settings import MAX_SUBJECT_CHARACTERS, Settings, check_number
from .caption_route import MAX_CANDIDATES, caption_route
from .image_box import ImageBox, open_image
from .messages import explained
from .serving import MODEL_QUEUE, PAGE_ONLY
from .uploads import Upload
from .views import render


class Written(NamedTuple):
    """The model's output for one user's image, kept so that a new threshold needs no new model run."""

    proposal: Proposal
    settings: Settings


def caption_tab(model: ImaginationModel) -> None:
    defaults = Settings.resolve(model.config)

    @explained()
    def write(
        image: Upload | None, subject: str | None, topic: str | None, count: int, seed: int | None
    ) -> Written:
        check_number("Candidates", count, 1, max(MAX_CANDIDATES, defaults.num_candidates), whole=True)
        settings = Settings.resolve(
            model.config,
            subject=(subject or "").strip() or None,
            topic=(topic or "").strip() or None,
            num_candidates=count,
            num_return_sequences=count if model.bank else 1,
            seed=seed,
        )
        (proposal,) = model.propose(model.encode([model.prepare(open_image(image))], settings), settings)
        return Written(proposal, settings)

    written = gr.State()
    with gr.Row():
        with gr.Column(scale=2, min_width=300):
            image = ImageBox("caption")
        with gr.Column(scale=3, min_width=300):
            result = gr.HTML(_show(None, 0)[0], elem_id="caption-result")
            threshold = gr.Slider(
                0,
                1,
                defaults.threshold,
                step=0.001,
                label="Threshold",
                info="The simile is chosen when its score is above this.",
                elem_id="threshold",
            )
            others = gr.HTML(elem_id="caption-others")
            with gr.Accordion("Steer the simile", open=False):
                subject = gr.Textbox(
                    label="Start it with", placeholder="The clouds", max_length=MAX_SUBJECT_CHARACTERS
                )
                topic = gr.Textbox(
                    label="Compare it to",
                    placeholder="food",
                    max_length=MAX_SUBJECT_CHARACTERS,
                    visible=model.config.has_bank,
                )
                with gr.Row():
                    count = gr.Slider(1, MAX_CANDIDATES, defaults.num_candidates, step=1, label="Candidates")
                    seed = gr.Number(defaults.seed, label="Seed", precision=0)
                again = gr.Button("Caption again", variant="primary")

    instant: dict[str, Any] = {"show_progress": "hidden", "queue": False, **PAGE_ONLY}
    forget: dict[str, Any] = {"fn": _forget, "outputs": [written, result, others], **instant}
    show: dict[str, Any] = {
        "fn": _show,
        "inputs": [written, threshold],
        "outputs": [result, others],
        **instant,
    }
    for trigger in (image.uploaded, image.sampled, again.click, subject.submit, topic.submit):
        trigger(**forget).then(
            write,
            [image.input, subject, topic, count, seed],
            written,
            preprocess=False,
            show_progress_on=result,
            trigger_mode="multiple",  # otherwise a second sample would get the first one's captions
            **MODEL_QUEUE,
            **PAGE_ONLY,
        ).then(**show)
    # Clear the result, so that an unreadable image is never shown with the previous image's captions.
    gr.on([image.input.upload, image.input.clear], **forget)
    threshold.change(**show, trigger_mode="always_last")
    caption_route(model, image.input)


def _forget() -> tuple[None, str, str]:
    return None, *_show(None, 0)


def _show(written: Written | None, threshold: float | None) -> tuple[str, str]:
    """Return the HTML of the two captions, and the HTML of the other candidates."""
    if written is None:
        return render("hint", "Drop a picture or click a sample, and its captions appear here."), ""
    proposal, settings = written
    threshold = min(max(threshold or 0, 0), 1)  # the slider's box may be empty or out of range mid-typing
    tried = settings.num_candidates
    best, *rest = select(proposal, replace(settings, threshold=threshold, num_return_sequences=tried))
    others = {each["imaginative"]: each for each in rest if each["imaginative"] != best["imaginative"]}
    listed = render("other_candidates", list(others.values()), tried) if tried > 1 else ""
    return render("captions", best, threshold), listed
