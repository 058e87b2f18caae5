"""Fetch and load the frozen pretrained models that ours are built on."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from transformers.utils.logging import set_tqdm_hook

from .downloads import WEIGHTS_FILE, check_has_revisions, download, is_commit, missing_files

_TOKENIZER_FILES = ("tokenizer.json", "tokenizer_config.json")
_CONVERSION = (
    "Pickled weights are never loaded. If it has only those and you trust them, convert them in Python and "
    "pass the folder converted/ instead: import transformers as t; "
    "[kind.from_pretrained({name!r}).save_pretrained('converted') for kind in (t.AutoModel, t.AutoProcessor)]"
)
# While transformers builds a model, it changes torch's default dtype and patches classes, for every thread.
_LOADING = threading.RLock()
_NOISE = {
    "transformers.configuration_utils": "_token_id",  # warnings about the backbones' configs
    "transformers.modeling_utils": "ImaginationModel LOAD REPORT",  # we say in one line what does not fit
}


class Backbone(NamedTuple):
    """A Hub id and its commit, or a local folder."""

    name: str
    revision: str | None = None

    def fetch(self, *also: str, **hub_options: Any) -> Path:
        """Return a folder with its config, weights and tokenizer, and a file for each pattern in `also`."""
        needs, is_local = (*_TOKENIZER_FILES, *also), Path(self.name).is_dir()
        folder = Path(self.name) if is_local else download(*self, needs, **hub_options)
        if missing := missing_files(folder, needs):
            otherwise = "" if is_local else ", or it is not cached and the Hub cannot be reached"
            advice = _CONVERSION.format(name=self.name) if missing[0] == WEIGHTS_FILE else ""
            raise OSError(f"{self.name} has no {missing[0]}{otherwise}. {advice}".rstrip())
        return folder

    def pinned(self, **hub_options: Any) -> "Backbone":
        """Resolve it to an exact commit or absolute path, since weights trained on one fit no other."""
        if Path(self.name).is_dir():
            return Backbone(str(Path(self.name).resolve()))
        if is_commit(self.revision):
            return self
        return Backbone(self.name, download(*self, **hub_options).name)  # a snapshot is named by its commit


SMOLVLM = Backbone("HuggingFaceTB/SmolVLM-256M-Instruct", "d039ab0d4b9311b617e8ffec1d06c8464364aeb3")
SIGLIP = Backbone("google/siglip-base-patch16-224", "7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed")
MINILM = Backbone("sentence-transformers/all-MiniLM-L6-v2", "1110a243fdf4706b3f48f1d95db1a4f5529b4d41")


def backbone_named(name: str | None, default: Backbone, revision: str | None = None) -> Backbone:
    """Return the backbone for a Hub id or a folder. None or the default's name returns the pinned default."""
    named = default if name in (None, default.name) else Backbone(str(name))
    check_has_revisions(named.name, revision)
    return Backbone(named.name, revision or named.revision)


@contextmanager
def quiet_loading() -> Iterator[None]:
    """Let one thread at a time load a model, with no progress bar and no needless warnings."""

    def is_news(record: logging.LogRecord) -> bool:
        return _NOISE[record.name] not in record.getMessage()

    with _LOADING:
        for name in _NOISE:
            logging.getLogger(name).addFilter(is_news)
        previous = set_tqdm_hook(lambda bar, args, options: bar(*args, **options | {"disable": True}))
        try:
            yield
        finally:
            set_tqdm_hook(previous)
            for name in _NOISE:
                logging.getLogger(name).removeFilter(is_news)
