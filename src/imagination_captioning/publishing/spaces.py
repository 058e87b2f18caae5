"""Export the demo and the metrics as Spaces: a template from spaces/ or hub_metrics/, plus our wheel."""

import re
import shutil
from pathlib import Path

from huggingface_hub import SpaceCard

from ..presets import DEFAULT_PRESET
from .folders import CARD, save_card
from .model import write_checkpoint
from .wheel import TEMPLATES, WHEEL_NAME, shipped_files, tested_versions, write_wheel

_UNPACK = "import carried_wheel  # noqa: F401 (it must come first)\n\n"


def write_space(folder: Path, model: str | None = None) -> None:
    """Write the demo's Space, with its captioner in `model/`, where a later export can replace it."""
    checkpoint = folder / "model"
    checkpoint.mkdir()
    write_checkpoint(checkpoint, model or DEFAULT_PRESET, only_captioners=True).save(checkpoint / CARD)
    _write(folder, TEMPLATES / "spaces", "space")


def write_metric(folder: Path, name: str) -> None:
    _write(folder, TEMPLATES / "hub_metrics" / name, "metric")


def _write(folder: Path, template: Path, kind: str) -> None:
    for file in shipped_files(template):
        shutil.copyfile(file, folder / file.name)
    write_wheel(folder)
    shutil.copyfile(Path(__file__).with_name("carried_wheel.py"), folder / "carried_wheel.py")
    app = folder / "app.py"
    app.write_bytes(_UNPACK.encode() + app.read_bytes())
    requirements = folder / "requirements.txt"
    requirements.write_bytes(_requirements(requirements.read_text()).encode())
    save_card(SpaceCard.load(folder / CARD), folder, kind)


def _requirements(template: str) -> str:
    """Replace a template's requirement on the checkout, such as "..[demo]", with its pinned dependencies."""
    (extras,) = re.findall(r"^[./]+\[(.+)\]$", template, re.MULTILINE)
    pins = (f"{name}=={version}\n" for name, version in tested_versions(extras.split(",")).items())
    return "".join([f"# What {WHEEL_NAME} needs. app.py unpacks that wheel itself.\n", *pins])
