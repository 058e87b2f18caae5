"""ArtEmis (Achlioptas et al. 2021): people's explanations of the emotions that WikiArt paintings evoke.

Its second release (Mohamed et al. 2022) adds Contrastive.csv, whose columns include the first's.
"""

import unicodedata
from pathlib import Path

from ...files.folder import Folder
from ...storage.tables import read_table
from ...terms import RESEARCH_ONLY
from ...text.similes import is_imaginative
from ...text.words import split_words
from ..records import CaptionedImage
from .source import Source

_COLUMNS = {name: (name,) for name in ("art_style", "painting", "emotion", "utterance")}
_MOST_WORDS = 63


def _read(folder: Folder, files: list[Path]) -> list[CaptionedImage]:
    release = next((file for file in files if "release" in file.name.lower()), files[0])
    images: dict[str, CaptionedImage] = {}
    for row in read_table(release, _COLUMNS):
        if not row.text("painting"):
            raise row.error("the row names no painting")
        name = unicodedata.normalize("NFC", f"{row.text('art_style')}/{row.text('painting')}")
        if name not in images:
            images[name] = CaptionedImage("artemis", name, find_painting(folder, name))
        if _passes_filters(row.text("utterance"), row.text("emotion")):
            images[name].add(row.text("utterance"))
        else:
            images[name].discarded += 1
    return list(images.values())


def find_painting(folder: Folder, name: str) -> str | None:
    """Return the path of the painting whose `name` is STYLE/PAINTING, or None if it is missing."""
    return folder.find_image(f"wikiart/{name}.jpg") or folder.find_image(name)


def _passes_filters(utterance: str, emotion: str) -> bool:
    """Apply the filters that the paper's authors used, although the paper does not mention them."""
    if emotion.lower() == "something else" and is_imaginative(utterance):
        return False
    return len(split_words(utterance)) <= _MOST_WORDS


ARTEMIS = Source(
    name="artemis",
    description="ArtEmis: captions of WikiArt paintings. Non-commercial research only.",
    expects="artemis_dataset_release_v0.csv (or v2's Contrastive.csv) and wikiart/STYLE/PAINTING.jpg. "
    "Accept the licence and get the CSV at https://www.artemisdataset.org",
    caption_files=r"artemis.*\.csv",
    # Its makers say to put it beside the first release. Reading both would move paintings between the splits.
    other_release=r"contrastive\.csv",
    read=_read,
    terms=RESEARCH_ONLY,
)
