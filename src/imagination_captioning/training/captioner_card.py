"""The model card of a trained captioner."""

from ..configuration import ImaginationConfig
from ..decoders.base import Candidates
from ..presets import SHIPPED_SCORER
from ..text.similes import is_imaginative
from ..version import __version__
from .captioner_pool import Pool
from .captioner_settings import SHAPE_SETTINGS, CaptionerSettings
from .cards import Terms, public_name, settings_as_yaml
from .loop import Figures

_CARD = """---
{front_matter}
---
# A captioner that writes similes

{purpose}, after Tran and Okatani, *Bright as the Sun* (ACCV 2022).
{build}.
It writes English only. A simile can be wrong or unflattering: read it before you publish it.

```python
import imagination_captioning
from transformers import pipeline

pipeline("imagination-captioning", model="THIS/FOLDER")("picture.jpg")
```

## Terms

{terms}

The `zero-shot` preset of imagination-captioning has no trained weights, and is wholly Apache-2.0.

## Validation

At step {step:,}, on {validation}.
{threshold}For a test, run `imagine evaluate captions`.

| style | captions trained on | validation loss per token |
|---|---|---|
{rows}

## Training

On {images:,} images, by imagination-captioning {version}:
`imagine train captioner --config FILE`, with these settings.

```yaml
{settings}
```
"""

_PURPOSES = {
    1: "1GEN: one decoder gives a picture a literal caption or a simile, as it likes",
    2: "Gives a picture a literal caption and a simile, and chooses between them",
}


def captioner_card(config: ImaginationConfig, settings: CaptionerSettings, pool: Pool, best: Figures) -> str:
    inherited = [name for name in (settings.start_from, settings.scorer) if name] or [SHIPPED_SCORER]
    terms = Terms.of(pool.configs, inherited)
    kinds = [is_imaginative(caption) for example in pool.training for caption in example.captions]
    rows = []
    for style in Candidates._fields:
        loss = f"{best[f'{style}/loss']:.3f}" if f"{style}/loss" in best else "not measured"
        rows.append(f"| {style} | {kinds.count(style == 'imaginative'):,} | {loss} |")
    held_out = f"{len(pool.validation):,} held-out pictures, which also chose the checkpoint"
    return _CARD.format(
        front_matter=terms.front_matter(
            config.trunk if config.trunk_revision else None, ["image-captioning", "similes"]
        ),
        purpose=_PURPOSES[config.generators],
        build=_build(config),
        terms=terms.text,
        step=int(best["step"]),
        validation=held_out if pool.validation else "training pictures, since there were no others",
        threshold=f"The threshold is {best['threshold']:g}. " if "threshold" in best else "",
        rows="\n".join(rows),
        images=len({example.image for example in pool.training}),
        version=__version__,
        settings=settings_as_yaml(settings, SHAPE_SETTINGS if settings.start_from else ()),
    )


def _build(config: ImaginationConfig) -> str:
    trunk, subject = public_name(config.trunk), "Each decoder" if config.generators > 1 else "The decoder"
    if config.decoder_kind == "adapted":
        return f"{subject} is an adapter of rank {config.adapter_rank} on the frozen `{trunk}`"
    return (
        f"{subject} has {config.generator_layers} layers and {len(config.vocabulary.split()):,} words, "
        f"learnt from scratch on the {'trained' if config.tower_config else 'frozen'} tower of `{trunk}`"
    )
