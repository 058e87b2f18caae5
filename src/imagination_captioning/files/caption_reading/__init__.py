"""The one reader of captions, for every command and for the demo. docs/files.md describes what it takes.

Each shape of input (`text`, `json_shapes`, `parquet`, `workbook`, `sidecars`) becomes a `Table` of records.
`columns` then chooses its captions and image names, and `reading` gives an account of what it took.
"""

from .account import Account, describe_reading
from .columns import Use
from .reading import BlankCaptionsError, Caption, Reading, caption_columns, read_captions, read_each_file

__all__ = [
    "Account",
    "BlankCaptionsError",
    "Caption",
    "Reading",
    "Use",
    "caption_columns",
    "describe_reading",
    "read_captions",
    "read_each_file",
]
