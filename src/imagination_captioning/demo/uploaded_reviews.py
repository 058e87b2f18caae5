"""The reviews of uploaded images. Each has a folder of its own, and a token that only its user knows."""

import secrets
import shutil
import threading
import zipfile
from collections.abc import Callable, Iterator
from functools import partial
from itertools import count
from pathlib import Path, PurePosixPath
from typing import IO

from ..pictures.images import SUFFIXES
from ..review.review import Review
from .uploads import MAX_UPLOAD_MEGABYTES, UPLOAD_SECONDS, Upload, upload_folder, uploaded_file

MAX_PICTURES = 200
MAX_REVIEW_MEGABYTES = 2000
MAX_REVIEWS = 100

Source = tuple[str, int, Callable[[], IO[bytes]]]  # a name, a size, and a way to open it


class UploadedReviews:
    def __init__(self) -> None:
        self._open: dict[str, tuple[Review, threading.Timer]] = {}

    def start(self, uploads: list[Upload]) -> str:
        """Return the token of a new review of these images, and of those in any zips."""
        if len(self._open) >= MAX_REVIEWS:
            raise ValueError("Too many people are reviewing pictures just now. Try again later.")
        folder = upload_folder() / secrets.token_hex(16)
        try:
            _gather([uploaded_file(upload) for upload in uploads], folder)
            review = Review(folder)
        except BaseException:
            shutil.rmtree(folder, ignore_errors=True)
            raise
        token = secrets.token_urlsafe()
        self._keep(token, review)
        return token

    def __getitem__(self, token: str) -> Review:
        if token not in self._open:
            raise ValueError("This review has ended, and its pictures are deleted. Choose them again.")
        review, timer = self._open[token]
        timer.cancel()
        self._keep(token, review)
        return review

    def end(self, token: str) -> None:
        if found := self._open.pop(token, None):
            review, timer = found
            timer.cancel()
            review.close()
            shutil.rmtree(review.folder, ignore_errors=True)

    def _keep(self, token: str, review: Review) -> None:
        timer = threading.Timer(UPLOAD_SECONDS, self.end, [token])
        timer.daemon = True
        self._open[token] = review, timer
        timer.start()


def _gather(files: list[Path], folder: Path) -> None:
    pictures = size = 0
    for name, length, open_source in (source for file in files for source in _sources(file)):
        pictures, size = pictures + 1, size + length
        if (
            pictures > MAX_PICTURES
            or size > MAX_REVIEW_MEGABYTES * 2**20
            or length > MAX_UPLOAD_MEGABYTES * 2**20
        ):
            raise ValueError(
                f"This page takes {MAX_PICTURES} pictures, of {MAX_UPLOAD_MEGABYTES} MB each and "
                f"{MAX_REVIEW_MEGABYTES:,} MB in all. For more, run imagine review on your own machine."
            )
        path = _free_path(folder / name)
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with open_source() as source, path.open("wb") as copy:
                shutil.copyfileobj(source, copy)
        except Exception as error:  # zipfile raises anything from RuntimeError to zlib.error
            raise ValueError(
                f"{name} could not be unpacked. The zip may be damaged, or have a password."
            ) from error
    if not pictures:
        raise ValueError("There are no pictures among those files.")


def _sources(file: Path) -> Iterator[Source]:
    if file.suffix.lower() in SUFFIXES:
        yield file.name.lstrip("."), file.stat().st_size, lambda: file.open("rb")
    elif file.suffix.lower() == ".zip":
        try:
            archive = zipfile.ZipFile(file)
        except zipfile.BadZipFile:
            raise ValueError(f"{file.name} is damaged, or not a zip.") from None
        with archive:
            for member in archive.infolist():
                # A name in a zip may start at the root, or climb out of the folder.
                name = PurePosixPath(member.filename.replace("\\", "/").replace(":", "").lstrip("/"))
                is_hidden = any(part.startswith((".", "__MACOSX")) for part in name.parts)
                if name.suffix.lower() in SUFFIXES and not is_hidden and not member.is_dir():
                    yield str(name), member.file_size, partial(archive.open, member)


def _free_path(path: Path) -> Path:
    """Two cameras may each have taken an IMG_1.jpg."""
    paths = (path.with_stem(f"{path.stem}-{number}") if number > 1 else path for number in count(1))
    return next(each for each in paths if not each.exists())
