"""Where commands write, and the record of how they were called."""

import os
import shlex
from collections.abc import Iterable
from contextvars import ContextVar
from pathlib import Path

from bayesieve.errors import SieveError

ARGUMENTS: ContextVar[list[str]] = ContextVar("arguments")


def check_free(paths: Iterable[Path], overwrite: bool) -> None:
    """Refuse before the work, not after it."""
    for path in paths:
        if path.is_dir() or (os.path.lexists(path) and not overwrite):
            remedy = "Name another place" + ("." if path.is_dir() else ", or add --overwrite.")
            raise SieveError(f"{path} exists already. {remedy}")
        folder = next(parent for parent in path.absolute().parents if parent.exists())
        if not (folder.is_dir() and os.access(folder, os.W_OK)):
            raise SieveError(f"{path} cannot be written: {folder} is no folder that you may write to.")


def command_line() -> str:
    """As it was typed, but with no folders, which would tell a report's reader about this machine."""

    def without_folders(argument: str) -> str:
        option, sign, value = argument.partition("=") if argument.startswith("--") else ("", "", argument)
        return option + sign + (Path(value).name if Path(value).is_absolute() else value)

    return shlex.join(["bayesieve", *map(without_folders, ARGUMENTS.get([]))])
