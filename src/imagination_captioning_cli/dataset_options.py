"""The options that say which dataset to write, in `imagine data build` and `imagine export dataset`."""

from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

if TYPE_CHECKING:
    from datasets import DatasetDict

    from imagination_captioning.data.spec import DataSpec

CaptionKind = Literal["imaginative", "literal", "all"]

Dataset = Annotated[Literal["idc-i", "idc-ii"], typer.Option(help="IdC-II adds the fakes.")]
Fakes = Annotated[Literal["paper", "hard"] | None, typer.Option(help="For idc-ii. Default: paper.")]
Captions = Annotated[CaptionKind | None, typer.Option(help="For idc-i. Default: imaginative.")]
MissingImages = Annotated[
    Literal["drop", "keep"], typer.Option(help="What becomes of captions whose picture is missing.")
]
Seed = Annotated[int, typer.Option(help="For the splits and the fakes.")]


def load_configs(
    specs: list["DataSpec"],
    dataset: str,
    fakes: str | None,
    captions: str | None,
    missing_images: str,
    seed: int,
) -> tuple[dict[str, "DatasetDict"], dict[str, Any]]:
    """Each config's splits, and the settings that a card records."""
    if fakes if dataset == "idc-i" else captions:
        raise ValueError("--captions goes with --dataset idc-i, and --fakes with --dataset idc-ii.")
    if len({spec.config for spec in specs}) < len(specs):
        raise ValueError("--data names one config twice, and a build holds each config once.")
    variant = {"captions": captions or "imaginative"} if dataset == "idc-i" else {"fakes": fakes or "paper"}
    options = {**variant, "missing_images": missing_images, "seed": seed}
    return {spec.config: spec.load(dataset, **options) for spec in specs}, {"dataset": dataset, **options}
