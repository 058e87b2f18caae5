"""One run of `imagine caption`. Each batch is printed and saved before the next one starts."""

import json
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from imagination_captioning import ImageError, ImaginationConfig, ImaginationModel
from imagination_captioning.backbones.batches import batched
from imagination_captioning.files.caption_journal import Journal, run_id
from imagination_captioning.files.caption_writers import text_file_of, write_text_file
from imagination_captioning.likenesses.table import read_likenesses
from imagination_captioning.pictures.finding import find_images
from imagination_captioning.pictures.prefetch import around_errors, or_error, prefetched
from imagination_captioning.pipeline import MAX_BATCH_SIZE
from imagination_captioning.selector import Caption
from imagination_captioning.settings import Settings, check_number

from ..console import above, progress_bar, tell
from ..ranks import Ranks
from .formats import Format
from .output import Output
from .table import CaptionTable


class CaptionRun:
    def __init__(
        self, paths: list[Path], output: Output, parameters: dict[str, Any], batch_size: int, ranks: Ranks
    ) -> None:
        """Validate everything that does not need the model, which is slow to load."""
        # A model with a bank takes the most parameters. The real model has its say once it is loaded.
        if table := Settings.resolve(ImaginationConfig(scorer_kind="aptness"), **parameters).table:
            read_likenesses(table)
        check_number("batch_size", batch_size, 1, MAX_BATCH_SIZE, whole=True)
        self._paths, self._output, self._parameters = paths, output, parameters
        self._ranks, self._batch_size = ranks, batch_size * ranks.count
        self.failures = 0
        found = find_images(paths, self._fail)
        if not found and not self.failures:
            raise ValueError(f"{', '.join(map(str, paths))}: no pictures found.")
        self.files = output.wanted(found, self._fail)

    def caption_all(self, model: ImaginationModel, as_json: bool) -> None:
        show = _print_json if as_json else CaptionTable(self.files).print
        captioned = 0
        with Journal(self._output.journal_path(self._run_id(model))) as journal:
            if len(journal):
                tell(f"Going on from an earlier run, which captioned {len(journal)} pictures.")
            with progress_bar() as bar:
                task = bar.add_task("Captioning", total=len(self.files))
                for batch in batched(self.files, self._batch_size, first=self._ranks.count):
                    results = self._caption_batch(model, batch, journal)
                    captioned += len(results)
                    if self._output.format == Format.TXT:
                        self._write_text_files(results)
                    bar.advance(task, len(batch))
                    with above(bar):
                        show(results)
            if captioned:  # never replace an existing file with an empty one
                self._output.write(lambda: journal.replay(self.files))
        if self.failures:
            tell(f"{captioned} captioned, {self.failures} failed.", style="red")

    def _caption_batch(
        self, model: ImaginationModel, files: list[str], journal: Journal
    ) -> dict[str, list[Caption]]:
        known = {file: journal.recall(file) for file in files}
        waiting, new = [file for file in files if not known[file]], {}
        results = self._ranks.map(partial(caption_share, model, self._parameters), waiting)
        for file, result in zip(waiting, results, strict=True):
            if isinstance(result, str):
                self._fail(result)
                journal.forget(file)  # an earlier run may have captioned it, when it was readable
            else:
                new[file] = result
        journal.record(new.items())
        return {file: captions for file, captions in (known | new).items() if captions}

    def _write_text_files(self, results: dict[str, list[Caption]]) -> None:
        for file, captions in results.items():
            try:
                if self._output.overwrite or not text_file_of(file).exists():
                    write_text_file(file, captions)
            except OSError as error:
                self._fail(f"{text_file_of(file)}: {error.strerror}")

    def _run_id(self, model: ImaginationModel) -> str:
        """Return an id that two runs share only if they would write the same captions to the same output."""
        locations = [str(path.absolute()) for path in (*self._paths, self._output.path) if path]
        settings = Settings.resolve(model.config, **self._parameters)
        return run_id(model, settings, locations, self._output.format)

    def _fail(self, message: str) -> None:
        self.failures += 1
        tell(f"error: {message}", style="red")


def caption_share(
    model: ImaginationModel, parameters: dict[str, Any], files: Sequence[str]
) -> list[list[Caption] | str]:
    """Caption one process's share of a batch. An unreadable file's result is its error message."""
    with prefetched(map(Path, files), partial(or_error, model.prepare), model.device) as opened:
        results: list[Any] = around_errors(partial(model.caption, **parameters), opened)
    return [str(result) if isinstance(result, ImageError) else result for result in results]


def _print_json(results: dict[str, list[Caption]]) -> None:
    for file, captions in results.items():
        for caption in captions:
            print(json.dumps({"file": file, **caption}), flush=True)
