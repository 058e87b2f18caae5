"""Console output for every command. Results go to stdout, and progress, warnings and errors to stderr."""

import time
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

import typer
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

Item = TypeVar("Item")

_SECONDS_BETWEEN_LINES = 30

# File names and captions are the user's text: never read them as markup or emoji codes.
stdout = Console(markup=False, emoji=False, highlight=False)
stderr = Console(markup=False, emoji=False, highlight=False, stderr=True, soft_wrap=True)


def printable(text: str) -> str:
    """Escape control characters, which the terminal would otherwise interpret."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def tell(message: str, style: str | None = None) -> None:
    """Print one line to stderr."""
    stderr.print(printable(message), style=style)


def progress_bar() -> Progress:
    columns = TextColumn("{task.description}"), BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
    # By default, rich would redirect results that are printed during a live bar to stderr.
    return Progress(*columns, console=stderr, redirect_stdout=False)


def track(items: Iterable[Item], total: int, description: str) -> Iterator[Item]:
    """Yield `items` under a temporary progress bar. If stderr is not a terminal, log a line every 30 s."""
    if stderr.is_terminal and total:
        with progress_bar() as bar:
            bar.live.transient = True
            yield from bar.track(items, total, description=description)
        return
    last_line = time.monotonic()
    for done, item in enumerate(items, 1):
        yield item
        if time.monotonic() - last_line > _SECONDS_BETWEEN_LINES:
            tell(f"{description}: {done:,} of {total:,}")
            last_line = time.monotonic()


@contextmanager
def above(bar: Progress) -> Iterator[None]:
    """Pause `bar` while results are printed. If stderr is not a terminal, log a progress line instead."""
    if not stderr.is_terminal:
        yield
        for task in bar.tasks:
            tell(f"{task.description}: {task.completed:.0f} of {task.total:.0f}")
        return
    bar.live.transient = True  # so that stopping the bar erases it
    bar.stop()
    yield
    bar.live.transient = False
    bar.start()


@contextmanager
def one_line_errors() -> Iterator[None]:
    """Print each warning as one line. On an error caused by bad input, print one line and exit with 1."""
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: tell(f"warning: {message}", style="yellow")
            yield
    except BrokenPipeError:
        raise  # `imagine ... | head`: typer exits quietly
    except (OSError, ValueError, ImportError) as error:
        tell("error: " + " ".join(str(error).split("\n")), style="red")
        raise typer.Exit(1) from error
