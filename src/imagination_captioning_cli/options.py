"""The options that several commands share."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from .caption_files import refuse_oversized, tell_what_was_read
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
    """Yield the parsed `--data`. Inside the block, each error and warning is printed as one line.

    The command's summary ends with what was read from the user's own files.
    """
    with one_line_errors():
        refuse_oversized(
            Path(text.partition(":")[2]) for text in data or [] if text.lower().startswith("custom:")
        )

        import datasets

        from imagination_captioning.data.spec import DataSpec

        if not stderr.is_terminal:
            datasets.disable_progress_bars()
        specs = [DataSpec.parse(text) for text in data or ["sample"]]
        # Read here, since a dataset that is in the cache is not read again.
        accounts = []
        with suppress(OSError, ValueError):  # the command reports these, after it has checked its flags
            accounts = [account for spec in specs if spec.config == "custom" for account in spec.accounts()]
        yield specs
        tell_what_was_read(accounts)
