"""The files that users upload: their limit, where they lie, and what a message calls them."""

import re
from pathlib import Path
from typing import Any

from gradio.utils import get_upload_folder

MAX_UPLOAD_MEGABYTES = 100

Upload = dict[str, Any]  # what an event with `preprocess=False` gets for a file


def uploaded_file(upload: Upload) -> Path:
    """The client names the path, and Gradio checks it only if the client also marks it as a file."""
    file = Path(upload["path"]).resolve()
    if not file.is_relative_to(_folder()):
        raise ValueError("That is not an uploaded file. With gradio_client, pass handle_file(PATH).")
    return file


def without_folders(message: str) -> str:
    """With each upload under the name that its user gave it."""
    return re.sub(rf"{re.escape(str(_folder()))}[/\\]\w+[/\\]", "", message)


def _folder() -> Path:
    return Path(get_upload_folder()).resolve()
