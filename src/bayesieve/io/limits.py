"""How large a table may be."""

from contextlib import suppress
from functools import cache
from pathlib import Path

import psutil

from bayesieve.errors import SieveError

FEWEST_ROWS = 10  # two for each of the default folds
# Set above what users bring, so that a mistake fails at once.
MOST_ROWS, MOST_COLUMNS, MOST_CLASSES, MOST_FILE_BYTES = 100_000_000, 200_000, 100, 16 * 2**30
MOST_OBSERVATIONS = 10**11  # that frequencies may add up to: ten times everyone alive
# What a fit holds at its peak, past a fixed amount for one batch: the table and its features, if they are
# in memory, and the target with its residuals, order and folds.
BYTES_PER_CELL = 12
BYTES_PER_ROW = 200


@cache
def memory() -> int:
    """The machine's, or less in a container or a cluster's job."""
    return min([psutil.virtual_memory().total, *control_group_limits(Path("/"))])


def control_group_limits(root: Path) -> list[int]:
    """Those of this process's groups and their parents, in version 1 and 2 of Linux's cgroups."""
    limits = []
    with suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controllers, group = line.split(":", 2)
            name = "memory.limit_in_bytes" if controllers else "memory.max"
            for folder in (own := Path(group.lstrip("/")), *own.parents):
                with suppress(OSError, ValueError):  # there is no such file, or it says "max"
                    limits.append(int((root / "sys/fs/cgroup" / controllers / folder / name).read_text()))
    return limits


def most_file_bytes() -> int:
    """The largest file, once unpacked, that can be read: parsing holds about four copies."""
    return min(MOST_FILE_BYTES, memory() // 4)


def check_size(rows: int, columns: int, unit: str = "columns", on_disk: bool = False) -> None:
    if rows > MOST_ROWS:
        raise SieveError(f"The table has {rows:,} rows; the limit is {MOST_ROWS:,}.")
    if columns > MOST_COLUMNS:
        raise SieveError(f"The table has {columns:,} {unit}; the limit is {MOST_COLUMNS:,}.")
    needed = rows * ((0 if on_disk else columns * BYTES_PER_CELL) + BYTES_PER_ROW)
    if needed > memory():
        raise SieveError(
            f"{rows:,} rows of {columns:,} {unit} need about {needed / 2**30:,.0f} GB of memory, "
            f"and {memory() / 2**30:,.1f} GB are to be had."
        )
