"""The API route /caption, which takes an image and any of the pipeline's parameters."""

from inspect import signature
from typing import Any, get_args

import gradio as gr

from ..review.review import Writer
from ..settings import Settings, check_number
from .image_box import open_image
from .messages import explained
from .serving import MODEL_QUEUE
from .uploads import Upload

# Low limits, because other users wait in the same queue.
MAX_CANDIDATES = 16
MAX_NEW_TOKENS = 128

_INPUTS: dict[type, Any] = {str: gr.Textbox, float: gr.Number, int: gr.Number, bool: gr.Checkbox}


def caption_route(writer: Writer) -> None:
    model = writer.model
    defaults = Settings.resolve(model.config)

    @explained()
    def caption(
        picture: Upload,
        style: str | None = None,
        threshold: float | None = None,
        subject: str | None = None,
        topic: str | None = None,
        num_candidates: int | None = None,
        num_return_sequences: int | None = None,
        seed: int | None = None,
        guidance: float | None = None,
        max_new_tokens: int | None = None,
        likenesses: bool | None = None,
    ) -> Any:
        """Return the pipeline's best dict for an image, or its list if num_return_sequences is given."""
        if not isinstance(likenesses, bool | None):  # a path would name a file of the server's
            raise ValueError("likenesses can only be true or false here.")
        settings = Settings.resolve(
            model.config,
            style=style or None,
            threshold=threshold,
            subject=subject or None,
            topic=topic or None,
            num_candidates=num_candidates,
            num_return_sequences=num_return_sequences,
            seed=seed,
            guidance=guidance,
            max_new_tokens=max_new_tokens,
            likenesses=likenesses,
        )
        limits = dict.fromkeys(("num_candidates", "num_return_sequences"), MAX_CANDIDATES)
        for name, limit in (limits | {"max_new_tokens": MAX_NEW_TOKENS}).items():
            check_number(name, getattr(settings, name), 1, max(limit, getattr(defaults, name)))
        with writer.lock:
            encoded = model.encode([model.prepare(open_image(picture))], settings)
            (results,) = model.caption_encoded(encoded, settings)
        return results[0] if num_return_sequences is None else results

    _, *optional = signature(caption).parameters.values()
    inputs = [
        gr.Image(visible=False),
        *(_INPUTS[get_args(each.annotation)[0]](None, visible=False) for each in optional),
    ]
    gr.Button(visible=False).click(
        caption, inputs, gr.JSON(visible=False), preprocess=False, api_name="caption", **MODEL_QUEUE
    )
