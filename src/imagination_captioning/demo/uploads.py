"""Uploaded files: their size limit, their location, and how messages refer to them."""

import re
from pathlib import Path
from typing import Any

from gradio.utils import get_upload_folder

MAX_UPLOAD_MEGABYTES = 100
UPLOAD_SECONDS = 3600  # for which an upload is kept

Upload = dict[str, Any]  # a file, as an event with `preprocess=False` receives it


def uploaded_file(upload: Upload) -> Path:
    """Return an upload's path, which must be inside the upload folder.

    The client supplies the path, and Gradio checks it only if the client also marks it as a file.
    """
    file = Path(upload["path"]).resolve()
    if not file.is_relative_to(upload_folder()):
        raise ValueError("That is not an uploaded file. With gradio_client, pass handle_file(PATH).")
    return file


def without_folders(message: str) -> str:
    """Strip the upload folders from a message, leaving the file names that the user chose."""
    return re.sub(rf"{re.escape(str(upload_folder()))}[/\\]\w+[/\\]", "", message)


def upload_folder() -> Path:
    return Path(get_upload_folder()).resolve()
