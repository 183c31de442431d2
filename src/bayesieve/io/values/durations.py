"""Durations and times of day, as clocks, spreadsheets, pandas and ISO 8601 write them."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bayesieve.arrays import Floats
from bayesieve.errors import SieveError
from bayesieve.io.values.numbers import groups_of
from bayesieve.io.values.spelling import among, as_mask

CLOCK = re.compile(
    r"(?i)^(?:(?P<days>-?\d+) days?,? \+?)?(?P<minus>-?)(?P<hours>\d{1,4}):(?P<minutes>[0-5]\d)"
    r"(?::(?P<seconds>[0-5]\d))?(?P<fraction>[.,]\d+)? ?(?P<half>[ap]m)?$"
)
ISO = re.compile(
    r"^(?P<minus>-?)P(?:(?P<days>\d+)D)?T(?:(?P<hours>\d+)H)?(?:(?P<minutes>\d+)M)?"
    r"(?:(?P<seconds>\d+)(?P<fraction>[.,]\d+)?S)?$"
)


def parse_durations(name: str, cells: pa.Array) -> Floats:
    """Seconds, with NaN for whatever is none. 1:23 is hours and minutes, and 1:23.4 minutes and seconds."""
    pattern = max((CLOCK, ISO), key=lambda each: as_mask(pc.match_substring_regex(cells, each.pattern)).sum())
    parts, found = groups_of(cells, pattern), as_mask(pc.match_substring_regex(cells, pattern.pattern))
    days, hours, minutes, seconds, fraction = (
        pc.replace_substring_regex(pc.replace_substring(parts[part], ",", "."), "^$", "0")
        .cast(pa.float64())
        .to_numpy()
        for part in ("days", "hours", "minutes", "seconds", "fraction")
    )
    if pattern is CLOCK:
        short, half = found & among(parts["seconds"], [""]), pc.utf8_lower(parts["half"])
        hours = np.where(among(half, [""]), hours, hours % 12 + 12 * among(half, ["pm"]))
        if fraction[short].any():
            hours, minutes, seconds = np.where(short, [0 * hours, hours, minutes], [hours, minutes, seconds])
        elif found.sum() > max(short.sum(), cells.is_valid().true_count / 2) and short.any():
            raise SieveError(
                f'Column "{name}" has "{cells[short.argmax()]}", which may be hours or minutes, beside '
                f'"{cells[(found & ~short).argmax()]}". Write all three parts, or leave it out (--drop).'
            )
    sign, clock = (
        np.where(among(parts["minus"], "-"), -1, 1),
        3600 * hours + 60 * minutes + seconds + fraction,
    )
    total = 86_400 * days + sign * clock if pattern is CLOCK else sign * (86_400 * days + clock)
    return np.where(found, total, np.nan)
