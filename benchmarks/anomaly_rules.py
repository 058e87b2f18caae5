"""Measure the anomaly rules' recall and false positives, against definitions that share no code with them.

python benchmarks/anomaly_rules.py --machine RESULTS.json ... --human ANNOTATIONS.json ARTEMIS.csv

Only the held-out half of the data is used. When you change a rule, pass --tuning to use the other half.
"""

import argparse
import random
import re
import zlib
from itertools import pairwise
from pathlib import Path

import spacy
from spacy.tokens import Doc, Span

from imagination_captioning.files.caption_reading import read_captions
from imagination_captioning.text.anomalies import is_unfinished, never_ends, stutters
from imagination_captioning.text.similes import find_keyword, is_imaginative


def in_half(key: str, tuning: bool) -> bool:
    return zlib.crc32(key.encode()) % 2 == (0 if tuning else 1)


def has_plain_stutter(parse: Doc) -> bool:
    """Whether two noun phrases are equal except for articles, with only a comma or "and" between them."""

    def words(span: Span) -> list[str]:
        return [token.lower_ for token in span if token.lower_ not in ("a", "an", "the")]

    return any(
        parse[first.end : second.start].text.lower().replace(" ", "") in (",", "and", ",and")
        and words(first) == words(second)
        for first, second in pairwise(parse.noun_chunks)
    )


def show(what: str, hits: list[bool]) -> None:
    if hits:
        print(f"{what}: {sum(hits):,} of {len(hits):,} ({sum(hits) / len(hits):.2%})")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--machine", type=Path, nargs="+", required=True)
    parser.add_argument("--human", type=Path, nargs="+", required=True)
    parser.add_argument("--spacy-model", default="en_core_web_sm")
    parser.add_argument("--tuning", action="store_true")
    arguments = parser.parse_args()

    machine = sorted({caption.text for path in arguments.machine for caption in read_captions(path).captions})
    joined = [text for text in machine if re.search(r",|\band\b", text) and in_half(text, arguments.tuning)]
    parses = spacy.load(arguments.spacy_model, exclude=["ner", "lemmatizer"]).pipe(joined)
    plain = [parse.text for parse in parses if has_plain_stutter(parse)]
    show("Plain stutters found", [stutters(text) for text in plain])
    for text in plain:
        if not stutters(text):
            print(f"  missed: {text}")

    chooser = random.Random(0)
    for path in arguments.human:
        # Split by image. The last of a caption's names is COCO's image id, or ArtEmis's painting name.
        texts = [
            text for text, names, *_ in read_captions(path).captions if in_half(names[-1], arguments.tuning)
        ]
        show(f"{path.name}: stutter or never-ending", [stutters(text) or never_ends(text) for text in texts])
        show("  unfinished", [is_unfinished(text) for text in texts])
        similes = [text[: find_keyword(text)[1]] + "." for text in texts if is_imaginative(text)]
        show("  found, when cut after a simile's keyword", [is_unfinished(text) for text in similes])
        worded = [words for text in texts if len(words := text.split()) > 3]
        cut = [" ".join(words[: chooser.randrange(2, len(words))]) for words in worded]
        show("  found, when cut after any word", [is_unfinished(text) for text in cut])


if __name__ == "__main__":
    main()
