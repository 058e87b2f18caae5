"""What one cell holds: a caption, a list of captions, or the name of an image."""

import ast
import json
import math
import re
import unicodedata
import warnings
from collections.abc import Iterable
from contextlib import suppress
from itertools import islice
from typing import Any
from urllib.parse import unquote

from ...pictures.images import SUFFIXES
from ...text.markers import looks_like_a_list

_SAMPLE = 50  # cells from which to tell what a column holds
_DEEPEST = 8
# Karpathy's splits, pycocoevalcap and pipelines wrap each caption in an object.
_INNER_KEYS = (
    "raw",
    "generated_text",
    "prediction",
    "caption",
    "captions",
    "text",
    "sentence",
    "description",
)

_QUOTED = re.compile(r"""('(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+")(\s*+(?=["']))?|\bnan\b|["']""")
_ARRAY = re.compile(r"array\((.*\])(?:,\s*dtype=[^)]*)?\)", re.DOTALL)
_TWO_WORDS = re.compile(r"[^\W\d_][,.]?\s[^\W\d_]|[\u3040-\u9fff]{3}")  # Chinese and Japanese have no spaces
_ID = re.compile(r"[\w./\\:#-]*\d|(?=.*\d{3})[\w./\\:#-]+")
_ESCAPED_BYTE = re.compile(r"\\u(dc[89a-f][0-9a-f])")  # of a name that is not UTF-8, as our CSV spells it
_UPLOADED = re.compile(r"(?:^|/)upload/\d+/[0-9a-f]{8}-([^/]+)$")  # Label Studio renames what it is given


def captions_in(cell: Any, depth: int = 0) -> list[str]:
    """Return the captions in a cell. Null is a blank caption, and anything else but text is a ValueError."""
    if isinstance(cell, str):
        if looks_like_a_list(cell) and (listed := _parsed(cell.strip())) is not None and depth < _DEEPEST:
            return captions_in(listed, depth + 1)
        if not cell.isascii():
            # JSON allows lone surrogates, and the n-gram metrics would count two forms of "é" as two words.
            cell = unicodedata.normalize("NFC", cell.encode(errors="replace").decode()).replace("\xa0", " ")
        return [cell.strip()]
    if cell is None or (isinstance(cell, float) and math.isnan(cell)):
        return [""]
    if isinstance(cell, list | tuple) and depth < _DEEPEST:
        return [text for each in cell for text in captions_in(each, depth + 1)] or [""]
    if isinstance(cell, dict) and depth < _DEEPEST and (keys := [key for key in _INNER_KEYS if key in cell]):
        return captions_in(cell[keys[0]], depth + 1)
    raise ValueError(f"should be text, not {_brief(cell)}")


def image_names(cell: Any) -> tuple[str, ...]:
    """Return the name that a cell gives an image and, if that is a link or an upload, the file's own name."""
    if isinstance(cell, dict):  # a `datasets` image column
        cell = cell.get("path")
    if isinstance(cell, float):
        cell = None if math.isnan(cell) else cell
    if isinstance(cell, bool) or not isinstance(cell, str | int | float) or not (name := str(cell).strip()):
        return ()
    if "\\u" in name:
        name = _ESCAPED_BYTE.sub(lambda escape: chr(int(escape[1], 16)), name)
    if "/" not in name:
        return (name,)
    if upload := _UPLOADED.search(name):
        return name, unquote(upload[1])
    if name.startswith(("http://", "https://", "/data/local-files/?d=")):
        return name, unquote(name.removeprefix("/data/local-files/?d=").partition("?")[0]).rpartition("/")[2]
    return (name,)


def is_image_file(cell: Any) -> bool:
    return any(name[name.rfind(".") :].lower() in SUFFIXES for name in image_names(cell))


def is_id(cell: Any) -> bool:
    """Whether a cell is a file name or a number such as 139 or img_7, as opposed to a word such as 3d."""
    return is_image_file(cell) or (len(text := str(cell)) < 200 and bool(_ID.fullmatch(text)))


def is_sentence(cell: Any) -> bool:
    try:
        return any(map(_TWO_WORDS.search, captions_in(cell))) and not is_image_file(cell)
    except ValueError:
        return False


def sample_of(cells: Iterable[Any]) -> list[Any]:
    """Return the first cells of a column that are not blank."""
    return list(islice((cell for cell in cells if cell not in (None, "", [])), _SAMPLE))


def most(verdicts: Iterable[bool]) -> bool:
    listed = list(verdicts)
    return 2 * sum(listed) > len(listed)


def _parsed(text: str) -> Any:
    """Parse a list as JSON, Python or NumPy prints it. Return None for a remark such as ("Stop" sign)."""
    with suppress(ValueError, RecursionError):
        return json.loads(text)
    printed = array[1] if (array := _ARRAY.fullmatch(text)) else text
    with suppress(ValueError, TypeError, SyntaxError, MemoryError, RecursionError), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about a backslash that escapes nothing
        return ast.literal_eval(_QUOTED.sub(_as_python, printed.replace("np.str_(", "(")))
    if text[0] in "({":
        return None
    raise ValueError(f"looks like a list, but it is cut off or malformed: {_brief(text)}")


def _as_python(match: re.Match[str]) -> str:
    """Put in the commas that NumPy leaves out, without which Python would join the captions into one."""
    if match[0] == "nan":
        return "None"
    if match[1] is None:
        raise ValueError("an unclosed quotation mark")
    return match[1] + ("," if match[2] is not None else "")


def _brief(cell: Any) -> str:
    return f"{cell!r:.40}" if not isinstance(cell, list | tuple | dict) else f"this {type(cell).__name__}"
