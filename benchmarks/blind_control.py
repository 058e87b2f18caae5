"""Measure how well IdC-II's negative samples can be told from real captions without the image.

    python benchmarks/blind_control.py artemis:DIR

Each judge picks the real caption of a pair from the text alone. Chance level is 0.5, and a tie counts half.
The word judge is naive Bayes on unigrams and bigrams, fitted on the train split. Results use the test split.
"""

import math
import sys
from collections import Counter
from collections.abc import Callable, Iterable
from itertools import pairwise

from imagination_captioning.data.fakes import FAKE_KINDS
from imagination_captioning.data.spec import DataSpec
from imagination_captioning.text.words import split_words


def grams(caption: str) -> list[object]:
    words = ["<", *split_words(caption), ">"]
    return [*words, *pairwise(words)]


def word_judge(real: Iterable[str], fake: Iterable[str]) -> Callable[[str], float]:
    in_real, in_fake = (Counter(gram for caption in side for gram in grams(caption)) for side in (real, fake))
    return lambda caption: sum(math.log((in_real[gram] + 1) / (in_fake[gram] + 1)) for gram in grams(caption))


def accuracy(judge: Callable[[str], float], real: Iterable[str], fake: Iterable[str]) -> float:
    margins = [judge(first) - judge(second) for first, second in zip(real, fake, strict=True)]
    return sum((margin > 0) + (margin == 0) / 2 for margin in margins) / len(margins)


def main(data: str) -> None:
    for fakes in ("paper", "hard"):
        splits = DataSpec.parse(data).load("idc-ii", fakes=fakes)
        train, test = splits["train"].to_dict(), splits["test"].to_dict()
        for kind in FAKE_KINDS:
            longer = accuracy(lambda caption: len(split_words(caption)), test["caption"], test[kind])
            words = accuracy(word_judge(train["caption"], train[kind]), test["caption"], test[kind])
            print(f"{fakes:5} {kind:17} longer {longer:.3f}  shorter {1 - longer:.3f}  words {words:.3f}")


if __name__ == "__main__":
    main(sys.argv[1])
