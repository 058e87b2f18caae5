"""What a program left in a caption: a decoder's control tokens, or the brackets of a printed list."""

import re
from collections import Counter
from collections.abc import Sequence

# "<unk>" and "<PERSON>" are not among them, since each stands for a word.
_CONTROL = "s|bos|eos|sos|eot|start|end|pad|cls|sep|image|(?:start|begin|end)_of_[a-z]{1,20}"
MARKER = re.compile(
    rf"</?(?:{_CONTROL})>|\[(?:{_CONTROL})(?<!\[s)\]|<\|[^\s|]{{1,40}}\|>|(?:start|end)seq\b", re.IGNORECASE
)
_BRACKETED = r"</?[A-Za-z][\w-]{0,40}>|\[[A-Z][A-Z_]{1,20}\]"
_OPENING, _CLOSING = re.compile(_BRACKETED), re.compile(rf"(?:{_BRACKETED})$")
_LONGEST_TOKEN = 50
_FEWEST_CAPTIONS, _NEARLY_ALL = 3, 0.9

_OPENS_A_LIST = re.compile(r"""\s*+(?:array\()?[\[({][\[({\s]*+(?:np\.str_\(|None, |nan, )*+["']|\[\]$""")


def drop_markers(captions: Sequence[str]) -> tuple[list[str], Counter[str]]:
    """Return the captions without their control tokens, and a count of each token."""
    dropped: Counter[str] = Counter()

    def without(marker: re.Pattern[str], caption: str) -> str:
        if not (found := marker.findall(caption)):
            return caption
        dropped.update(found)
        return " ".join(marker.sub(" ", caption).split())

    # The test for a bracket is ten times as fast as the pattern, and most captions have none.
    cleaned = [without(MARKER, each) if _may_have_markers(each) else each for each in captions]
    if own := _tokens_around(cleaned):
        pattern = re.compile("|".join(map(re.escape, own)))
        cleaned = [without(pattern, each) for each in cleaned]
    return cleaned, dropped


def looks_like_a_list(text: str) -> bool:
    """Whether `text` starts as a printed list of strings does, and is not a sentence with brackets in it."""
    if not _OPENS_A_LIST.match(text):
        return False
    text = text.strip()
    return text.endswith(("]", ")", "}")) or (text[0] == "[" and "]" not in text)


def _may_have_markers(caption: str) -> bool:
    return "<" in caption or "[" in caption or "seq" in caption.lower()


def _tokens_around(captions: Sequence[str]) -> list[str]:
    """Return each bracketed token that opens or closes nearly every caption, whatever its name."""
    written = [caption for caption in captions if caption]
    edges = Counter(
        token
        for caption in written
        if caption[0] in "<[" or caption[-1] in ">]"
        for token in {
            match[0]
            for match in (_OPENING.match(caption), _CLOSING.search(caption[-_LONGEST_TOKEN:]))
            if match
        }
    )
    enough = max(_FEWEST_CAPTIONS, _NEARLY_ALL * len(written))
    return [token for token, count in edges.items() if count >= enough and "unk" not in token.lower()]
