"""Notes and progress, on standard error."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from bayesieve.text import printable


def say(message: str) -> None:
    print(printable(message), file=sys.stderr)


@contextmanager
def progress_bar() -> Iterator[Callable[[str, float], None]]:
    """A function that shows a stage and the share of it that is done, if anyone is watching."""
    if not sys.stderr.isatty():
        yield lambda stage, share: None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as progress:
        task = progress.add_task("Starting", total=1.0)
        yield lambda stage, share: progress.update(task, description=stage, completed=share)
