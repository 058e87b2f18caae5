"""Show each user the errors and warnings that their own input caused."""

import html
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any

import gradio as gr

from ..pictures.images import MAX_PIXELS, ImageError
from .uploads import without_folders

INPUT_ERRORS = (OSError, ValueError, ImportError)

# What the library and the commands call each of the page's controls.
_CONTROLS = {
    "^subject": "“Start it with”",
    "^topic": "“Compare it to”",
    "^seed": "“Seed”",
    "--column": "“Column of captions”",
    "--reference-column": "“Column of references”",
    "--id-column": "“Column of pictures”",
    "pass --references": "add them under “References”",
    "--overwrite": "“Replace existing files”",
    r", or set IMAGINE_\w+=1": "",
}

_has_a_user = ContextVar("has_a_user", default=False)


@contextmanager
def warnings_shown() -> Iterator[None]:
    token = _has_a_user.set(True)
    try:
        yield
    finally:
        _has_a_user.reset(token)


@contextmanager
def explained() -> Iterator[None]:
    """Give a route's caller the cause of an error, instead of Gradio's bare "Error". Also a decorator."""
    try:
        with warnings_shown():
            yield
    except INPUT_ERRORS as error:
        raise gr.Error(_as_text(error), print_exception=False) from None


def in_plain_words(error: Exception | str) -> str:
    """Return an error as the page shows it: with its own controls' names, and without a decoder's terms."""
    message = without_folders(str(error))
    if isinstance(error, ImageError):
        name = Path(message.partition(": ")[0]).name
        if "megapixels" in message:
            return f"{name} is too large. A picture may have {MAX_PIXELS // 10**6} megapixels."
        if isinstance(error.__cause__, FileNotFoundError):
            return f"{name} is no longer there. Choose it again."
        return (
            f"{name} could not be opened as a picture. It may be damaged, cut off, or another kind of file."
        )
    for term, control in _CONTROLS.items():
        message = re.sub(term, control, message)
    return message


def show_warnings_to_their_users() -> None:
    """Install a process-wide warning hook, since `warnings.catch_warnings` would mix up threads' warnings."""
    print_warning = warnings.showwarning

    def show(message: Warning | str, category: type[Warning], *location: Any) -> None:
        if category is UserWarning and _has_a_user.get():
            gr.Warning(_as_text(message), duration=20)
        else:
            print_warning(message, category, *location)

    warnings.showwarning = show  # type: ignore[assignment]
    warnings.filterwarnings("always", category=UserWarning, module=r"imagination_captioning\.")


def _as_text(message: object) -> str:
    """Remove upload folders from a message and escape it, since Gradio renders messages as HTML."""
    return html.escape(without_folders(str(message)), quote=False)
