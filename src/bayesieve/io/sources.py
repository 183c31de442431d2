"""A file's bytes, within the limits on size. Messages follow the file's name."""

import bz2
import gzip
import io
import lzma
import re
import sys
import zipfile
import zlib
from pathlib import Path

from bayesieve.errors import SieveError
from bayesieve.io.limits import most_file_bytes

# A compressed file may grow so many times, or to so many bytes: tables stay within that, and bombs do not.
MOST_EXPANSION, SMALL_FILE = 200, 256 * 2**20
PACKED = {rb"\x1f\x8b": gzip, rb"BZh\d1AY&SY": bz2, rb"\xfd7zXZ\x00": lzma}  # by how their files start


def read_bytes(source: str | Path) -> bytes:
    """The content of a file, or of standard input for "-", unpacked if it is gzip, bzip2 or xz."""
    limit = most_file_bytes()
    try:
        if str(source) == "-":
            data = sys.stdin.buffer.read(limit + 1)
        else:
            _check_bytes(Path(source).stat().st_size, limit)
            data = Path(source).read_bytes()
        for packing in [packing for start, packing in PACKED.items() if re.match(start, data)]:
            limit = _unpacked_limit(len(data))
            data = packing.open(io.BytesIO(data)).read(limit + 1)
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        raise SieveError(f"cannot be read: {getattr(error, 'strerror', None) or error}.") from None
    _check_bytes(len(data), limit)
    return data


def _unpacked_limit(packed: int) -> int:
    return min(most_file_bytes(), max(SMALL_FILE, MOST_EXPANSION * packed))


def _check_bytes(size: int, limit: int) -> None:
    if size > limit:
        raise SieveError(f"holds more than the limit of {limit / 2**20:,.0f} MB once unpacked.")


def check_unpacked(packed: int, size: int) -> None:
    _check_bytes(size, _unpacked_limit(packed))


def check_zip(data: bytes) -> None:
    check_unpacked(len(data), sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(data)).infolist()))
