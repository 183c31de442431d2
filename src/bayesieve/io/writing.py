"""Write files whole, or not at all."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from pathlib import Path

from bayesieve.errors import SieveError

_WAITING: ContextVar[dict[Path, Path] | None] = ContextVar("waiting", default=None)  # each path's new content


def write_atomically(path: str | Path, data: bytes) -> None:
    """The path holds either what it held before or all the data, whenever the program is stopped."""
    path = Path(os.path.realpath(path))
    if path.exists() and not path.is_file():
        raise SieveError(f"{path} cannot be written: it is no ordinary file.")
    with together() as waiting, _writing(path):
        waiting[path] = partial = waiting.get(path) or _beside(path)
        with partial.open("wb") as handle:
            if path.exists():
                shutil.copymode(path, partial)
            handle.write(data)
            handle.flush()
            os.fsync(handle.fileno())


@contextmanager
def together() -> Iterator[dict[Path, Path]]:
    """Files that are written within take their places at its end: all of them, or none."""
    if (waiting := _WAITING.get()) is not None:
        yield waiting
        return
    token, old = _WAITING.set(waiting := {}), dict[Path, Path]()
    try:
        yield waiting
        with ExitStack() as undo:
            for path, partial in waiting.items():
                with _writing(path):
                    if path.exists() and len(waiting) > 1:
                        old[path] = _beside(path)
                        shutil.copy2(path, old[path])
                    partial.replace(path)  # Windows refuses this for a file that a spreadsheet has open
                undo.callback(old[path].replace, path) if path in old else undo.callback(path.unlink)
            undo.pop_all()
    finally:
        _WAITING.reset(token)
        for spare in filter(os.path.exists, [*waiting.values(), *old.values()]):
            spare.unlink()


def _beside(path: Path) -> Path:
    return path.with_name(f".{uuid.uuid4().hex}.partial")


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise SieveError(f"{path} cannot be written: {error.strerror}.") from None
