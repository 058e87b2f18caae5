"""How every command talks: results on stdout; progress, warnings and errors on stderr."""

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
    """Spell out control characters, which would otherwise drive the terminal."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def tell(message: str, style: str | None = None) -> None:
    """One line on stderr."""
    stderr.print(printable(message), style=style)


def progress_bar() -> Progress:
    columns = TextColumn("{task.description}"), BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
    # Left to itself, rich would send results printed under a live bar to stderr.
    return Progress(*columns, console=stderr, redirect_stdout=False)


def track(items: Iterable[Item], total: int, description: str) -> Iterator[Item]:
    """A bar that goes when its work is done. Where stderr is a log, a line every half minute."""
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
    """Print results while `bar` runs. Where stderr is a log, no bar shows, so leave a line there."""
    if not stderr.is_terminal:
        yield
        for task in bar.tasks:
            tell(f"{task.description}: {task.completed:.0f} of {task.total:.0f}")
        return
    bar.live.transient = True  # so that stopping wipes it
    bar.stop()
    yield
    bar.live.transient = False
    bar.start()


@contextmanager
def one_line_errors() -> Iterator[None]:
    """Give a warning one line. End with one line and status 1 on the errors that stand for bad input."""
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: tell(f"warning: {message}", style="yellow")
            yield
    except BrokenPipeError:
        raise  # `imagine ... | head`: typer ends quietly
    except (OSError, ValueError, ImportError) as error:
        tell("error: " + " ".join(str(error).split("\n")), style="red")
        raise typer.Exit(1) from error
