"""The envelope of every stored file: a version, a checksum, then JSON and arrays. Loading runs no code."""

import json
import os
import shutil
import struct
import uuid
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError
from safetensors import numpy as safetensors

from bayesieve.errors import SieveError

MAGIC = b"\x89SIEVE\r\n"
FORMAT_VERSION = 1
HEADER = struct.Struct("<8sHI")  # the magic, the version, and the CRC-32 of the rest
MOST_BYTES = 2**29  # of a file, and of its content once inflated
MOST_EXPANSION = 100  # times its own size that the content may take, past SMALL_CONTENT
SMALL_CONTENT = 2**25

Arrays = dict[str, np.ndarray]
# What reading nonsense raises, in a file whose checksum is right.
FAULTS = (ArithmeticError, AssertionError, AttributeError, LookupError, RecursionError, TypeError, ValueError)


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


def write(path: str | Path, content: Any, arrays: Arrays) -> None:
    text = np.frombuffer(json.dumps(content, separators=(",", ":")).encode(), np.uint8)
    # safetensors writes an array's memory as it lies, whatever its strides.
    inflated = safetensors.save({name: np.asarray(a, order="C") for name, a in (arrays | {"": text}).items()})
    body = zlib.compress(inflated)
    if len(inflated) > _room(len(body)):
        body = zlib.compress(inflated, 0)
    if max(len(inflated), HEADER.size + len(body)) > MOST_BYTES:
        raise SieveError(f"{path} would hold more than the limit of {MOST_BYTES // 2**20} MB.")
    write_atomically(path, HEADER.pack(MAGIC, FORMAT_VERSION, zlib.crc32(body)) + body)


def _room(size: int) -> int:
    return min(MOST_BYTES, max(SMALL_CONTENT, MOST_EXPANSION * size))


@contextmanager
def reading(path: str | Path) -> Iterator[tuple[Any, Arrays]]:
    """A file's content and arrays. A fault in making sense of them is reported as damage."""
    body = _checked_body(Path(path))
    try:
        inflater = zlib.decompressobj()
        inflated = inflater.decompress(body, _room(len(body)))
        if not inflater.eof:
            raise ValueError("it inflates to more than the limit")
        arrays = safetensors.load(inflated)
        yield json.loads(arrays.pop("").tobytes()), arrays
    except (*FAULTS, zlib.error, SafetensorError) as error:
        raise SieveError(f"{path} cannot be used: {str(error)[:200].removesuffix('.')}.") from None


def _checked_body(path: Path) -> bytes:
    try:
        with path.open("rb") as handle:
            header = handle.read(HEADER.size)
            if not header.startswith(MAGIC[: len(header)]):
                raise SieveError(f"{path} is not a file that bayesieve saved, or its start is damaged.")
            if path.stat().st_size > MOST_BYTES:
                raise SieveError(f"{path} is larger than the limit of {MOST_BYTES // 2**20} MB.")
            body = handle.read()
    except OSError as error:
        raise SieveError(f"{path} cannot be read: {error.strerror}.") from None
    _, version, checksum = HEADER.unpack(header.ljust(HEADER.size, b"\0"))
    if version > FORMAT_VERSION:
        raise SieveError(
            f"{path} has format {version}, and this version reads up to {FORMAT_VERSION}. Upgrade bayesieve."
        )
    if version == 0 or not body or zlib.crc32(body) != checksum:
        raise SieveError(f"{path} is damaged or cut short: its checksum is wrong.")
    return body
