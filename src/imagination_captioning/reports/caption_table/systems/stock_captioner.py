"""Any `image-text-to-text` model as a row, through transformers' own pipeline and beam search."""

import hashlib
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
from transformers import pipeline

from ....backbones.backbone import SMOLVLM, backbone_named, quiet_loading
from ....backbones.devices import dtype_named, name_of_dtype
from ....configuration import ImaginationConfig
from ....data.spec import DataSpec
from ....features.feature_cache import commit_of
from ....pictures.images import load_image
from ....presets import find_model
from ....version import __version__
from ..comparison import Comparison
from ..references import Referenced
from .base import Captions, Machine, System, saved_or_written

_MOST_TOKENS = 65  # the paper's maximum caption length


class StockCaptioner(System):
    kind = "stock"

    def __init__(self, name: str, comparison: Comparison, machine: Machine) -> None:
        self._backbone = backbone_named(find_model(name), SMOLVLM).pinned()
        self._machine = machine
        self.settings = {
            "revision": commit_of(self._backbone),
            "dtype": name_of_dtype(dtype_named(machine.dtype, torch.device(machine.device))),
            "prompt": comparison.prompt,
            "beams": comparison.beams,
        }

    def write(self, spec: DataSpec, images: Sequence[Referenced]) -> list[Captions]:
        described = __version__, self.settings, torch.device(self._machine.device).type
        run = hashlib.sha256(ascii(described).encode()).hexdigest()[:16]
        return saved_or_written([each.path for each in images], run, self._machine.cache, self._write)

    def _write(self, paths: list[str]) -> Iterator[Captions]:
        for path in self._machine.track(paths, len(paths), Path(self._backbone.name).name):
            search = {"num_beams": self.settings["beams"], "do_sample": False, "max_new_tokens": _MOST_TOKENS}
            (result,) = self._pipeline(**self._inputs(path), return_full_text=False, generate_kwargs=search)
            yield {"generated_text": " ".join(result["generated_text"].split())}

    def _inputs(self, path: str) -> dict[str, Any]:
        """Return the pipeline's inputs. A chat model needs a prompt, but other models caption without one."""
        image, prompt = load_image(path), self.settings["prompt"]
        if not getattr(self._pipeline.processor, "chat_template", None):
            return {"images": image, "text": prompt or ""}
        request = {"type": "text", "text": prompt or ImaginationConfig.literal_prompt}
        return {"text": [{"role": "user", "content": [{"type": "image", "image": image}, request]}]}

    @cached_property
    def _pipeline(self) -> Any:
        with quiet_loading():
            loaded: Any = pipeline(
                "image-text-to-text",
                model=self._backbone.name,
                revision=self._backbone.revision,
                dtype=self.settings["dtype"],
                device=self._machine.device,
                trust_remote_code=False,
                model_kwargs={"use_safetensors": True},
            )
        if hasattr(loaded.processor.image_processor, "do_image_splitting"):  # one tile, like our captioners
            loaded.processor.image_processor.do_image_splitting = False
        return loaded
