"""How the corpus studies count: their tokens, and the one human caption that they set against a machine's."""

import random
import re
import unicodedata

from .inputs import one_line

# "dog's" is "dog" and "'s", and each mark of punctuation is a token, as in the published figures.
_TOKEN = re.compile(r"\w+(?=n't\b)|n't\b|'(?:s|m|d|re|ve|ll)\b|\w+|\S")


def corpus_tokens(caption: str) -> list[str]:
    """The lower-cased words and punctuation of `caption`."""
    return _TOKEN.findall(unicodedata.normalize("NFC", one_line(caption)).lower().replace("\u2019", "'"))


def one_reference_each(references: list[list[str]], seed: int) -> dict[int, str]:
    """A seeded choice of one reference for each image that has any but blanks, by the image's place."""
    chooser = random.Random(seed)
    written = ([caption for caption in group if caption.strip()] for group in references)
    return {place: chooser.choice(group) for place, group in enumerate(written) if group}
