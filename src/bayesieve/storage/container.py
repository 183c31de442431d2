"""The envelope of every stored file: a version, a checksum, then JSON and arrays. Loading runs no code."""

import json
import struct
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError
from safetensors import numpy as safetensors

from bayesieve.errors import SieveError
from bayesieve.io.writing import write_atomically

MAGIC = b"\x89SIEVE\r\n"
FORMAT_VERSION = 2  # rises with any change to what is stored
HEADER = struct.Struct("<8sHI")  # the magic, the version, and the CRC-32 of the rest
MOST_BYTES = 2**29  # of a file, and of its content once inflated
MOST_EXPANSION, SMALL_CONTENT = 100, 2**25  # content may be so many times the file, or so many bytes: no bomb

Arrays = dict[str, np.ndarray]
Document = tuple[int, dict[str, Any], Arrays]  # the format's version, the JSON content, and its arrays
# What reading nonsense raises, in a file whose checksum is right.
FAULTS = (ArithmeticError, AssertionError, AttributeError, LookupError, RecursionError, TypeError, ValueError)


def write(path: str | Path, content: Any, arrays: Arrays) -> None:
    text = np.frombuffer(json.dumps(content, separators=(",", ":"), default=_refuse).encode(), np.uint8)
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
def reading(path: str | Path) -> Iterator[Document]:
    """A fault in making sense of what a file holds is reported as damage."""
    version, body = _checked_body(Path(path))
    try:
        inflater = zlib.decompressobj()
        inflated = inflater.decompress(body, _room(len(body)))
        if not inflater.eof:
            raise ValueError("it inflates to more than the limit")
        arrays = safetensors.load(inflated)
        yield version, json.loads(arrays.pop("").tobytes()), arrays
    except (*FAULTS, zlib.error, SafetensorError) as error:
        raise SieveError(f"{path} cannot be used: {str(error)[:200].removesuffix('.')}.") from None


def check_version(version: int, owner: object) -> None:
    if version > FORMAT_VERSION:
        raise SieveError(
            f"{owner} has format {version}, and this version reads up to {FORMAT_VERSION}. Upgrade bayesieve."
        )


def _refuse(value: object) -> None:
    raise SieveError(f"A model with a label or setting such as {str(value)[:40]} cannot be saved; use text.")


def _checked_body(path: Path) -> tuple[int, bytes]:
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
    check_version(version, path)
    if version == 0 or not body or zlib.crc32(body) != checksum:
        raise SieveError(f"{path} is damaged or cut short: its checksum is wrong.")
    return version, body
