"""The dataset options that `imagine data build` and `imagine export dataset` share."""

from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

if TYPE_CHECKING:
    from datasets import DatasetDict

    from imagination_captioning.data.spec import DataSpec

CaptionKind = Literal["imaginative", "literal", "all"]

Dataset = Annotated[
    Literal["idc-i", "idc-ii"],
    typer.Option(
        help="The dataset to write. idc-i contains similes, and idc-ii adds three negative samples "
        "(fakes) to each."
    ),
]
Fakes = Annotated[
    Literal["paper", "hard"] | None,
    typer.Option(help="The kind of negative samples, for idc-ii only. Default: paper."),
]
Captions = Annotated[
    CaptionKind | None,
    typer.Option(help="Which captions to include, for idc-i only. Default: imaginative (the similes)."),
]
MissingImages = Annotated[
    Literal["drop", "keep"], typer.Option(help="Whether to drop or keep the captions whose image is missing.")
]
Seed = Annotated[int, typer.Option(help="The random seed for the splits and the negative samples.")]


def load_configs(
    specs: list["DataSpec"],
    dataset: str,
    fakes: str | None,
    captions: str | None,
    missing_images: str,
    seed: int,
) -> tuple[dict[str, "DatasetDict"], dict[str, Any]]:
    """Return each config's splits, and the settings to record in the dataset card."""
    if fakes if dataset == "idc-i" else captions:
        raise ValueError("--captions goes with --dataset idc-i, and --fakes with --dataset idc-ii.")
    if len({spec.config for spec in specs}) < len(specs):
        raise ValueError("--data names one config twice, and a build holds each config once.")
    variant = {"captions": captions or "imaginative"} if dataset == "idc-i" else {"fakes": fakes or "paper"}
    options = {**variant, "missing_images": missing_images, "seed": seed}
    return {spec.config: spec.load(dataset, **options) for spec in specs}, {"dataset": dataset, **options}
