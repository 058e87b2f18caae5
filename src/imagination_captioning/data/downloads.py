"""Download a source's archives from its official site, through the cache of `datasets`."""

import shutil
import zipfile
from pathlib import Path

from datasets import DownloadManager


def fetch_archive(url: str, manager: DownloadManager) -> Path:
    """Download and unpack the ZIP archive at `url`, and return its folder. It is safe to retry."""
    try:
        archive = Path(manager.download(url))
    except Exception as error:  # fsspec and aiohttp each raise their own exception types
        raise OSError(f"{url}: the download failed ({type(error).__name__}: {error}).") from error
    try:
        with zipfile.ZipFile(archive) as contents:
            members = [member for member in contents.infolist() if not member.is_dir()]
        folder = Path(manager.extract(str(archive)))
        # `datasets` treats any non-empty folder as fully unpacked, even if unpacking was interrupted.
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
