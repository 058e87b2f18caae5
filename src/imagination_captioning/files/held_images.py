"""Write out the images that a tar or a Parquet file holds, since the models and the datasets take paths."""

from pathlib import Path

import filetype

from ..storage.atomic import atomic_path
from .caption_reading import Reading


def unpack_images(reading: Reading, folder: Path) -> dict[str, str]:
    """Write the images that `folder` lacks, and return each one's path by the place of its captions."""
    paths = {}
    for number, (place, image) in enumerate(reading.held_images() if reading.held_images else ()):
        # Numbered, since a name inside an archive may point anywhere.
        path = folder / f"{number}.{filetype.guess_extension(image) or 'image'}"
        if not path.exists():
            folder.mkdir(parents=True, exist_ok=True)
            with atomic_path(path) as scratch:
                scratch.write_bytes(image)
        paths[place] = str(path)
    return paths
