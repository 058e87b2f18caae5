"""The options that several commands share."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

import typer

from .console import one_line_errors, stderr

if TYPE_CHECKING:
    from imagination_captioning.data.spec import DataSpec

Data = Annotated[
    list[str] | None,
    typer.Option(
        metavar="CONFIG[:DIR]",
        help="A data source and its folder. CONFIG is sample (the default), artemis, coco, flickr30k, "
        "flickr8k, vizwiz, custom, open, vivid or all. May be repeated.",
    ),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print the results as JSON Lines.")]
Device = Annotated[
    str | None, typer.Option(help="The device to run on. Default: cuda if there is a GPU, or else cpu.")
]


@contextmanager
def data_sources(data: list[str] | None) -> Iterator[list["DataSpec"]]:
    """Yield the parsed `--data`. Inside the block, each error and warning is printed as one line."""
    with one_line_errors():
        import datasets

        from imagination_captioning.data.spec import DataSpec

        if not stderr.is_terminal:
            datasets.disable_progress_bars()
        yield [DataSpec.parse(text) for text in data or ["sample"]]
