"""Write a file whole, or not at all."""

import os
import shutil
import uuid
from pathlib import Path

from bayesieve.errors import SieveError


def write_atomically(path: str | Path, data: bytes) -> None:
    """The path holds either what it held before or all the data, whenever the program is stopped."""
    path = Path(os.path.realpath(path))
    if path.exists() and not path.is_file():
        raise SieveError(f"{path} cannot be written: it is no ordinary file.")
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        with partial.open("xb") as handle:
            if path.exists():
                shutil.copymode(path, partial)
            handle.write(data)
            handle.flush()
            os.fsync(handle.fileno())
        partial.replace(path)
    except OSError as error:
        raise SieveError(f"{path} cannot be written: {error.strerror}.") from None
    finally:
        if partial.exists():
            partial.unlink()
