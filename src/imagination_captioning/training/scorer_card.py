"""The model card of a trained scorer."""

from ..data.fakes import FAKE_KINDS
from ..scoring.configuration import ScorerConfig
from ..version import __version__
from .cards import public_name, settings_as_yaml
from .loop import Figures
from .provenance import Provenance
from .scorer_pool import Pool
from .scorer_settings import SHAPE_SETTINGS, ScorerSettings

_CARD = """---
{front_matter}
---
# CScorer

CScorer is a learned metric of how well a caption fits an image, designed for captions that contain a simile.
It follows Tran and Okatani, *Bright as the Sun* (ACCV 2022). It uses {shape} the frozen
`{backbone}`. It supports English only.

```python
import imagination_captioning, evaluate

evaluate.load("cscorer", model="THIS/FOLDER").compute(predictions=[...], images=[...])
```

## Terms

{terms}

## Validation

Each validation tuple is a real caption with three negative samples, or fakes: one with a wrong subject, one
with a wrong predicate and one with a grammar mistake. `paper` fakes follow the paper's rules, and `hard`
fakes are built so that their length does not give them away. The table shows how often the real caption
scores above each fake, at step {step:,}.

The same tuples were used to select the checkpoint, to fit the weight of the grammar penalty
(gamma, {gamma:g}) and to calibrate the scores. Run `imagine evaluate metrics` for an independent test.

| fakes | tuples | subject failure | predicate failure | grammar mistake | mean |
|---|---|---|---|---|---|
{rows}

## Training

The model was trained on {examples:,} examples with imagination-captioning {version}. The command was
`imagine train scorer --config FILE`, with these settings in the file:

```yaml
{settings}
```
"""


def scorer_card(
    config: ScorerConfig, settings: ScorerSettings, pool: Pool, provenance: Provenance, best: Figures
) -> str:
    rows = []
    for recipe, tuples in pool.tuples.items():
        accuracies = (f"{best[f'{recipe}/{kind}']:.3f}" for kind in (*FAKE_KINDS, "mean"))
        rows.append(f"| {recipe} | {len(tuples):,} | {' | '.join(accuracies)} |")

    base_model = config.dual_encoder if config.dual_encoder_revision else None
    return _CARD.format(
        front_matter=provenance.front_matter(base_model, ["cscorer", "image-captioning", "evaluation"]),
        shape=("the cosine similarity of", "one head on", "two heads on", "three heads on")[config.heads],
        backbone=public_name(config.dual_encoder),
        terms=provenance.statement(),
        step=int(best["step"]),
        gamma=best["gamma"],
        rows="\n".join(rows),
        examples=len(pool.training),
        version=__version__,
        settings=settings_as_yaml(settings, SHAPE_SETTINGS if settings.start_from else ()),
    )
