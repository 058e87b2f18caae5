"""Load one captioner's backbones, all on its device and in its precision."""

from dataclasses import dataclass, field
from typing import Any

import torch

from .backbone import Backbone
from .dual_encoder import DualEncoder
from .int8 import quantize
from .language_model import LanguageModel
from .trunk import Trunk, load_trunk


@dataclass
class BackboneLoader:
    """Loads backbones. With `int8`, each encoder is quantized before the next loads, to limit peak memory."""

    device: torch.device
    dtype: torch.dtype
    int8: bool
    hub_options: dict[str, Any]
    _dual_encoders: dict[Backbone, DualEncoder] = field(default_factory=dict)

    def dual_encoder(self, backbone: Backbone) -> DualEncoder:
        """Load a dual encoder only once, so that the scorer and the paper's decoders can share it."""
        if backbone not in self._dual_encoders:
            encoder = DualEncoder.load(backbone, self.dtype, **self.hub_options).to(self.device)
            if self.int8:
                quantize(encoder)
            self._dual_encoders[backbone] = encoder
        return self._dual_encoders[backbone]

    def language_model(self, backbone: Backbone) -> LanguageModel:
        """Load a trunk's language model without its vision tower."""
        trunk = load_trunk(backbone, self.dtype, vision_layers=False, **self.hub_options)
        return trunk.language_model.to(self.device)

    def trunk(self, backbone: Backbone) -> Trunk:
        trunk = load_trunk(backbone, self.dtype, **self.hub_options)
        for part in trunk:
            part.to(self.device)
        if self.int8:
            quantize(trunk.image_encoder.vision)
        return trunk
