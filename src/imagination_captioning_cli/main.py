"""The `imagine` command and its subcommands."""

import typer

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


@app.callback()
def imagine() -> None:
    """Caption pictures with similes, and study how captioners write."""
