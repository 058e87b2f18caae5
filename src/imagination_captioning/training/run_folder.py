"""A training run's output folder: its record, and the state from which an interrupted run resumes.

Each file is written atomically. Unlike accelerate's own saved states, none is a pickle.
"""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from filelock import FileLock, Timeout
from safetensors import SafetensorError, safe_open
from torch import Tensor

from ..backbones.downloads import WEIGHTS_FILE
from ..likenesses.bank import BANK_FILES
from ..storage.atomic import atomic_path
from ..storage.checked_tensors import load_checked, save_checked
from ..storage.text_files import read_json

# Version 2 changed no field, but the meaning of some settings: see `TrainingSettings.as_in_version_1`.
FORMAT_VERSION = 2

_MODEL_FILES = ("config.json", WEIGHTS_FILE, "README.md")


class RunFolder:
    """One run's folder. `identity` is everything that its result depends on, and must match to resume."""

    def __init__(self, path: Path, identity: dict[str, Any], *, overwrite: bool) -> None:
        self.path = path
        self.identity = json.loads(json.dumps(identity))  # as it will be read back
        self._overwrite = overwrite
        self._record = path / "training.json"
        self._state = path / "resume.safetensors"
        self._weights_file = path / WEIGHTS_FILE
        self._check(is_complete=False)
        # A run keeps its version until it is replaced, so that it can be resumed any number of times.
        stored = self._stored_record()
        self.version: int = stored["format_version"] if self._continues(stored) else FORMAT_VERSION

    def add_to_identity(self, **facts: Any) -> None:
        """Add facts that are slow to compute. They come last, so a wrong folder is rejected early."""
        self.identity |= facts
        self._check(is_complete=True)

    def finished_history(self) -> list[dict[str, float]] | None:
        """Return the validation history if this same run has already finished, and otherwise None."""
        record = self._stored_record()
        is_whole = all((self.path / name).is_file() for name in _MODEL_FILES) and not self._damaged_files()
        return record.get("history") if is_whole and record.get("identity") == self.identity else None

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Lock the folder for this run. Only one rank does so, and only that rank writes to it."""
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(self.path / ".lock").acquire(blocking=False)
        except Timeout:
            raise OSError(f"{self.path}: another run is training into this folder.") from None
        with lock:
            damaged = self._damaged_files()
            if damaged or self._stored_record().get("identity") != self.identity:
                for file in (self._state, *damaged):
                    file.unlink(missing_ok=True)
            self._write_record(history=None)
            yield

    def save_state(self, optimizer: torch.optim.Optimizer, progress: dict[str, Any]) -> None:
        """Save the optimizer's weights and moments, with `progress`. Frozen weights are not included."""
        tensors = {}
        for index, weight in enumerate(_weights(optimizer)):
            for name, tensor in {"weight": weight, **optimizer.state.get(weight, {})}.items():
                tensors[f"{index}.{name}"] = tensor
        save_checked(self._state, tensors, {"progress": json.dumps(progress)})

    def load_state(self, optimizer: torch.optim.Optimizer) -> dict[str, Any] | None:
        """Restore the weights and moments that `save_state` saved, and return its `progress`."""
        if not self._state.exists():
            return None
        try:
            tensors, metadata = load_checked(self._state)
        except SafetensorError as error:
            raise ValueError(f"{self._state}: damaged ({error}). Delete it to start again.") from None
        moments: dict[int, dict[str, Tensor]] = defaultdict(dict)
        for key, tensor in tensors.items():
            position, _, name = key.partition(".")
            moments[int(position)][name] = tensor.clone()
        for index, weight in enumerate(_weights(optimizer)):
            weight.data.copy_(moments[index].pop("weight"))
        optimizer.load_state_dict(optimizer.state_dict() | {"state": dict(moments)})
        return json.loads(metadata["progress"])

    def finish(self, history: list[dict[str, float]]) -> None:
        self._write_record(history=history, weights_sha256=_sha256(self._weights_file))
        self._state.unlink(missing_ok=True)

    def _check(self, *, is_complete: bool) -> None:
        if self.path.is_file():
            raise NotADirectoryError(f"{self.path}: this is a file, and the output is a folder.")
        if self._overwrite:
            return
        stored = self._stored_record().get("identity")
        if stored is None:
            if taken := [
                name
                for name in (*_MODEL_FILES, *BANK_FILES, self._record.name)
                if (self.path / name).exists()
            ]:
                raise FileExistsError(f"{self.path / taken[0]} exists. Pass --overwrite to replace it.")
            return
        # Once the identity is complete, an optional setting that only the stored run has also counts.
        names = self.identity | stored if is_complete else self.identity
        if changed := [name for name in names if stored.get(name) != self.identity.get(name)]:
            raise FileExistsError(
                f"{self.path} holds a run that differs in {', '.join(changed)}. "
                "Choose another --output, or pass --overwrite to replace it."
            )
        if damaged := self._damaged_files():
            raise ValueError(f"{damaged[0]}: damaged since it was saved. Pass --overwrite to train again.")

    def _damaged_files(self) -> list[Path]:
        """Return the checkpoint's unusable files. The config need only parse, since users may edit it."""
        checks = {self.path / "config.json": read_json, self._weights_file: self._check_weights}
        damaged = []
        for file, check in checks.items():
            try:
                if file.is_file():
                    check(file)
            except (ValueError, SafetensorError):
                damaged.append(file)
        return damaged

    def _check_weights(self, file: Path) -> None:
        with safe_open(file, "pt"):  # checks the header against the file's length
            if self._stored_record().get("weights_sha256") not in (None, _sha256(file)):
                raise SafetensorError("its checksum does not match")

    def _continues(self, record: dict[str, Any]) -> bool:
        """Whether `record` is of a run with these settings."""
        settings = {name: value for name, value in (record.get("identity") or {}).items() if name != "data"}
        return settings == self.identity

    def _stored_record(self) -> dict[str, Any]:
        record = read_json(self._record) if self._record.exists() else None
        if isinstance(record, dict) and record.get("format_version") in range(1, FORMAT_VERSION + 1):
            return record
        return {}

    def _write_record(self, **outcome: Any) -> None:
        record = {"format_version": self.version, "identity": self.identity, **outcome}
        with atomic_path(self._record) as scratch:
            scratch.write_text(json.dumps(record, indent=2) + "\n")


def _sha256(file: Path) -> str:
    return hashlib.sha256(file.read_bytes()).hexdigest()


def _weights(optimizer: torch.optim.Optimizer) -> list[Tensor]:
    return [weight for group in optimizer.param_groups for weight in group["params"]]
