"""Write captions in any format of `imagine caption`, whoever made them."""

from collections.abc import Callable, Mapping
from pathlib import Path

from ..files import caption_writers as writers
from ..files.caption_parquet import write_parquet
from ..files.caption_writers import Captioned
from ..files.sidecar_writing import Sidecars
from ..reports.contact_sheet import write_contact_sheet

_BY_NAME = {"jsonl": writers.write_jsonl, "csv": writers.write_csv, "coco": writers.write_coco_results}


def write_file(
    path: Path, format: str, captioned: Captioned, root: Path = Path(), failures: Mapping[str, str] = {}
) -> None:
    """The images' names start from `root`. Only Parquet has rows for `failures`, which are errors by name."""
    if format == "parquet":
        write_parquet(path, captioned, failures)
    elif format == "html":
        write_contact_sheet(path, captioned, root)
    elif format == "imagefolder":
        writers.write_imagefolder(path, lambda: ((str(root / name), own) for name, own in captioned()))
    else:
        _BY_NAME[format](path, captioned)


def write_sidecars(
    format: str, captioned: Captioned, root: Path, overwrite: bool, report: Callable[[str], None]
) -> Sidecars:
    """Write a txt or an xmp file beside each image, and return which were written and how many were kept."""
    sidecars = Sidecars.plan([str(root / name) for name, _ in captioned()], format, overwrite, report)
    for name, captions in captioned():
        if (image := str(root / name)) in sidecars.paths:
            sidecars.write(image, captions)
    return sidecars
