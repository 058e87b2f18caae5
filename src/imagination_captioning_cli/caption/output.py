"""Where `imagine caption` writes, and the checks that run before any image is captioned."""

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from glob import escape
from pathlib import Path
from typing import Self

from huggingface_hub import cached_assets_path

from imagination_captioning.files import caption_writers as writers
from imagination_captioning.files.caption_journal import Journal
from imagination_captioning.files.sidecar_writing import Sidecars
from imagination_captioning.reports.contact_sheet import check_page_size
from imagination_captioning.review.outputs import write_file
from imagination_captioning.storage.atomic import check_writable, real_path

from ..console import tell
from .flags import BESIDE_IMAGES, METADATA, SHARDS_ADVICE, Format, path_and_format
from .gaps import Gaps


@dataclass
class Output:
    """Where captions go: one file, a sidecar for each image, or (with no format) only the terminal."""

    path: Path | None
    format: Format | None
    overwrite: bool
    inputs: list[Path]
    sidecars: Sidecars | None = None  # set by `wanted`

    @classmethod
    def choose(cls, name: str | None, format: Format | None, overwrite: bool, inputs: list[Path]) -> Self:
        output = cls(*path_and_format(name, format, inputs), overwrite, inputs)
        output._check_at_start()
        return output

    def wanted(self, files: list[str], report: Callable[[str], None]) -> list[str]:
        """Return the `files` to caption. Raise an error if the output format cannot store them."""
        if self.format in BESIDE_IMAGES:
            self.sidecars = Sidecars.plan(files, self.format, self.overwrite, report)
            if kept := self.sidecars.kept:
                tell(f"Kept {kept} existing .{self.format} files. Give --overwrite to replace them.")
            return list(self.sidecars.paths)
        if self.format == Format.HTML:
            check_page_size(self.path, len(files))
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
            write_file(self.path, self.format, captioned, failures=failures)
            tell(f"Wrote {self.path}")
            if self.format == Format.IMAGEFOLDER and self.path.name == METADATA:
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
