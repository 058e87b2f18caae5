"""Download a model's files from the Hub, or find them in its cache."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from huggingface_hub import snapshot_download
from huggingface_hub.errors import LocalEntryNotFoundError

from ..pictures.http_client import httpx

WEIGHTS_FILE = "model.safetensors"

# Download only top-level configs, tokenizers, safetensors and tables: no pickles, and no other exports.
_FILES = {"allow_patterns": ["*.json", "*.jinja", "*.safetensors", "*.tsv"], "ignore_patterns": ["*/*"]}


def is_commit(revision: str | None) -> bool:
    return bool(re.fullmatch("[0-9a-f]{40}", revision or ""))


def check_has_revisions(name: str, revision: str | None) -> None:
    if revision and Path(name).is_dir():
        raise ValueError(f"{name}: a folder has no revisions. Give a Hub id as the model, or no revision.")


def download(name: str, revision: str | None, needs: Sequence[str] = (), **hub_options: Any) -> Path:
    """Return the cache's folder for a Hub model. If the Hub cannot be reached, it may lack some files.

    A branch or a tag can move, so the Hub is asked each time. A commit needs no network once the cache has
    its config, its weights and a file for each pattern in `needs`. The folder alone proves nothing, since
    other programs fill the same cache with only the files that they use.
    """
    options: dict[str, Any] = {"revision": revision, **_FILES, **hub_options}
    if is_commit(revision):
        offline: dict[str, Any] = options | {"local_files_only": True}
        with suppress(LocalEntryNotFoundError):
            folder = Path(snapshot_download(name, **offline))
            if not missing_files(folder, needs):
                return folder
    try:
        return Path(snapshot_download(name, **options))
    except (OSError, httpx.HTTPError) as error:
        cause = str(error).partition("\n")[0]
        raise OSError(
            f"{name} ({revision or 'main'}) is not cached, and could not be downloaded: {cause}"
        ) from error


def missing_files(folder: Path, needs: Sequence[str]) -> list[str]:
    index = folder / f"{WEIGHTS_FILE}.index.json"
    is_sharded = index.is_file() and not (folder / WEIGHTS_FILE).is_file()
    weights = set(json.loads(index.read_bytes())["weight_map"].values()) if is_sharded else {WEIGHTS_FILE}
    missing = [name for name in ("config.json", *sorted(weights)) if not (folder / name).is_file()]
    return missing + [pattern for pattern in needs if not any(map(Path.is_file, folder.glob(pattern)))]
