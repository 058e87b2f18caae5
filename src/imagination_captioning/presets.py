"""What ships in the wheel: ready-made models and sample pictures."""

from pathlib import Path

ASSETS = Path(__file__).parent / "assets"
PRESETS = ("zero-shot",)
DEFAULT_PRESET = "zero-shot"


def preset(name: str) -> str:
    """The folder of a ready-made model, for `pipeline(..., model=)` or `AutoModel.from_pretrained`."""
    if name not in PRESETS:
        raise ValueError(f"Unknown preset {name!r}. Choose from: {', '.join(PRESETS)}.")
    return str(ASSETS / "presets" / name)


def sample_pictures() -> list[Path]:
    """A few small public-domain and CC0 pictures. SOURCES.md, beside them, credits each."""
    return sorted(path for path in (ASSETS / "samples").iterdir() if path.suffix in {".jpg", ".png"})
