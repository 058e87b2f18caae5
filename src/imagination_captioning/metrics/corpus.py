"""The corpus-level metrics' tokenizer, and their choice of one human caption per image to compare with."""

import random
import re
import unicodedata

from .inputs import one_line

# "dog's" splits into "dog" and "'s", and each punctuation mark is a token, as in the published results.
_TOKEN = re.compile(r"\w+(?=n't\b)|n't\b|'(?:s|m|d|re|ve|ll)\b|\w+|\S")


def corpus_tokens(caption: str) -> list[str]:
    """The lower-cased words and punctuation of `caption`."""
    return _TOKEN.findall(unicodedata.normalize("NFC", one_line(caption)).lower().replace("\u2019", "'"))


def one_reference_each(references: list[list[str]], seed: int) -> dict[int, str]:
    """Choose one non-blank reference at random for each image that has one, keyed by the image's index."""
    chooser = random.Random(seed)
    written = ([caption for caption in group if caption.strip()] for group in references)
    return {index: chooser.choice(group) for index, group in enumerate(written) if group}
