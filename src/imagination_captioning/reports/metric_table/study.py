"""Table 3 of Tran and Okatani (2022), plus controls and agreement with human ratings. See docs/score.md."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from ...backbones.backbone import SIGLIP, backbone_named
from ...backbones.progress import Track, untracked
from ...data.spec import DataSpec
from ...loading import load_scorer_heads
from ...metrics.bertscore import ROBERTA, ROBERTA_LAYER
from ...presets import SHIPPED_SCORER
from ...scoring.heads import ScorerHeads
from ...settings import check_choice
from ...version import __version__
from .figures import MEASURES, accuracies, tau_c
from .outside_scores import read_scores, write_pairs
from .rows import PLAIN_COSINE, WRONG_IMAGE, MetricRows, Scores
from .trials import ExpertTrial, FakesTrial, Pair, expert_trial, fakes_trials

FORMAT_VERSION = 1
METRICS = ("cscorer", "clipscore", "bertscore", "coco_caption")

_GROUPS = ("scorer", "ablation", "baseline", "outside", "control")


class Trials:
    """The data that metrics are tested on. `expert` is a Flickr8k folder with ExpertAnnotations.txt."""

    def __init__(
        self,
        data: Sequence[str] = ("sample",),
        *,
        split: str = "test",
        fakes: Sequence[str] = ("paper",),
        references: str = "all",
        expert: Path | None = None,
    ) -> None:
        self.references = references
        self.expert = expert_trial(expert) if expert else None
        self.fakes = list(fakes_trials([DataSpec.parse(text) for text in data], split, fakes, references))

    def export(self, path: Path) -> int:
        """Write the pairs for an outside metric to score, as .jsonl or .csv, and return their number."""
        return write_pairs(path, self.pairs())

    def pairs(self) -> list[Pair]:
        return [pair for trial in (*self.fakes, self.expert) if trial for pair in trial.pairs]


@dataclass(frozen=True)
class Contestants:
    """The metrics to compare.

    The first of `models` also gets ablations and a control, and its backbone is CLIPScore's default.
    """

    metrics: Sequence[str] = METRICS
    models: Sequence[str] = (SHIPPED_SCORER,)
    outside: Mapping[str, Path] = field(default_factory=dict)  # files of scores, by the metric's name
    clipscore_model: str | None = None
    bertscore_model: str | None = None
    bertscore_layer: int = ROBERTA_LAYER

    def __post_init__(self) -> None:
        for metric in self.metrics:
            check_choice("metric", metric, METRICS)


def metric_table(
    trials: Trials,
    contestants: Contestants,
    *,
    seed: int = 0,
    cache: Path | None = None,
    device: str | None = None,
    track: Track = untracked,
) -> dict[str, Any]:
    """Test each metric on `trials`, and return all results as plain JSON data."""
    # Open the files and models before the slow work, so that a mistake fails fast.
    outside = {name: read_scores(path, name, trials.pairs()) for name, path in contestants.outside.items()}
    scorers = {_row_name(model, contestants.models): load_scorer_heads(model) for model in contestants.models}

    def rows(pairs: list[Pair]) -> list[Scores]:
        judged = [*_all_rows(MetricRows(pairs, cache, device, seed, track), contestants, scorers)]
        judged += [
            Scores(name, "outside", np.array([own[pair.id] for pair in pairs]))
            for name, own in outside.items()
        ]
        return sorted(judged, key=lambda scores: _GROUPS.index(scores.group))

    return {
        "format_version": FORMAT_VERSION,
        "version": __version__,
        "seed": seed,
        "references": trials.references,
        "tables": [_fakes_table(trial, rows(trial.pairs), seed) for trial in trials.fakes],
        "expert": _expert_table(trials.expert, rows(trials.expert.pairs), seed) if trials.expert else None,
    }


def _all_rows(
    rows: MetricRows, contestants: Contestants, scorers: dict[str, ScorerHeads]
) -> Iterator[Scores]:
    if "cscorer" in contestants.metrics:
        for index, (name, heads) in enumerate(scorers.items()):
            yield from rows.scorer(name, heads, with_ablations=index == 0)
    if "clipscore" in contestants.metrics:
        backbone = next((heads.config.backbone for heads in scorers.values()), SIGLIP)
        yield from rows.clipscore(backbone_named(contestants.clipscore_model, backbone))
    if "bertscore" in contestants.metrics:
        yield from rows.bertscore(
            backbone_named(contestants.bertscore_model, ROBERTA), contestants.bertscore_layer
        )
    if "coco_caption" in contestants.metrics:
        yield from rows.overlap()
    yield from rows.length()


def _row_name(model: str, models: Sequence[str]) -> str:
    """Name a model by the last part of its path, or by its whole path if another model ends the same way."""
    if model == SHIPPED_SCORER:
        return "CScorer"
    name = Path(model).name
    return name if name and [Path(each).name for each in models].count(name) == 1 else model


def _fakes_table(trial: FakesTrial, rows: list[Scores], seed: int) -> dict[str, Any]:
    images = [pair.image for pair in trial.pairs[::4]]
    table, estimates = [], {}
    for row in rows:
        scores = row.values.reshape(-1, 4)
        if scored := int((~np.isnan(scores).any(axis=1)).sum()):
            estimates[row.group, row.name] = own = accuracies(scores, images, seed)
            table.append(
                _described(row) | {"tuples": scored} | {key: own[key].interval() for key in MEASURES}
            )

    gains = []
    for other in (("ablation", PLAIN_COSINE), ("control", WRONG_IMAGE)):
        if other in estimates:
            ours, theirs = estimates[rows[0].group, rows[0].name], estimates[other]
            figures = {key: ours[key].minus(theirs[key]).interval() for key in MEASURES}
            gains.append({"name": f"{rows[0].name} minus {other[1]}", **figures})
    counts = {"tuples": len(images), "pictures": len(set(images))}
    return {
        "data": trial.data,
        "split": trial.split,
        "fakes": trial.fakes,
        **counts,
        "rows": table,
        "gains": gains,
    }


def _expert_table(trial: ExpertTrial, rows: list[Scores], seed: int) -> dict[str, Any]:
    images = [pair.image for pair in trial.pairs]
    table = [
        _described(row) | {"pairs": int((~np.isnan(row.values)).sum()), "tau_c": tau.interval()}
        for row in rows
        if (tau := tau_c(row.values, np.array(trial.ratings), images, seed))
    ]
    return {"pairs": len(images), "pictures": len(set(images)), "rows": table}


def _described(row: Scores) -> dict[str, Any]:
    return {"name": row.name, "group": row.group, "signature": row.signature or None}
