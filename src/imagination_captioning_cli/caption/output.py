"""Where `imagine caption` writes, and the checks that run before any image is captioned."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from huggingface_hub import cached_assets_path

from imagination_captioning.files import caption_writers as writers
from imagination_captioning.reports import contact_sheet

from ..console import tell
from .formats import Format

_METADATA = "metadata.jsonl"
_SUFFIXES = {".jsonl": Format.JSONL, ".csv": Format.CSV, ".json": Format.COCO, ".html": Format.HTML}
_WRITERS = {
    Format.JSONL: writers.write_jsonl,
    Format.CSV: writers.write_csv,
    Format.COCO: writers.write_coco_results,
    Format.IMAGEFOLDER: writers.write_imagefolder,
    Format.HTML: contact_sheet.write_contact_sheet,
}


@dataclass(frozen=True)
class Output:
    """Where captions go: one file, a text file for each image, or (with no format) only the terminal."""

    path: Path | None
    format: Format | None
    overwrite: bool

    @classmethod
    def choose(cls, path: Path | None, format: Format | None, overwrite: bool, inputs: list[Path]) -> Self:
        if path is None:
            if format == Format.IMAGEFOLDER and len(inputs) == 1 and inputs[0].is_dir():
                path = inputs[0] / _METADATA
            elif format not in (None, Format.TXT):
                raise ValueError(f"--format {format} needs --output FILE.")
        elif format == Format.TXT:
            raise ValueError("--format txt writes a file beside each picture, so it takes no --output.")
        elif format is None:
            format = Format.IMAGEFOLDER if path.name == _METADATA else _SUFFIXES.get(path.suffix.lower())
            if format is None:
                raise ValueError(f"{path}: end the name in {', '.join(_SUFFIXES)}, or give --format.")
        output = cls(path and path.expanduser(), format, overwrite)
        output._refuse_to_replace()
        return output

    def wanted(self, files: list[str], report: Callable[[str], None]) -> list[str]:
        """Return the `files` to caption. Raise an error if the output format cannot store them."""
        if self.format == Format.TXT:
            return self._without_text_files(files, report)
        if self.format == Format.HTML and len(files) > contact_sheet.MAX_IMAGES:
            raise ValueError(
                f"{self.path}: a page holds {contact_sheet.MAX_IMAGES:,} pictures, not {len(files):,}."
            )
        if self.format == Format.IMAGEFOLDER and self.path:
            for file in files:
                writers.name_in_imagefolder(file, self.path)
        return files

    def journal_path(self, run_id: str) -> Path:
        """Return the journal's path: next to any output file, since a job's local disk may not outlive it."""
        folder = self.path.parent if self.path else cached_assets_path("imagination-captioning", "journals")
        folder.mkdir(parents=True, exist_ok=True)
        return folder / f".imagine-{run_id}.partial"

    def write(self, captioned: writers.Captioned) -> None:
        if self.path and self.format:
            self._refuse_to_replace()  # checked again, since hours may have passed
            _WRITERS[self.format](self.path, captioned)
            tell(f"Wrote {self.path}")

    def _refuse_to_replace(self) -> None:
        if self.path and self.path.is_dir():
            raise IsADirectoryError(f"{self.path} is a folder. --output names a file.")
        if self.path and self.path.exists() and not self.overwrite:
            raise FileExistsError(f"{self.path} exists. Give --overwrite to replace it.")

    def _without_text_files(self, files: list[str], report: Callable[[str], None]) -> list[str]:
        owners: dict[str, str] = {}
        for file in files:
            text_file = str(writers.text_file_of(file))
            if owners.setdefault(text_file, file) != file:
                report(f"{file}: {text_file} is the text file of {owners[text_file]}")
        wanted = [
            file for text_file, file in owners.items() if self.overwrite or not Path(text_file).exists()
        ]
        if kept := len(owners) - len(wanted):
            tell(f"Kept {kept} existing .txt files. Give --overwrite to replace them.")
        return wanted
