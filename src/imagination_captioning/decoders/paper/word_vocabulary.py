"""The vocabulary of the paper's generators: whole words from the training captions, ignoring case."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from ...decoding.rules.drafts import STOP
from ...decoding.rules.plain import DICTATED_KEYWORDS
from ...decoding.vocabulary import Vocabulary
from ...text.words import WORD, split_words

START, UNKNOWN, END, PAUSE = _SPECIAL_TOKENS = range(4)

_TOKEN = re.compile(rf"({WORD.pattern})|[,.;:!?][\s,.;:!?]*")


class WordVocabulary(Vocabulary):
    """A vocabulary of whole words. A final full stop becomes `END`, and other punctuation a comma."""

    def __init__(self, words: Sequence[str]) -> None:
        numbered = list(enumerate(words, len(_SPECIAL_TOKENS)))
        pieces = {END: STOP, PAUSE: ",", **{token: f" {word}" for token, word in numbered}}
        super().__init__(pieces, [END], self.size_for(words))
        self._by_word = {word.lower(): token for token, word in numbered}

    @staticmethod
    def size_for(words: Sequence[str]) -> int:
        return len(_SPECIAL_TOKENS) + len(words)

    def unknown_words(self, captions: Iterable[str]) -> set[str]:
        return {word for caption in captions for word in split_words(caption)} - self._by_word.keys()

    def tokenize(self, text: str) -> list[int]:
        tokens = [
            self._by_word.get(word.lower(), UNKNOWN) if word else PAUSE for word in _TOKEN.findall(text)
        ]
        return [*tokens[:-1], END] if text.endswith(STOP) else tokens


def commonest_words(captions: Iterable[str], most: int) -> list[str]:
    """Return the `most` commonest words, plus those of the keywords that decoding may force.

    Each has its commonest capitalisation in mid-sentence.
    """
    counts: Counter[str] = Counter()
    spellings: dict[str, Counter[str]] = defaultdict(Counter)
    for caption in captions:
        for index, word in enumerate(WORD.findall(caption)):
            counts[word.lower()] += 1
            if index:
                spellings[word.lower()][word] += 1
    words = [*(word for word, _ in counts.most_common(most)), *"".join(DICTATED_KEYWORDS).split()]
    return [
        max(spellings[word], key=spellings[word].__getitem__, default=word) for word in dict.fromkeys(words)
    ]
