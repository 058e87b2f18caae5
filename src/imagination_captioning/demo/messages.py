"""Show each user the errors and warnings that their own input caused."""

import html
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import gradio as gr

from .uploads import without_folders

_has_a_user = ContextVar("has_a_user", default=False)


@contextmanager
def explained() -> Iterator[None]:
    """Show an event's input errors to its user, instead of Gradio's bare "Error". Also a decorator."""
    token = _has_a_user.set(True)
    try:
        yield
    except (OSError, ValueError, ImportError) as error:
        if isinstance(error, gr.Error):
            raise
        raise gr.Error(_as_text(error), duration=20, print_exception=False) from None
    finally:
        _has_a_user.reset(token)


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
