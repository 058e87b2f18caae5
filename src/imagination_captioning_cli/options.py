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
        help="sample (the default), artemis, coco, flickr30k, flickr8k, vizwiz, custom, vivid or all, "
        "and its folder. May be repeated.",
    ),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON Lines.")]
Device = Annotated[str | None, typer.Option(help="Default: cuda if there is one, else cpu.")]


@contextmanager
def data_sources(data: list[str] | None) -> Iterator[list["DataSpec"]]:
    """The parsed `--data`, with each error and each warning as one line."""
    with one_line_errors():
        import datasets

        from imagination_captioning.data.spec import DataSpec

        if not stderr.is_terminal:
            datasets.disable_progress_bars()
        yield [DataSpec.parse(text) for text in data or ["sample"]]
