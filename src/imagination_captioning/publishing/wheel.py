"""Build this package's wheel from the installed package, since the user may have no checkout."""

import base64
import hashlib
import re
import zipfile
from collections.abc import Collection, Iterator
from importlib.metadata import distribution
from pathlib import Path

from ..presets import ASSETS
from ..version import __version__

WHEEL_NAME = f"imagination_captioning-{__version__}-py3-none-any.whl"

_DISTRIBUTION = "imagination-captioning"
_SITE = ASSETS.parents[1]  # src/, or site-packages/
_TEMPLATE_FOLDERS = ("hub_datasets", "hub_metrics", "spaces")
_PACKED_TEMPLATES = ASSETS / "hub"
_METADATA_FILES = ("METADATA", "WHEEL", "entry_points.txt", "licenses/LICENSE")
_REQUIREMENT = re.compile(r"(?P<name>[\w.-]+)[^;]*(?:; extra == '(?P<extra>\w+)')?")
_TESTED_VERSIONS = Path(__file__).with_name("tested_versions.txt")

# In a checkout the templates are at the top level. In a wheel, pyproject.toml puts them under assets/hub.
TEMPLATES = _PACKED_TEMPLATES if _PACKED_TEMPLATES.is_dir() else _SITE.parent


def write_wheel(folder: Path) -> None:
    """Write the wheel to `folder`. The same installation always produces the same bytes."""
    info = f"imagination_captioning-{__version__}.dist-info"
    contents = {name: file.read_bytes() for name, file in sorted(dict(_package_files()).items())}
    contents |= {f"{info}/{name}": metadata_file(name).encode() for name in _METADATA_FILES}
    record = [f"{name},sha256={_digest(content)},{len(content)}\n" for name, content in contents.items()]
    contents[f"{info}/RECORD"] = "".join([*record, f"{info}/RECORD,,\n"]).encode()
    with zipfile.ZipFile(folder / WHEEL_NAME, "w") as wheel:
        for name, content in contents.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = 0o100644 << 16
            wheel.writestr(entry, content, zipfile.ZIP_DEFLATED)


def tested_versions(extras: Collection[str] = ()) -> dict[str, str]:
    """Return the version that the tests run on, for each dependency of the package and of those extras."""
    tested = dict(line.split("==") for line in _TESTED_VERSIONS.read_text().splitlines() if "==" in line)
    matches = map(_REQUIREMENT.fullmatch, distribution(_DISTRIBUTION).requires or [])
    return {
        each["name"]: tested[each["name"]] for each in matches if each and each["extra"] in (None, *extras)
    }


def metadata_file(name: str) -> str:
    text = distribution(_DISTRIBUTION).read_text(name)
    if text is None:
        raise FileNotFoundError(f"This installation of {_DISTRIBUTION} lacks its {name}. Install it again.")
    return text


def shipped_files(folder: Path) -> list[Path]:
    """List a folder's files, except hidden ones and `__pycache__`, which can contain local paths."""
    return [
        file
        for file in sorted(folder.rglob("*"))
        if file.is_file()
        and not any(part.startswith((".", "__pycache__")) for part in file.relative_to(folder).parts)
    ]


def _package_files() -> Iterator[tuple[str, Path]]:
    for package in ("imagination_captioning", "imagination_captioning_cli"):
        for file in shipped_files(_SITE / package):
            yield file.relative_to(_SITE).as_posix(), file
    for name in _TEMPLATE_FOLDERS:
        for file in shipped_files(TEMPLATES / name):
            yield (_PACKED_TEMPLATES.relative_to(_SITE) / file.relative_to(TEMPLATES)).as_posix(), file


def _digest(content: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(content).digest()).decode().rstrip("=")
