"""The model card of a trained scorer. It names no folder, so it can be published as it is."""

from pathlib import Path

import yaml
from huggingface_hub import ModelCardData

from ..data.fakes import FAKE_KINDS
from ..data.sources import SOURCES
from ..data.spec import DataSpec
from ..presets import SHIPPED_SCORER
from ..scorer_configuration import ScorerConfig
from ..version import __version__
from .loop import Figures
from .scorer_pool import Pool
from .scorer_settings import SHAPE_SETTINGS, ScorerSettings

_RESEARCH_ONLY = {"artemis", "flickr8k", "flickr30k"}

_CARD = """---
{front_matter}
---
# CScorer

Scores how well a caption, above all one with a simile, suits a picture. It is {shape} the frozen
`{backbone}`, after Tran and Okatani, *Bright as the Sun* (ACCV 2022). It reads English only.

```python
import imagination_captioning, evaluate

evaluate.load("cscorer", model="THIS/FOLDER").compute(predictions=[...], images=[...])
```

## Terms

{terms}

## Validation

The share of real captions that score above their fake, at step {step:,}. The checkpoint, gamma
({gamma:g}) and the logistic map were all chosen on these tuples. For a test, run `imagine evaluate metrics`.

| fakes | tuples | subject failure | predicate failure | grammar mistake | mean |
|---|---|---|---|---|---|
{rows}

## Training

On {examples:,} examples, by imagination-captioning {version}:
`imagine train scorer --config FILE`, with these settings.

```yaml
{settings}
```
"""


def scorer_card(config: ScorerConfig, settings: ScorerSettings, pool: Pool, best: Figures) -> str:
    is_restricted = settings.start_from == SHIPPED_SCORER or not _RESEARCH_ONLY.isdisjoint(pool.sources)
    terms = [f"- `{name}`: {SOURCES[name].description}" for name in pool.sources]
    if settings.start_from:
        terms.append(f"- The terms of `{_public(settings.start_from)}`, which it started from, hold too.")
    headline = "**For non-commercial research only.** " * is_restricted + "It was fitted on:\n"

    rows = []
    for recipe, tuples in pool.tuples.items():
        accuracies = (f"{best[f'{recipe}/{kind}']:.3f}" for kind in (*FAKE_KINDS, "mean"))
        rows.append(f"| {recipe} | {len(tuples):,} | {' | '.join(accuracies)} |")

    front_matter = ModelCardData(
        language="en",
        library_name="imagination-captioning",
        base_model=config.dual_encoder if config.dual_encoder_revision else None,
        tags=["cscorer", "image-captioning", "evaluation"],
        license="other" if is_restricted else None,
        license_name="non-commercial-research" if is_restricted else None,
    )
    return _CARD.format(
        front_matter=front_matter.to_yaml(),
        shape=("the plain cosine of", "one head on", "two heads on", "three heads on")[config.heads],
        backbone=_public(config.dual_encoder),
        terms="\n".join([headline, *terms]),
        step=int(best["step"]),
        gamma=best["gamma"],
        rows="\n".join(rows),
        examples=len(pool.training),
        version=__version__,
        settings=_as_yaml(settings),
    )


def _as_yaml(settings: ScorerSettings) -> str:
    data = [f"{config}:DIR" if folder else config for config, folder in map(DataSpec.parse, settings.data)]
    values = {name: value for name, value in settings.essentials().items() if value is not None}
    values |= {name: _public(values[name]) for name in ("dual_encoder", "start_from") if name in values}
    if settings.start_from:
        values = {name: value for name, value in values.items() if name not in SHAPE_SETTINGS}
    return yaml.safe_dump({"data": data, **values}, sort_keys=False).rstrip()


def _public(name: str) -> str:
    """A Hub id as it is, and a folder without the path to it."""
    folder = Path(name).expanduser()
    return folder.resolve().name if folder.is_dir() else name
