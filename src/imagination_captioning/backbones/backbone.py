"""Fetch and load the frozen pretrained models that ours are built on."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from huggingface_hub import snapshot_download
from huggingface_hub.errors import LocalEntryNotFoundError
from transformers.utils.logging import set_tqdm_hook

# Download only top-level configs, tokenizers, safetensors and tables: no pickles, and no other exports.
_FILES = {"allow_patterns": ["*.json", "*.safetensors", "*.tsv"], "ignore_patterns": ["*/*"]}


class Backbone(NamedTuple):
    """A Hub id and its commit, or a local folder."""

    name: str
    revision: str | None = None

    def fetch(self, **hub_options: Any) -> Path:
        """Return the folder of its files, downloading them only if they are not already cached."""
        if Path(self.name).is_dir():
            return Path(self.name)
        options: dict[str, Any] = {"revision": self.revision, **_FILES, **hub_options}
        offline: dict[str, Any] = options | {"local_files_only": True}
        try:
            return Path(snapshot_download(self.name, **offline))
        except LocalEntryNotFoundError:
            pass
        try:
            return Path(snapshot_download(self.name, **options))
        except OSError as error:
            cause = str(error).splitlines()[0]
            raise OSError(f"{self.name} is not in the cache and could not be downloaded: {cause}") from error

    def pinned(self, **hub_options: Any) -> "Backbone":
        """Resolve it to an exact commit or absolute path, since weights trained on one fit no other."""
        if Path(self.name).is_dir():
            return Backbone(str(Path(self.name).resolve()))
        return Backbone(self.name, self.fetch(**hub_options).name)  # the cache names a snapshot by its commit


SMOLVLM = Backbone("HuggingFaceTB/SmolVLM-256M-Instruct", "d039ab0d4b9311b617e8ffec1d06c8464364aeb3")
SIGLIP = Backbone("google/siglip-base-patch16-224", "7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed")
MINILM = Backbone("sentence-transformers/all-MiniLM-L6-v2", "1110a243fdf4706b3f48f1d95db1a4f5529b4d41")


def backbone_named(name: str | None, default: Backbone) -> Backbone:
    """Return the backbone for a Hub id or a folder. None or the default's name returns the pinned default."""
    return default if name in (None, default.name) else Backbone(str(name))


@contextmanager
def quiet_loading() -> Iterator[None]:
    """Hide the loading progress bar, and the warnings about token ids in the backbones' configs."""

    def is_news(record: logging.LogRecord) -> bool:
        return "_token_id" not in record.getMessage()

    config_logger = logging.getLogger("transformers.configuration_utils")
    config_logger.addFilter(is_news)
    previous = set_tqdm_hook(lambda bar, args, options: bar(*args, **options | {"disable": True}))
    try:
        yield
    finally:
        set_tqdm_hook(previous)
        config_logger.removeFilter(is_news)
