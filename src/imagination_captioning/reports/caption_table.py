"""Compare captioners: whether their captions tell pictures apart, and whether their similes say anything."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import torch

from ..backbones import Backbone, usable_device
from ..configuration import ImaginationConfig
from ..data.caption_journal import Journal, run_id
from ..data.spec import DataSpec
from ..loading import load_captioner
from ..modeling import ImaginationModel
from ..presets import DEFAULT_PRESET, find_model
from ..progress import Track, untracked
from ..selector import Caption
from ..settings import Settings, check_number
from ..training.encoded_pictures import EncodedPictures
from ..training.scorer_features import ScorerFeatures
from ..version import __version__
from ._caption_figures import found_rate, text_figures
from ._caption_sets import Referenced, draw_pictures, training_captions

__all__ = ["Comparison", "caption_table"]

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Comparison:
    """docs/evaluate.md describes each field."""

    data: Sequence[str] = ("sample",)
    models: Sequence[str] = (DEFAULT_PRESET,)
    baseline: str | None = "zero-shot"
    split: str = "test"
    limit: int = 200
    training_data: Sequence[str] = ()
    parameters: Mapping[str, Any] = field(default_factory=dict)  # the pipeline's, for all but the baseline
    seed: int = 0

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys([*self.models, *filter(None, [self.baseline])]))


def caption_table(
    comparison: Comparison,
    scratch: Path,
    *,
    cache: Path | None = None,
    device: str | None = None,
    dtype: str = "auto",
    track: Track = untracked,
) -> dict[str, Any]:
    """A table for each dataset, with every caption. Until the end, captions wait in the folder `scratch`."""
    _check(comparison)
    specs = list(dict.fromkeys(map(DataSpec.parse, comparison.data)))
    drawn = {spec: draw_pictures(spec, comparison.split, comparison.limit) for spec in specs}
    trained_on = [*map(DataSpec.parse, comparison.training_data)] or [*specs, DataSpec("vivid")]
    training = training_captions(trained_on)
    device = str(usable_device(device))

    rows: dict[DataSpec, list[dict[str, Any]]] = {spec: [] for spec in specs}
    judge = None
    with ExitStack() as journals:
        for number, name in enumerate(comparison.names):
            model = load_captioner(name, device, dtype)
            given = comparison.parameters if name in comparison.models else {}
            settings = Settings.resolve(model.config, **given)
            backbone = Backbone(model.config.dual_encoder, model.config.dual_encoder_revision)
            judge = judge or ScorerFeatures(backbone, cache, device, track)  # the first model's, for all
            scratch.mkdir(parents=True, exist_ok=True)
            journal = Journal(scratch / f".imagine-{run_id(model, settings, number)}.partial")
            journals.enter_context(journal)
            for spec in specs:
                drawn[spec] = _readable(drawn[spec], judge, spec)
                paths = [picture.path for picture in drawn[spec]]
                results = _captions(
                    model, settings, paths, EncodedPictures(model, cache, device, track), journal
                )
                references = [picture.references for picture in drawn[spec]]
                figures = _found(results, paths, judge)
                figures |= text_figures(results, references, training, comparison.seed)
                rows[spec].append(
                    {"model": name, "settings": asdict(settings), **figures, "captions": results}
                )
            del model  # before the next one takes as much memory

    assert judge is not None
    return {
        "format_version": FORMAT_VERSION,
        "version": __version__,
        "found_by": judge.backbone._asdict(),
        "baseline": comparison.baseline,
        "tables": [_table(spec, drawn[spec], rows[spec], comparison) for spec in specs],
    }


def _check(comparison: Comparison) -> None:
    """All that can be checked before the first model has taken its minutes."""
    check_number("limit", comparison.limit, 2, 10**6, whole=True)
    if Settings.resolve(ImaginationConfig(), **comparison.parameters).style != "auto":
        raise ValueError("style cannot be set: both captions of each picture are measured.")
    if not comparison.models:
        raise ValueError("There is no model to evaluate.")
    for name in comparison.names:
        find_model(name)


def _readable(pictures: list[Referenced], judge: ScorerFeatures, spec: DataSpec) -> list[Referenced]:
    judge.encode_pictures(picture.path for picture in pictures)
    readable = [picture for picture in pictures if picture.path in judge.keys]
    if len(readable) < 2:
        raise ValueError(
            f"{spec}: the figures need two readable pictures, and the split has {len(readable)}."
        )
    return readable


def _captions(
    model: ImaginationModel, settings: Settings, paths: list[str], encoded: EncodedPictures, journal: Journal
) -> list[Caption]:
    new = [path for path in paths if not journal.recall(path)]
    encoded.trunk.encode_pictures(new)
    for path, captions in zip(new, encoded.caption(new, settings), strict=True):
        journal.record([(path, captions)])
    return [best for _, (best, *_) in journal.replay(paths)]


def _found(results: list[Caption], paths: list[str], judge: ScorerFeatures) -> dict[str, Any]:
    texts = {
        "simile_found": [str(each["imaginative"]) for each in results],
        "literal_found": [str(each["literal"]) for each in results],
    }
    judge.encode_captions(text for own in texts.values() for text in own)
    pictures = judge.pictures(paths)
    return {
        name: found_rate(torch.cat([judge.captions([text]).embedding for text in own]), pictures)
        for name, own in texts.items()
    }


def _table(
    spec: DataSpec, pictures: list[Referenced], rows: list[dict[str, Any]], comparison: Comparison
) -> dict[str, Any]:
    baseline = next((row["literal_cider"] for row in rows if row["model"] == comparison.baseline), None)
    for row in rows:
        row["literal_cider_ratio"] = row["literal_cider"] / baseline if baseline else None
        row["captions"] = [
            {"image_id": picture.image_id, "file": picture.path, **caption}
            for picture, caption in zip(pictures, row.pop("captions"), strict=True)
        ]
    return {"data": str(spec), "split": comparison.split, "pictures": len(pictures), "rows": rows}
