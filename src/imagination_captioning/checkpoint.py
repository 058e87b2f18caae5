"""Name a model in a few bytes, from which any worker can load exactly the same weights."""

import hashlib
import os
from pathlib import Path
from typing import NamedTuple, Self

from .backbones.downloads import WEIGHTS_FILE
from .likenesses.bank import BANK_FILES
from .loading import checkpoint_folder
from .presets import PRESETS, SHIPPED_JUDGE, SHIPPED_SCORER, find_scorer

_SHIPPED = (*PRESETS, SHIPPED_SCORER, SHIPPED_JUDGE)


class Checkpoint(NamedTuple):
    name: str  # a shipped model's name, an absolute path or a Hub id
    revision: str | None  # the commit of a Hub id
    digest: str

    @classmethod
    def named(cls, model: str | os.PathLike[str]) -> Self:
        name = os.fspath(model)
        is_local = Path(find_scorer(name)).is_dir()
        folder = checkpoint_folder(name)
        if is_local and name not in _SHIPPED:
            name = str(folder.resolve())
        revision = None if is_local else folder.name  # a snapshot is named by its commit
        return cls(name, revision, _digest(folder))

    @property
    def label(self) -> str:
        """The name and the hash, such as default@0a1b2c3d4e5f. It has no path, since it may be published."""
        return f"{Path(self.name).name if Path(self.name).is_absolute() else self.name}@{self.digest}"

    def folder(self) -> Path:
        return checkpoint_folder(self.name, self.revision)

    def verified_name(self) -> str:
        """Return what to load, unless this machine has other weights under the name."""
        folder = self.folder()
        if (found := _digest(folder)) != self.digest:
            raise ValueError(
                f"{self.name}: its weights here ({found}) are not those of the job ({self.digest})."
            )
        return str(folder) if self.revision else self.name


def _digest(folder: Path) -> str:
    """Hash all that decides a model's results: its config, its weights and any bank."""
    digest = hashlib.sha256()
    for path in (folder / name for name in ("config.json", WEIGHTS_FILE, *BANK_FILES)):
        if path.is_file():
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:12]
