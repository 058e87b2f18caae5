"""One run of `imagine caption`. Each batch is printed and saved before the next one starts."""

import json
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from imagination_captioning import ImageError, ImaginationConfig, ImaginationModel
from imagination_captioning.backbones.batches import batched
from imagination_captioning.batch.shard_listing import SHARD_SUFFIX
from imagination_captioning.checkpoint import Checkpoint
from imagination_captioning.files.caption_journal import Journal, run_id, stamp_of
from imagination_captioning.files.caption_writers import ranked_rows, with_model
from imagination_captioning.files.sidecar_writing import Sidecars
from imagination_captioning.likenesses.table import read_likenesses
from imagination_captioning.loading import load_captioner
from imagination_captioning.pictures.finding import find_images
from imagination_captioning.pictures.prefetch import around_errors, or_error, prefetched
from imagination_captioning.pipeline import MAX_BATCH_SIZE
from imagination_captioning.presets import DEFAULT_PRESET
from imagination_captioning.selector import Caption
from imagination_captioning.settings import Settings, check_number

from ..console import above, progress_bar, tell
from ..ranks import Ranks, own_device
from .flags import SHARDS_ADVICE, Loading
from .gaps import Gaps
from .output import Output
from .table import CaptionTable


def caption_images(
    loading: Loading,
    parameters: dict[str, Any],
    batch_size: int,
    choose_output: Callable[[], Output],
    as_json: bool,
) -> bool:
    """Return whether every image was captioned. Under torchrun, only the first rank sees the output."""
    load = partial(
        load_captioner, loading.model, own_device(loading.device), loading.dtype, loading.cuda_graph
    )
    with Ranks() as ranks:
        if not ranks.is_first:
            ranks.serve(partial(caption_share, load(), parameters))
            return True
        run = CaptionRun(choose_output(), parameters, batch_size, ranks)
        if run.files:
            run.caption_all(load(), Checkpoint.named(loading.model or DEFAULT_PRESET).label, as_json)
        ranks.dismiss()
    return not run.gaps.failures


class CaptionRun:
    def __init__(self, output: Output, parameters: dict[str, Any], batch_size: int, ranks: Ranks) -> None:
        """Validate everything that does not need the model, which is slow to load."""
        # A model with a bank takes the most parameters. The real model has its say once it is loaded.
        if table := Settings.resolve(ImaginationConfig(scorer_kind="aptness"), **parameters).table:
            read_likenesses(table)
        check_number("batch_size", batch_size, 1, MAX_BATCH_SIZE, whole=True)
        self._output, self._parameters = output, parameters
        self._ranks, self._batch_size = ranks, batch_size * ranks.count
        self.gaps = Gaps()
        self._unreadable: dict[str, str] = {}  # each file's error
        self._found = find_images(output.inputs, self.gaps.fail, self.gaps.add)
        if not self._found and not self.gaps.failures:
            raise ValueError(f"{', '.join(map(str, output.inputs))}: no pictures found. {SHARDS_ADVICE}")
        if shard := next(filter(SHARD_SUFFIX.search, self._found), None):
            raise ValueError(f"{shard}: a shard, not a picture. {SHARDS_ADVICE}")
        self.files = output.wanted(self._found, self.gaps.fail)
        if self.files:
            output.check_no_poorer(self.gaps, self.files)

    def caption_all(self, model: ImaginationModel, label: str, as_json: bool) -> None:
        settings = Settings.resolve(model.config, **self._parameters)
        with self._output.open_journal(run_id(model, settings)) as journal:
            self._resume(journal)
            captioned = self._caption_files(model, label, journal, as_json)
            if captioned:  # never replace an existing file with an empty one
                self._check_output(journal, captioned)  # again, since hours may have passed
                self._output.write(lambda: journal.replay(captioned), self._unreadable)
            if not self.gaps.failures:
                journal.is_finished = True
                return
            tell(f"{len(captioned)} captioned, {self.gaps.failures} failed.", style="red")
            if captioned:
                if self._output.path:
                    journal.note_output(self._output.path)
                tell(f"Repeat the command to retry only the failures, or delete {journal.path} to give up.")

    def _resume(self, journal: Journal) -> None:
        if len(journal):
            tell(f"Going on from an earlier run, which captioned {len(journal)} pictures.")
        if away := journal.in_other_folders(self._found):
            self.gaps.fail(f"{Path(away[0]).parent}: {len(away):,} images of the earlier run have gone")
            for file in away:
                self.gaps.add(file)
        self._check_output(journal, self.files)
        journal.expect(self.files)

    def _check_output(self, journal: Journal, files: list[str]) -> None:
        self._output.check_replaceable(journal)
        self._output.check_no_poorer(self.gaps, files)

    def _caption_files(
        self, model: ImaginationModel, label: str, journal: Journal, as_json: bool
    ) -> list[str]:
        """Return the files that now have captions in the journal."""
        show = _print_json if as_json else CaptionTable(self.files).print
        captioned: list[str] = []
        with progress_bar() as bar:
            task = bar.add_task("Captioning", total=len(self.files))
            for batch in batched(self.files, self._batch_size, first=self._ranks.count):
                results = self._caption_batch(model, label, batch, journal)
                captioned += results
                if self._output.sidecars:
                    self._write_sidecars(self._output.sidecars, results)
                bar.advance(task, len(batch))
                with above(bar):
                    show(results)
        return captioned

    def _caption_batch(
        self, model: ImaginationModel, label: str, files: list[str], journal: Journal
    ) -> dict[str, list[Caption]]:
        stamps = {file: stamp_of(file) for file in files}
        known = {file: journal.recall(file, stamps[file]) for file in files}
        waiting, new = [file for file in files if not known[file]], {}
        results = self._ranks.map(partial(caption_share, model, self._parameters), waiting)
        for file, result in zip(waiting, results, strict=True):
            if isinstance(result, str):
                self._unreadable[file] = result
                self.gaps.fail(result)
                self.gaps.add(file)
                if stamps[file]:  # it is broken, not away, so it will not be missed once deleted
                    journal.forget(file)
            else:
                new[file] = [with_model(caption, label) for caption in result]
        journal.record((file, stamps[file], captions) for file, captions in new.items())
        return {file: captions for file, captions in (known | new).items() if captions}

    def _write_sidecars(self, sidecars: Sidecars, results: dict[str, list[Caption]]) -> None:
        for file, captions in results.items():
            try:
                sidecars.write(file, captions)
            except (OSError, ValueError) as error:
                cause = getattr(error, "strerror", None)
                self.gaps.fail(f"{sidecars.paths[file]}: {cause}" if cause else str(error))


def caption_share(
    model: ImaginationModel, parameters: dict[str, Any], files: Sequence[str]
) -> list[list[Caption] | str]:
    """Caption one process's share of a batch. An unreadable file's result is its error message."""
    with prefetched(map(Path, files), partial(or_error, model.prepare), model.device) as opened:
        results: list[Any] = around_errors(partial(model.caption, **parameters), opened)
    return [str(result) if isinstance(result, ImageError) else result for result in results]


def _print_json(results: dict[str, list[Caption]]) -> None:
    for file, captions in results.items():
        for row in ranked_rows(file, captions):
            print(json.dumps(row), flush=True)
