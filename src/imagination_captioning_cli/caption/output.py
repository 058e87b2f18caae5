"""Where `imagine caption` writes, and the checks that run before any image is captioned."""

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from glob import escape
from pathlib import Path
from typing import Self

from huggingface_hub import cached_assets_path

from imagination_captioning.batch.checkpoint import Checkpoint
from imagination_captioning.files import caption_writers as writers
from imagination_captioning.files.caption_journal import Journal
from imagination_captioning.files.caption_parquet import write_parquet
from imagination_captioning.files.sidecar_names import sidecar_owners
from imagination_captioning.presets import DEFAULT_PRESET
from imagination_captioning.reports import contact_sheet
from imagination_captioning.storage.atomic import check_writable, real_path

from ..console import tell
from .flags import SHARDS_ADVICE, Format
from .gaps import Gaps

_METADATA = "metadata.jsonl"
_SUFFIXES = {
    ".jsonl": Format.JSONL,
    ".csv": Format.CSV,
    ".json": Format.COCO,
    ".html": Format.HTML,
    ".parquet": Format.PARQUET,
}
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
    inputs: list[Path]
    model_label: str = ""  # for the one format that records it

    @classmethod
    def choose(
        cls, name: str | None, format: Format | None, overwrite: bool, inputs: list[Path], model: str | None
    ) -> Self:
        path = Path(name) if name else None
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
                raise ValueError(
                    f"{path}: end the name in {', '.join(_SUFFIXES)}, or give --format. {SHARDS_ADVICE}"
                )
        label = Checkpoint.named(model or DEFAULT_PRESET).label if format == Format.PARQUET else ""
        output = cls(path and path.expanduser(), format, overwrite, inputs, label)
        output._check_at_start()
        return output

    def wanted(self, files: list[str], report: Callable[[str], None]) -> list[str]:
        """Return the `files` to caption. Raise an error if the output format cannot store them."""
        if self.format == Format.TXT:
            files = self._without_text_files(files, report)
            for text_file in {file.parent: file for file in map(writers.text_file_of, files)}.values():
                check_writable(text_file)  # one for each folder
        if self.format == Format.HTML and len(files) > contact_sheet.MAX_IMAGES:
            raise ValueError(
                f"{self.path}: a page holds {contact_sheet.MAX_IMAGES:,} pictures, not {len(files):,}."
            )
        if self.format == Format.IMAGEFOLDER and self.path:
            for file in files:
                writers.name_in_imagefolder(file, self.path)
        return files

    def open_journal(self, run_id: str) -> Journal:
        self._journal_folder.mkdir(parents=True, exist_ok=True)
        return Journal(self._journal_folder / self._journal_name(run_id))

    def check_replaceable(self, journal: Journal) -> None:
        """Without --overwrite, a run may replace only what it wrote itself and nobody has changed since."""
        if self.path and self.path.exists() and not self.overwrite and not journal.wrote(self.path):
            raise self._exists()

    def check_no_poorer(self, gaps: Gaps, files: list[str]) -> None:
        """Raise an error if an output of only `files` would lose captions because of the `gaps`."""
        if self.path and self.path.exists():
            names_start_at = self.path.parent if self.format == Format.IMAGEFOLDER else Path()
            if loss := gaps.loss(self.path, names_start_at, files):
                raise FileExistsError(
                    f"{self.path} was kept: {loss}. Restore the images and repeat the command, or move "
                    f"{self.path.name} away and repeat it to do without them. No captions are lost."
                )

    def write(self, captioned: writers.Captioned, failures: Mapping[str, str]) -> None:
        if self.path and self.format:
            if self.format == Format.PARQUET:
                write_parquet(self.path, captioned, failures, self.model_label)
            else:
                _WRITERS[self.format](self.path, captioned)
            tell(f"Wrote {self.path}")
            if self.format == Format.IMAGEFOLDER and self.path.name == _METADATA:
                # Given `data_dir`, it takes "train", "test" or "val" in a name for a split, without captions.
                tell(f'Load it with load_dataset("imagefolder", data_files={escape(self.path.as_posix())!r})')

    def _check_at_start(self) -> None:
        if self.path and self.path.is_dir():
            raise IsADirectoryError(f"{self.path} is a folder. --output names a file. {SHARDS_ADVICE}")
        check_writable(self.path or self._journal_folder / self._journal_name("new"))
        if self.path and self.path.exists() and not self.overwrite:
            # Which journal is this run's depends on the model, so it is checked again once that has loaded.
            for path in self._journal_folder.glob(self._journal_name("*")):
                with Journal(path) as journal:
                    if journal.wrote(self.path):
                        return
            raise self._exists()

    def _exists(self) -> FileExistsError:
        return FileExistsError(f"{self.path} exists. Give --overwrite to replace it.")

    @property
    def _journal_folder(self) -> Path:
        """Next to any output file, since a job's local disk may not outlive it."""
        if self.path:
            return real_path(self.path).parent
        return cached_assets_path("imagination-captioning", "journals")

    def _journal_name(self, run_id: str) -> str:
        """Two runs share a name only if they would write the same captions to the same output."""
        locations = [str(path.absolute()) for path in (*self.inputs, self.path) if path]
        command = hashlib.sha256(ascii((locations, self.format)).encode()).hexdigest()[:8]
        return f".imagine-{command}-{run_id}.partial"

    def _without_text_files(self, files: list[str], report: Callable[[str], None]) -> list[str]:
        """Leave out the images that have a text file, or whose text file would be read as another's."""
        owners = sidecar_owners(files)
        for file, owner in owners.items():
            if owner != file:
                report(f"{file}: {writers.text_file_of(file)} is the text file of {owner}")
        owning = [file for file, owner in owners.items() if owner == file]
        wanted = [file for file in owning if self.overwrite or not writers.text_file_of(file).exists()]
        if kept := len(owning) - len(wanted):
            tell(f"Kept {kept} existing .txt files. Give --overwrite to replace them.")
        return wanted
