"""The judge's examples: graded similes whose images were found, and the evidence about each."""

import warnings
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, Self

import torch
from torch import Tensor

from ...backbones.progress import Track
from ...data.grades import OPEN_GRADES, Graded, read_grades
from ...data.spec import DataSpec
from ...data.splits import PAPER_SEED, seeded_uniform
from ...files.folder import Folder
from ...likenesses.search import Search
from ...scoring.aptness.claims import Claim, sound_claim
from ...scoring.aptness.evidence import Evidence, gather_evidence
from .settings import AptnessSettings

_HELD_OUT_SHARE = 0.1


class GradedImage(NamedTuple):
    image_id: str
    path: str
    claims: list[Claim]
    grades: list[int]


class Examples(NamedTuple):
    evidence: Evidence
    grades: Tensor  # [claims]
    images: Tensor  # [claims]: the number of each one's image

    @classmethod
    def gather(
        cls, images: Sequence[GradedImage], embeddings: Mapping[str, Tensor], search: Search, track: Track
    ) -> Self:
        """Hide the likenesses that were written for each image, since a user's image will have none."""
        each = [
            gather_evidence(search, search.sight(embeddings[image.path], image.image_id), image.claims)
            for image in track(images, len(images), "Evidence")
        ]
        return cls(
            Evidence(*map(torch.cat, zip(*each, strict=True))),
            torch.tensor([grade for image in images for grade in image.grades]),
            torch.tensor([number for number, image in enumerate(images) for _ in image.grades]),
        )


def graded_images(settings: AptnessSettings) -> list[GradedImage]:
    """Return the images of the grades, without the similes that the judge gives 0 by rule."""
    table = Path(settings.grades).expanduser() if settings.grades else OPEN_GRADES
    graded: dict[str, list[Graded]] = defaultdict(list)
    for row in read_grades(table):
        graded[row.image].append(row)

    specs = map(DataSpec.parse, settings.data)
    folders = [Folder(Path(spec.data_dir).expanduser()) for spec in specs if spec.data_dir]
    images = [
        _graded_image(name, path, rows)
        for name, rows in graded.items()
        if (path := next(filter(None, (folder.find_image(name) for folder in folders)), None))
    ]
    if not images:
        config = "custom" if settings.grades else "open"
        raise ValueError(f"{table}: none of its images was found. Give --data {config}:DIR.")
    if len(images) < len(graded):
        warnings.warn(f"{table}: {len(graded) - len(images):,} of its images were not found.", stacklevel=1)
    return [image for image in images if image.claims]


def hold_out(images: Sequence[GradedImage]) -> tuple[list[GradedImage], list[GradedImage]]:
    """Split the images into those to train on and those to validate on."""
    shuffled = sorted(images, key=lambda image: seeded_uniform(f"held out:{image.image_id}", PAPER_SEED))
    count = max(1, int(_HELD_OUT_SHARE * len(images)))
    return shuffled[count:], shuffled[:count]


def _graded_image(name: str, path: str, rows: Sequence[Graded]) -> GradedImage:
    sound = [(claim, row.grade) for row in rows if (claim := sound_claim(row.simile))]
    return GradedImage(name, path, [claim for claim, _ in sound], [grade for _, grade in sound])
