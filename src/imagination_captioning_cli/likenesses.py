"""The arguments of `imagine likenesses`."""

from typing import Annotated

import typer

from .console import one_line_errors, printable, track
from .options import Device

app = typer.Typer(no_args_is_help=True, help="Maintain a model's bank of likenesses.")


@app.command()
def build(
    model: Annotated[str, typer.Argument(help="The folder of a captioner or a judge that has a bank.")],
    fresh: Annotated[
        bool, typer.Option("--fresh", help="Embed every text again, and not only the new ones.")
    ] = False,
    device: Device = None,
) -> None:
    """Rebuild a bank's vectors, likenesses.safetensors, from its table, likenesses.tsv."""
    with one_line_errors():
        from imagination_captioning.training.rebuild_bank import rebuild_bank

        bank = rebuild_bank(model, fresh=fresh, device=device, track=track)
        print(
            printable(f"{model} has {len(bank.likenesses):,} likenesses of {len(bank.subjects):,} subjects.")
        )
