"""The paper's nearest-neighbour baseline (NN), which copies a caption of the most similar training image."""

from collections.abc import Sequence
from random import Random

import torch

from ....data.spec import DataSpec
from ....features.image_features import ImageFeatures
from ....text.similes import is_imaginative
from ..comparison import Comparison
from ..references import Referenced, draw_images
from .base import Captions, System

NN = "nn"

_USABLE = {
    "generated_text": lambda caption: True,
    "literal": lambda caption: not is_imaginative(caption),
    "imaginative": is_imaginative,
}


class NearestNeighbour(System):
    """The NN baseline. For a forced style, it uses the nearest image that has a caption in that style."""

    kind = NN

    def __init__(self, comparison: Comparison, features: ImageFeatures) -> None:
        self._comparison, self._features = comparison, features
        self.settings = {"limit": comparison.nn_limit, "seed": comparison.seed, "by": features.backbone.name}

    def write(self, spec: DataSpec, images: Sequence[Referenced]) -> list[Captions]:
        neighbours = self._neighbours(spec)
        embeddings = self._features.images(each.path for each in neighbours)
        written: list[dict[str, str]] = [{} for _ in images]
        for key, is_usable in _USABLE.items():
            indices = [index for index, each in enumerate(neighbours) if any(map(is_usable, each.references))]
            among = embeddings[torch.tensor(indices, dtype=torch.long)]
            for image, captions in zip(images, written, strict=True):
                cosines = among @ self._features.images([image.path])[0]
                two = (neighbours[indices[best]] for best in cosines.topk(min(2, len(indices))).indices)
                # On the train split, the nearest image is the image itself, so skip it.
                if nearest := next((each for each in two if each.path != image.path), None):
                    random = Random(f"{self._comparison.seed}/{image.image_id}")
                    captions[key] = random.choice([*filter(is_usable, nearest.references)])
        if not all(written):
            raise ValueError(f"{spec}: nn needs a training picture other than the one that it captions.")
        return list(written)

    def _neighbours(self, spec: DataSpec) -> list[Referenced]:
        sources = [*map(DataSpec.parse, self._comparison.training_data)] or [spec]
        merged: dict[str, Referenced] = {}
        for source in sources:
            for each in draw_images(source, "train", self._comparison.nn_limit):
                merged.setdefault(each.path, each._replace(references=[])).references.extend(each.references)
        self._features.encode_images(merged)
        if not (readable := [each for path, each in merged.items() if path in self._features.keys]):
            raise ValueError(f"{sources[0]}: nn needs training pictures, and none could be read.")
        return readable
