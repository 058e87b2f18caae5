"""The frozen backbones' features of each image, computed once and stored on disk.

Every image has its own safetensors file, which is written atomically. So a run can be killed and resumed,
several runs can fill one cache at once, and reading an image's features reads nothing else. A damaged file
counts as missing, and so is encoded again.
"""

import hashlib
import os
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import torch
from huggingface_hub import constants
from safetensors import SafetensorError
from torch import Tensor

from ..backbones.backbone import Backbone
from ..backbones.devices import dtype_named, name_of_dtype, usable_device
from ..backbones.dual_encoder import DualEncoder
from ..backbones.patches import PatchEncoder
from ..backbones.tower import Tower
from ..backbones.trunk import TrunkEncoder
from ..pictures.images import load_image
from ..pictures.sources import open_regular_file
from ..pictures.views import view_of
from ..storage.checked_tensors import CHECKSUM, load_checked, save_checked
from .legacy_entries import has_blank_bytes, was_computed_in_bfloat16

# Increase this when the same image and backbone would get different features, as with new preprocessing.
FORMAT_VERSION = 1

DTYPES = ("auto", "float32", "bfloat16")  # the choices that commands accept


def image_key(image: str | os.PathLike[str]) -> str:
    """Return the file's SHA-256, so that a copied or moved image is a cache hit and an edited one is not."""
    with open_regular_file(Path(image)) as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


class Outcome(NamedTuple):
    """The result of `FeatureCache.fill` for one image."""

    image: str
    status: str  # "encoded", "cached" or "failed"
    key: str = ""
    error: str = ""


class FeatureFiles:
    """A folder of one backbone's features in one dtype, with a file per key. Subclasses pick the features.

    `dtype` is the one in which the backbone computes. It is part of the path, because it changes the values.
    """

    KIND: ClassVar[str]
    MODEL: ClassVar[type[TrunkEncoder | PatchEncoder | Tower | DualEncoder]]
    MAIN_TENSOR: ClassVar[str] = "features"

    def __init__(
        self, backbone: Backbone, root: Path | None = None, device: str | None = None, dtype: str = "float32"
    ) -> None:
        self.backbone = backbone.pinned()
        self.device = usable_device(device)
        self.dtype = dtype_named(dtype, self.device)
        self.commit = commit_of(self.backbone)
        self.folder = cache_folder(root) / self.KIND / self.commit / name_of_dtype(self.dtype)

    def __contains__(self, key: str) -> bool:
        return bool(_load(self.folder, key) or self._legacy_entry(key))

    def unload(self) -> None:
        """Free the backbone's memory. Reading from the cache does not need the backbone."""
        vars(self).pop("_model", None)

    def _read(self, key: str) -> dict[str, Tensor]:
        if entry := _load(self.folder, key) or self._legacy_entry(key):
            return entry
        raise KeyError(f"{key} is not in {self.folder}. `imagine data encode` fills it.")

    def _legacy_entry(self, key: str) -> dict[str, Tensor] | None:
        """Return the entry in the older layout, without a dtype, unless it is less precise than ours."""
        entry = _load(self.folder.parent, key)
        if entry and self.dtype != torch.bfloat16 and was_computed_in_bfloat16(entry[self.MAIN_TENSOR]):
            return None
        return entry

    def _write(self, key: str, tensors: dict[str, Tensor]) -> None:
        for tensor in tensors.values():
            if not tensor.isfinite().all():
                raise ValueError(f"{self.backbone.name}: its features are not finite in {tensor.dtype}.")
        metadata = {"format_version": str(FORMAT_VERSION), "backbone": self.backbone.name}
        file = _file(self.folder, key)
        file.parent.mkdir(parents=True, exist_ok=True)
        save_checked(file, tensors, metadata)

    @cached_property
    def _model(self) -> Any:
        return self.MODEL.load(self.backbone, self.dtype).to(self.device)


class FeatureCache(FeatureFiles):
    """A cache of image features, keyed by `image_key`."""

    STORED_AS: ClassVar[torch.dtype]

    def __getitem__(self, key: str) -> Tensor:
        """The image's features, in float32."""
        return self._read(key)[self.MAIN_TENSOR].float()

    def fill(self, images: Iterable[str], batch_size: int | None = None, view: int = 0) -> Iterator[Outcome]:
        """Encode the images that are not cached yet. The backbone is loaded only if there are any.

        A `view` other than 0 encodes a crop of each image instead, under a key of its own.
        """
        # Batches are no faster on a CPU, and an interrupted run would lose a whole batch.
        batch_size = batch_size or (1 if self.device.type == "cpu" else 32)
        pixels: dict[str, Tensor] = {}
        waiting: list[Outcome] = []
        for path in images:
            try:
                key = image_key(path) + f"-{view}" * bool(view)
                image = None if key in pixels or key in self else load_image(path)
            except OSError as error:
                yield Outcome(
                    path, "failed", error=f"{path}: {error.strerror}" if error.errno else str(error)
                )
                continue
            if image is not None:
                pixels[key] = self._model.prepare(view_of(image, view, key))
            outcome = Outcome(path, "cached" if image is None else "encoded", key)
            if key not in pixels:
                yield outcome
                continue
            waiting.append(outcome)  # reported only once it is on disk
            if len(pixels) == batch_size:
                self._store(pixels)
                yield from waiting
                pixels, waiting = {}, []
        if pixels:
            self._store(pixels)
            yield from waiting

    def _store(self, pixels: dict[str, Tensor]) -> None:
        with torch.inference_mode():
            batch = self._encode(torch.stack(list(pixels.values()))).to("cpu", self.STORED_AS)
        for key, features in zip(pixels, batch, strict=True):
            self._write(key, {self.MAIN_TENSOR: features})

    def _encode(self, pixels: Tensor) -> Tensor:
        """Encode `[images, 3, size, size]` into one tensor of features for each image."""
        return self._model.encode(pixels)


class TrunkFeatures(FeatureCache):
    """The image tokens that the adapter decoders read: `[64, 576]` for SmolVLM-256M."""

    KIND = "trunk"
    MODEL = TrunkEncoder
    STORED_AS = torch.float16  # more precise than the backbone's own bfloat16, at the same size


class PatchFeatures(FeatureCache):
    """The patches that a projector reads: `[196, 1536]` for SigLIP base."""

    KIND = "patches"
    MODEL = PatchEncoder
    STORED_AS = torch.float16


class TowerFeatures(FeatureCache):
    """The image tokens that the paper's decoders read: `[196, 768]` for SigLIP base."""

    KIND = "tower"
    MODEL = Tower
    STORED_AS = torch.float16


class TowerPixels(TowerFeatures):
    """The input pixels of a vision tower that is being trained: `[3, 224, 224]` for SigLIP base."""

    KIND = "tower-pixels"

    def _encode(self, pixels: Tensor) -> Tensor:
        return pixels


class DualEncoderFeatures(FeatureCache):
    """The unit-length image embedding that the scorer reads: `[768]` for SigLIP base."""

    KIND = "dual-encoder"
    MODEL = DualEncoder
    STORED_AS = torch.float32

    def _encode(self, pixels: Tensor) -> Tensor:
        return self._model.embed_images(pixels)


def cache_folder(root: Path | None) -> Path:
    root = root or Path(constants.HF_ASSETS_CACHE, "imagination-captioning", "features")
    return root / f"v{FORMAT_VERSION}"


def commit_of(backbone: Backbone) -> str:
    """Return a pinned backbone's commit hash or, for a local folder, a hash of its files."""
    if backbone.revision:
        return backbone.revision
    folder = Path(backbone.name)
    files = sorted([*folder.glob("*.json"), *folder.glob("*.safetensors")])
    return hashlib.sha256("".join(map(image_key, files)).encode()).hexdigest()[:40]


def _file(folder: Path, key: str) -> Path:
    return folder / key[:2] / f"{key}.safetensors"


def _load(folder: Path, key: str) -> dict[str, Tensor] | None:
    try:
        tensors, metadata = load_checked(_file(folder, key))
    except (FileNotFoundError, SafetensorError):
        return None
    return tensors if CHECKSUM in metadata or not any(map(has_blank_bytes, tensors.values())) else None
