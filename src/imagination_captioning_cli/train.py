"""`imagine train`: its arguments, and what it says while it runs."""

import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from .console import printable, tell, track
from .options import AsJson, Data, data_sources

app = typer.Typer(no_args_is_help=True, help="Train a model. If it is stopped, the same command goes on.")


def _in_panel(panel: str) -> Any:
    def option(text: str, *names: str) -> Any:
        return typer.Option(*names, help=text, rich_help_panel=panel, show_default=False)

    return option


_run, _loop, _heads, _pool, _loss, _model, _paper = map(
    _in_panel, ("Run", "Optimiser", "Heads", "Examples", "Loss", "Model", "The preset paper")
)

_Output = Annotated[Path | None, typer.Option("--output", "-o", help="The folder to write.")]
_Config = Annotated[
    Path | None, typer.Option(help="YAML, JSON or TOML with any of these settings. A flag overrides it.")
]
_Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace another run's output.")]
_Cache = Annotated[Path | None, _run("The feature cache's folder. Default: one under HF_HOME.")]
_Cpu = Annotated[bool | None, _run("Use no GPU.", "--cpu")]
_ReportTo = Annotated[list[str] | None, _run("A tracker, such as tensorboard. May be repeated.")]
_SaveEvery = Annotated[int | None, _run("Steps between the states that a stopped run resumes from.")]
_ValidateEvery = Annotated[int | None, _run("Steps between validations. Default: an epoch.")]
_Seed = Annotated[int | None, _run("For the first weights, the batches and dropout.")]
_Epochs = Annotated[int | None, _loop("Passes over the examples.")]
_MaxSteps = Annotated[int | None, _loop("Train for this many steps, in place of --epochs.")]
_BatchSize = Annotated[int | None, _loop("Examples a step, over all ranks together.")]
_LearningRate = Annotated[float | None, _loop("AdamW's, at its peak.")]
_WeightDecay = Annotated[float | None, _loop("AdamW's.")]
_Schedule = Annotated[str | None, _loop("cosine, after a warm-up, or constant.")]


@app.command()
def scorer(
    data: Data = None,
    output: _Output = None,
    config: _Config = None,
    recipe: Annotated[str | None, typer.Option(help="default, or paper for the published settings.")] = None,
    start_from: Annotated[
        str | None, typer.Option("--from", help="A scorer to go on from: cscorer, a folder or a Hub id.")
    ] = None,
    overwrite: _Overwrite = False,
    as_json: AsJson = False,
    cache: _Cache = None,
    cpu: _Cpu = None,
    report_to: _ReportTo = None,
    save_every: _SaveEvery = None,
    validate_every: _ValidateEvery = None,
    seed: _Seed = None,
    epochs: _Epochs = None,
    max_steps: _MaxSteps = None,
    batch_size: _BatchSize = None,
    learning_rate: _LearningRate = None,
    weight_decay: _WeightDecay = None,
    schedule: _Schedule = None,
    dual_encoder: Annotated[str | None, _heads("A CLIP or SigLIP: a Hub id or a folder.")] = None,
    heads: Annotated[int | None, _heads("3, or an ablation: 2 (2MLP), 1 (1MLP) or 0 (plain cosine).")] = None,
    hidden_size: Annotated[int | None, _heads("The width inside a head.")] = None,
    residual: Annotated[bool | None, _heads("Add to the caption's embedding, or else replace it.")] = None,
    token_states: Annotated[bool | None, _heads("Read the tokens' states beside the embedding.")] = None,
    dropout: Annotated[float | None, _heads("Inside the heads.")] = None,
    paper_share: Annotated[float | None, _pool("The share of similes that get the paper's fakes.")] = None,
    hard_share: Annotated[float | None, _pool("The share that get hard fakes.")] = None,
    literal_captions: Annotated[int | None, _pool("The most literal captions to take from a source.")] = None,
    mistake_share: Annotated[
        float | None, _pool("The share of all captions that get a hard grammar mistake.")
    ] = None,
    logit_scale: Annotated[float | None, _loss("What a score is multiplied by, to be a logit.")] = None,
    loss_gamma: Annotated[float | None, _loss("The penalty's weight in the loss's combined score.")] = None,
    blame_weight: Annotated[float | None, _loss("Of the term that makes the wrong half score lower.")] = None,
    mask_same_picture: Annotated[
        bool | None, _loss("Never count a picture's other captions as wrong.")
    ] = None,
    gamma: Annotated[float | None, _loss("The penalty's weight in a score. Default: fitted.")] = None,
    dtype: Annotated[
        str | None, _run("The frozen backbone's: float32 (the default), bfloat16 or auto.")
    ] = None,
) -> None:
    """Train CScorer's heads, and fit its gamma and its map on validation. docs/train.md has the defaults."""
    flags = dict(locals())
    with data_sources(data):
        from imagination_captioning.training.train_scorer import ScorerSettings, train_scorer

        _train(train_scorer, ScorerSettings.resolve, **flags)


@app.command()
def captioner(
    data: Data = None,
    output: _Output = None,
    config: _Config = None,
    preset: Annotated[str | None, typer.Option(help="The kind of model: default, or paper.")] = None,
    start_from: Annotated[
        str | None, typer.Option("--from", help="A captioner to go on from: default, a folder or a Hub id.")
    ] = None,
    overwrite: _Overwrite = False,
    as_json: AsJson = False,
    cache: _Cache = None,
    cpu: _Cpu = None,
    report_to: _ReportTo = None,
    save_every: _SaveEvery = None,
    validate_every: _ValidateEvery = None,
    seed: _Seed = None,
    epochs: _Epochs = None,
    max_steps: _MaxSteps = None,
    batch_size: _BatchSize = None,
    learning_rate: _LearningRate = None,
    weight_decay: _WeightDecay = None,
    schedule: _Schedule = None,
    trunk: Annotated[
        str | None,
        _model("A Hub id or a folder, in place of SmolVLM-256M or of paper's SigLIP.", "--trunk", "--tower"),
    ] = None,
    generators: Annotated[int | None, _model("2, or 1 for 1GEN: one decoder for both styles.")] = None,
    decoding: Annotated[str | None, _model("guarded, or plain: the paper's greedy decoding.")] = None,
    rank: Annotated[int | None, _model("Of each decoder's adapter.")] = None,
    scorer: Annotated[str | None, _model("The selector's: cscorer, a preset, a folder or a Hub id.")] = None,
    simile_share: Annotated[
        float | None, _model("The share of validation pictures to which the threshold gives the simile.")
    ] = None,
    width: Annotated[int | None, _paper("Of each decoder.")] = None,
    layers: Annotated[int | None, _paper("Of each decoder.")] = None,
    vocabulary_size: Annotated[int | None, _paper("The most words to learn, the commonest first.")] = None,
    train_tower: Annotated[
        bool | None, _paper("Train the vision tower too, and keep it in the checkpoint.")
    ] = None,
    tower_learning_rate: Annotated[float | None, _paper("The tower's, at its peak.")] = None,
    limit: Annotated[int | None, _pool("The most training pictures, drawn by lot.")] = None,
    curate: Annotated[
        bool | None, _pool("From public sources, take only similes that compare to a thing, and no moods.")
    ] = None,
    same_pictures: Annotated[
        bool | None, _pool("Every --data after the first only adds captions to the first one's pictures.")
    ] = None,
    dtype: Annotated[
        str | None, _run("The frozen backbones': auto (the default), float32 or bfloat16.")
    ] = None,
) -> None:
    """Train the literal and the imaginative decoder, and fit the threshold. See docs/train.md."""
    flags = dict(locals())
    with data_sources(data):
        from imagination_captioning.training.train_captioner import CaptionerSettings, train_captioner

        _train(train_captioner, CaptionerSettings.resolve, **flags)


def _train(
    train: Callable, resolve: Callable, config: Path | None, overwrite: bool, as_json: bool, **flags: Any
) -> None:
    from imagination_captioning.backbones.progress import untracked
    from imagination_captioning.training.loop import best_of

    settings = resolve(config, **flags)
    speaks = os.environ.get("RANK", "0") == "0"
    history = train(
        settings,
        overwrite=overwrite,
        track=track if speaks else untracked,
        on_validation=lambda figures: tell(_in_words(figures)),
    )
    if speaks:
        best = best_of(history)
        summary = printable(f"{settings.output} holds the best checkpoint: {_in_words(best)}")
        print(json.dumps({"output": settings.output, **best}) if as_json else summary)


def _in_words(figures: dict[str, float]) -> str:
    headline = (
        f"{name.replace('/', ' ')} {value:.3f}"
        for name, value in figures.items()
        if name in ("loss", "merit", "gamma", "threshold")
        or name.endswith(("/mean", "/loss"))
        or name.startswith(("retrieval/", "similes/"))
    )
    return f"step {figures['step']:,}: {', '.join(headline)}"
