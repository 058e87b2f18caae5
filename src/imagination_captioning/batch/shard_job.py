"""Caption one shard into one Parquet file. The files themselves say which shards are finished."""

import hashlib
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import IO, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from fsspec.core import url_to_fs

from ..backbones.batches import batched
from ..files.caption_parquet import origin_of, rows_writer
from ..storage.atomic import atomic_path, check_writable
from .captioner import BatchCaptioner
from .shard_listing import Shard
from .shard_reading import ShardColumns, samples

_SAMPLED_BYTES = 2**16


class Outcome(NamedTuple):
    shard: str
    output: str
    captioned: int = 0
    failed: int = 0  # images, each of which has a row with its error
    error: str | None = None  # if the shard has no output


@dataclass(frozen=True)
class ShardJob:
    captioner: BatchCaptioner
    folder: str  # of the outputs: an absolute path or a URL
    columns: ShardColumns = ShardColumns()  # noqa: RUF009 (immutable)
    overwrite: bool = False

    def output_of(self, shard: Shard) -> str:
        return f"{self.folder}/{shard.name}.parquet"

    def unfinished(self, shards: list[Shard]) -> list[Shard]:
        """Return the shards that are still to do. Raise if an output is in the way, or cannot be written."""
        inputs = {shard.url for shard in shards}
        if clash := next((shard for shard in shards if self.output_of(shard) in inputs), None):
            raise ValueError(f"{self.output_of(clash)} is one of the shards. Choose another --output.")
        waiting = [shard for shard in shards if not self._is_finished(shard)]
        if waiting and "://" not in self.folder:
            check_writable(Path(self.output_of(waiting[0])))
        return waiting

    def run(self, shard: Shard, on_progress: Callable[[int], None] = lambda images: None) -> Outcome:
        """Caption a shard, unless it is finished. A fault of the shard or its output is in the outcome."""
        self.captioner.load()  # outside the `try`, since every other shard would fail in the same way
        try:
            if not self._is_finished(shard):  # as when Ray repeats a task whose worker died at its very end
                self._caption(shard, on_progress)
            with _open(self.output_of(shard)) as file:
                errors = pq.read_table(file, columns=["error"])["error"]
            return Outcome(shard.url, self.output_of(shard), errors.null_count, pc.count(errors).as_py())
        except MemoryError:
            raise
        except Exception as error:  # each file system and each decompressor has errors of its own
            cause = " ".join(str(error).split()) or type(error).__name__
            return Outcome(shard.url, self.output_of(shard), error=f"{cause:.300}")

    def _caption(self, shard: Shard, on_progress: Callable[[int], None]) -> None:
        done, origin = 0, self._origin(shard)
        with (
            _open(shard.url) as file,
            _whole_or_absent(self.output_of(shard)) as scratch,
            rows_writer(scratch, origin) as write,
        ):
            for batch in batched(samples(shard, file, self.columns), self.captioner.batch_size):
                keys, images = zip(*batch, strict=True)
                results = self.captioner.results({self.captioner.image_column: images})
                write({"key": key} | row for key, row in zip(keys, results.to_pylist(), strict=True))
                on_progress(done := done + len(batch))
            if not done and not shard.is_parquet:
                raise ValueError("no images in it")

    def _is_finished(self, shard: Shard) -> bool:
        system, path = url_to_fs(output := self.output_of(shard))
        system.invalidate_cache()  # another worker may have written it
        if not system.exists(path):
            return False
        try:
            with system.open(path) as file:
                stored = origin_of(pq.read_schema(file))
        except pa.ArrowInvalid:
            stored = {}
        wanted = self._origin(shard)
        if all(stored.get(key) == wanted[key] for key in wanted):
            return True
        if self.overwrite:
            return False
        if stored.get("settings") == wanted["settings"]:
            cause = f"was made from another shard than {shard.url}"
        else:
            cause = (
                "has the captions of another model or other parameters"
                if stored
                else "is not a finished output"
            )
        raise FileExistsError(
            f"{output} {cause}. Give --overwrite to replace it, or choose another --output."
        )

    def _origin(self, shard: Shard) -> dict[str, object]:
        """Return what decides a shard's captions, without any path, so that a job can move elsewhere."""
        captioner = self.captioner
        likenesses = captioner.likenesses_digest or captioner.settings.likenesses
        settings = asdict(captioner.settings) | {
            "likenesses": likenesses,
            "weights": captioner.checkpoint.digest,
        }
        columns = {f"{name}_column": column for name, column in self.columns._asdict().items()}
        return {"settings": settings | columns, "shard": _fingerprint(shard)}


def _open(url: str) -> IO[bytes]:
    system, path = url_to_fs(url)  # not `fsspec.open`, which takes brackets in a name for a pattern
    return system.open(path, "rb")


def _fingerprint(shard: Shard) -> str:
    """Identify a shard by its size and its start. Its time of change would not survive a copy."""
    system, path = url_to_fs(shard.url)
    with system.open(path, "rb", cache_type="none") as file:
        return f"{system.size(path)}:{hashlib.sha256(file.read(_SAMPLED_BYTES)).hexdigest()[:12]}"


@contextmanager
def _whole_or_absent(url: str) -> Iterator[Path]:
    """Yield a local path, which becomes `url` if the block succeeds. An object store's upload is atomic."""
    if "://" not in url:
        Path(url).parent.mkdir(parents=True, exist_ok=True)
        with atomic_path(Path(url)) as scratch:
            yield scratch
        return
    system, path = url_to_fs(url)
    with tempfile.TemporaryDirectory() as folder:
        yield (scratch := Path(folder, "captions.parquet"))
        system.put_file(str(scratch), path)
