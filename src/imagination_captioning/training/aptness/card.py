"""The model card of a trained aptness judge."""

from ...scoring.aptness.configuration import AptnessConfig
from ...version import __version__
from ..cards import public_name, settings_as_yaml
from ..loop import Figures
from ..provenance import Provenance
from .settings import AptnessSettings

_CARD = """---
{front_matter}
---
# Simile aptness judge

Given an image and a simile, this model returns the probability that the simile is good: its subject is in
the image, and a reader sees the likeness at once. It weighs evidence from its bank of {subjects:,} subjects
and what they look like, which it searches with the frozen `{dual_encoder}` and `{sentence_encoder}`. It
supports English only.

```python
import imagination_captioning, evaluate

evaluate.load("simile_aptness", model="THIS/FOLDER").compute(predictions=[...], images=[...])
```

## Terms

{terms}

## Validation

These figures are from {validation:,} grades of held-out images, at step {step:,}. The same grades were used
to select the checkpoint.

| figure | value |
|---|---|
| AUC, good against the rest | {best[good/auc]:.3f} |
| AUC, passable or good against the rest | {best[passable/auc]:.3f} |
| good, among all the similes | {best[good/all]:.0%} |
| good, among each image's highest scored | {best[good/first]:.0%} |

## Training

The model was trained on {training:,} grades with imagination-captioning {version}. The command was
`imagine train scorer --config FILE`, with these settings in the file:

```yaml
{settings}
```
"""


def aptness_card(
    config: AptnessConfig,
    settings: AptnessSettings,
    provenance: Provenance,
    best: Figures,
    training: int,
    validation: int,
    subjects: int,
) -> str:
    base_model = config.dual_encoder if config.dual_encoder_revision else None
    tables = [f"{name}: FILE" for name in ("grades", "likenesses") if getattr(settings, name)]
    return _CARD.format(
        front_matter=provenance.front_matter(base_model, ["simile", "image-captioning", "evaluation"]),
        subjects=subjects,
        dual_encoder=public_name(config.dual_encoder),
        sentence_encoder=public_name(config.sentence_encoder),
        terms=provenance.statement(),
        validation=validation,
        step=int(best["step"]),
        best=best,
        training=training,
        version=__version__,
        settings="\n".join([settings_as_yaml(settings, ()), *tables]),
    )
