"""Fetch a source's archives from its makers, through the cache of `datasets`."""

import shutil
import zipfile
from pathlib import Path

from datasets import DownloadManager


def fetch_archive(url: str, manager: DownloadManager) -> Path:
    """The folder that the ZIP archive at `url` is unpacked in. No failure spoils the next try."""
    try:
        archive = Path(manager.download(url))
    except Exception as error:  # fsspec and aiohttp each have their own
        raise OSError(f"{url}: the download failed ({type(error).__name__}: {error}).") from error
    try:
        with zipfile.ZipFile(archive) as contents:
            members = [member for member in contents.infolist() if not member.is_dir()]
        folder = Path(manager.extract(str(archive)))
        # `datasets` takes any folder with a file in it for unpacked, even if that was interrupted.
        if not all(_is_unpacked(member, folder) for member in members[-1:]):
            shutil.rmtree(folder)
            manager.extract(str(archive))
    except zipfile.BadZipFile:
        archive.unlink()
        raise OSError(f"{url}: what came is not a whole ZIP archive. Try again.") from None
    return folder


def _is_unpacked(member: zipfile.ZipInfo, folder: Path) -> bool:
    file = folder / member.filename
    return file.is_file() and file.stat().st_size == member.file_size
