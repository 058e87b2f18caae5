"""Find the shards that a user names: files, folders, globs, brace ranges or fsspec URLs."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from glob import has_magic
from pathlib import Path
from typing import NamedTuple

from braceexpand import braceexpand
from fsspec import AbstractFileSystem
from fsspec.core import url_to_fs
from fsspec.implementations.local import LocalFileSystem

MAX_SHARDS = 1_000_000
SHARD_SUFFIX = re.compile(r"\.(parquet|tar|tgz|tar\.(gz|bz2|xz))$", re.IGNORECASE)


class Shard(NamedTuple):
    url: str  # or an absolute path
    name: str  # that of its output, without the extension

    @property
    def is_parquet(self) -> bool:
        return _is_parquet(self.url)


def find_shards(patterns: Sequence[str], output: str) -> list[Shard]:
    """Return each shard once. Its name is its path below the folder, or the fixed part of the pattern."""
    names: dict[str, str] = {}
    for pattern in patterns:
        top = _top_of(pattern)
        for url in _matches(pattern, full_url(output)):
            names.setdefault(url, _name_below(url, top))
            if len(names) > MAX_SHARDS:
                raise ValueError(f"{pattern}: over the limit of {MAX_SHARDS:,} shards. Run it in parts.")
    # img2dataset writes a table of each tar's URLs beside it.
    tars = {_stem(url) for url in names if not _is_parquet(url)}
    names = {url: name for url, name in names.items() if not (_is_parquet(url) and _stem(url) in tars)}
    if len(set(names.values())) < len(names):  # such as train/000.tar and test/000.tar
        top = posixpath.commonprefix(list(names)).rpartition("/")[0]
        names = {url: _name_below(url, top) for url in names}
    uses = Counter(names.values())
    if clash := [url for url, name in names.items() if uses[name] > 1]:
        raise ValueError(f"{clash[0]} and {clash[1]} would have the same output. Rename one.")
    return [Shard(url, name) for url, name in names.items()]


def full_url(location: str) -> str:
    """Return a form of a path or a URL that means the same to a worker in another folder."""
    if "://" in location and not location.startswith("file://"):
        return location.rstrip("/")
    return Path(LocalFileSystem._strip_protocol(location)).as_posix()  # noqa: SLF001 (part of fsspec's interface)


def _matches(pattern: str, output: str) -> Iterator[str]:
    is_a_name = "{" not in pattern or Path(pattern).exists()
    for location in map(full_url, [pattern] if is_a_name else braceexpand(pattern, escape=False)):
        system, path = url_to_fs(location)
        if SHARD_SUFFIX.search(_path_of(location)) and system.isfile(path):
            yield location
            continue
        top = _top_of(location)
        # A listing has only paths, without the protocol, the host or the credentials of `top`.
        top_path = url_to_fs(top)[1].rstrip("/")
        urls = sorted(top + file.removeprefix(top_path) for file in _files_at(system, path))
        if not (
            found := [url for url in urls if _is_a_shard(url, top) and not _is_an_output(url, top, output)]
        ):
            cause = (
                "no tar or Parquet shards here" if urls or system.exists(path) else "no such file or folder"
            )
            raise FileNotFoundError(f"{location}: {cause}.")
        yield from found


def _files_at(system: AbstractFileSystem, path: str) -> Iterator[str]:
    """Yield the files that a glob matches, and those in the folders that it matches."""
    if not has_magic(path) or system.exists(path):
        yield from system.find(path)
        return
    for place, details in system.glob(path, detail=True).items():
        yield from system.find(place) if details["type"] == "directory" else [place]


def _is_a_shard(url: str, top: str) -> bool:
    return bool(SHARD_SUFFIX.search(url)) and "/." not in url.removeprefix(top)


def _is_an_output(url: str, top: str, output: str) -> bool:
    return url.startswith(f"{output}/") and output.startswith(f"{top}/")


def _top_of(pattern: str) -> str:
    """Return the folder that a pattern names, or else the one in which its wildcards start."""
    location = full_url(pattern)
    system, path = url_to_fs(location)
    if not location.startswith(("http://", "https://")) and system.isdir(path):  # any web page counts as one
        return location
    return re.split(r"[*?\[{]", location, maxsplit=1)[0].rpartition("/")[0]


def _name_below(url: str, top: str) -> str:
    parts = _stem(url).removeprefix(top).replace(":", "").split("/")
    return "/".join(part for part in parts if part not in ("", ".", ".."))


def _path_of(url: str) -> str:
    """A signed link has its signature after the name."""
    return url.partition("?")[0] if url.startswith(("http://", "https://")) else url


def _stem(url: str) -> str:
    return SHARD_SUFFIX.sub("", _path_of(url))


def _is_parquet(url: str) -> bool:
    return _path_of(url).lower().endswith(".parquet")
