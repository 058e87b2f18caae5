"""What the commands that read captions share: an early check of a file's size, and the account of it."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from .console import tell

if TYPE_CHECKING:
    from imagination_captioning.files.caption_reading import Account

# The reader's own limit. Importing the reader would import torch, which takes longer than a refusal may.
MAX_BYTES = 256 * 2**20
_NO_LIMIT = "IMAGINE_NO_SIZE_LIMIT"
_MAY_HOLD_IMAGES = (".tar", ".tgz", ".gz", ".parquet", ".xlsx", ".xlsm")


def refuse_oversized(paths: Iterable[Path]) -> None:
    for path in paths:
        is_text = path.is_file() and path.suffix.lower() not in _MAY_HOLD_IMAGES
        if is_text and path.stat().st_size > MAX_BYTES and not os.environ.get(_NO_LIMIT):
            limit = f"{MAX_BYTES >> 20} MB of text"
            raise ValueError(
                f"{path}: over the limit of {limit} for captions. Split it, or set {_NO_LIMIT}=1."
            )


def tell_what_was_read(accounts: Iterable["Account"]) -> None:
    from imagination_captioning.files.caption_reading import describe_reading

    for account in accounts:
        tell(describe_reading(account))
