"""The model card of a trained scorer."""

from ..data.fakes import FAKE_KINDS
from ..scoring.configuration import ScorerConfig
from ..version import __version__
from .cards import Terms, public_name, settings_as_yaml
from .loop import Figures
from .scorer_pool import Pool
from .scorer_settings import SHAPE_SETTINGS, ScorerSettings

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
    terms = Terms.of(pool.sources, [settings.start_from] if settings.start_from else [])
    rows = []
    for recipe, tuples in pool.tuples.items():
        accuracies = (f"{best[f'{recipe}/{kind}']:.3f}" for kind in (*FAKE_KINDS, "mean"))
        rows.append(f"| {recipe} | {len(tuples):,} | {' | '.join(accuracies)} |")

    base_model = config.dual_encoder if config.dual_encoder_revision else None
    return _CARD.format(
        front_matter=terms.front_matter(base_model, ["cscorer", "image-captioning", "evaluation"]),
        shape=("the plain cosine of", "one head on", "two heads on", "three heads on")[config.heads],
        backbone=public_name(config.dual_encoder),
        terms=terms.text,
        step=int(best["step"]),
        gamma=best["gamma"],
        rows="\n".join(rows),
        examples=len(pool.training),
        version=__version__,
        settings=settings_as_yaml(settings, SHAPE_SETTINGS if settings.start_from else ()),
    )
