"""Numbers as people write them: either decimal mark, thousands marks, signs, units and limits."""

import re
from collections.abc import Iterable
from itertools import islice
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bayesieve.arrays import Floats, Indices
from bayesieve.errors import SieveError
from bayesieve.io.values.spelling import among, as_mask, sample_of
from bayesieve.io.values.units import CURRENCY, UNIT, usual_name

MOST_SAMPLES = 300  # columns that are asked for the decimal mark, so that a wide table takes no longer
PLAIN_GAPS = ["", "NA", "?"]  # the commonest, which the quick way knows
_SPACE = "[ \u00a0\u202f]"
_GROUP = "[ \u00a0\u202f'’]"
NUMBER = re.compile(
    rf"^(?P<limit>[<>≤≥]?)=?{_SPACE}*(?P<open>\(?)(?P<sign>[-+−]?)(?P<before>(?:{CURRENCY})?){_SPACE}*"
    rf"(?P<inner>[-−]?)(?P<digits>[.,]?\d(?:[\d.,]|{_GROUP}\d{{3}})*(?:[eE][-+]?\d+)?|(?i:inf|infinity))"
    rf"(?P<last>-?){_SPACE}*(?P<after>(?:{UNIT})?)(?P<close>\)?)$"
)
BELOW = re.compile(r"(?i)^(?:[<≤]=? ?[a-z][a-z. ]+|bdl|blq|bql|blo[dq])$")  # <LOD
ABOVE = re.compile(r"(?i)^[>≥]=? ?[a-z][a-z. ]+$")
WIDE = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}  # as East Asian keyboards type ASCII


class Numbers(NamedTuple):
    values: Floats  # NaN for whatever is no number, and for a limit that has none
    side: Indices  # −1 below a limit, 1 above one, and otherwise 0
    units: np.ndarray  # "" for none


def plain_numbers(cells: pa.ChunkedArray, decimal: str | None) -> Floats | None:
    """The quick way, for a column of nothing but ordinary numbers and empty cells."""
    if decimal == "," and pc.any(pc.match_substring(cells, ".")).as_py():  # thousands marks
        return None
    sample = sample_of(cells)
    padded = pc.any(pc.starts_with(sample, " ")).as_py()

    def cast(cells: pa.ChunkedArray) -> Floats:
        if padded:
            cells = pc.ascii_trim_whitespace(cells)
        if decimal == ",":
            cells = pc.replace_substring(cells, ",", ".")
        if (pc.min(pc.binary_length(cells)).as_py() or 0) <= 2:
            cells = pc.if_else(pc.is_in(cells, pa.array(PLAIN_GAPS, cells.type)), None, cells)
        return cells.cast(pa.float64()).to_numpy()

    try:
        cast(sample)
        return cast(cells)
    except pa.ArrowInvalid:
        return None


def _pattern(decimal: str) -> str:
    point, group = (r"\.", ",") if decimal == "." else (",", r"\.")
    whole = rf"(\d+|[1-9]\d{{0,2}}({group}\d{{3}})+|[1-9]\d?({group}\d\d)+{group}\d{{3}})"
    return rf"^(({whole}({point}\d*)?|{point}\d+)([eE][-+]?\d+)?|(?i:inf|infinity))$"


def groups_of(cells: pa.Array, pattern: re.Pattern[str]) -> dict[str, pa.Array]:
    """What each named group matches; "" in cells that do not match."""
    found = pc.extract_regex(cells, pattern.pattern)
    return {name: pc.struct_field(found, name).fill_null("") for name in pattern.groupindex}


def _parts(cells: pa.Array) -> dict[str, pa.Array]:
    if pc.any(pc.match_substring_regex(cells, "[０-９]")).as_py():
        cells = pa.array([cell and cell.translate(WIDE) for cell in cells.to_pylist()], pa.string())
    parts = groups_of(cells, NUMBER)
    return parts | {"digits": pc.replace_substring_regex(parts["digits"], _GROUP, "")}


def parse_numbers(cells: pa.Array, decimal: str | None) -> Numbers:
    """A value below a limit is half of it; one above is more by one in the limit's last digit."""
    parts, marks = _parts(cells), ",." if decimal == "," else ".,"
    fits = {mark: as_mask(pc.match_substring_regex(parts["digits"], _pattern(mark))) for mark in marks}
    mark = max(marks, key=lambda mark: fits[mark].sum())  # the other mark, only if it reads more
    opened, closed = among(parts["open"], "("), among(parts["close"], ")")
    digits = pc.replace_substring(pc.replace_substring(parts["digits"], marks.strip(mark), ""), ",", ".")
    digits = pc.if_else(fits[mark] & (opened == closed), digits, None)
    minus = np.any([opened, *(among(parts[name], "-−") for name in ("sign", "inner", "last"))], axis=0)
    values = np.where(minus, -1, 1) * digits.cast(pa.float64()).to_numpy(zero_copy_only=False)

    side = among(parts["limit"], ">≥") * ~np.isnan(values) * 1 - among(parts["limit"], "<≤") * ~np.isnan(
        values
    )
    for row in np.flatnonzero(side):
        step = 10.0 ** -len(digits[row].as_py().partition(".")[2])
        values[row] += step if side[row] > 0 else -(abs(values[row]) or step) / 2
    for sign, words in ((-1, BELOW), (1, ABOVE)):
        side[as_mask(pc.match_substring_regex(cells, words.pattern))] = sign
    units = pc.binary_join_element_wise(parts["before"], parts["after"], pa.scalar("", digits.type))
    units = units.dictionary_encode()
    names = np.array(list(map(usual_name, units.dictionary.to_pylist())), object)
    return Numbers(values, side, names[units.indices.to_numpy()])


def beyond(values: Floats, side: int) -> float:
    """What stands for a value beyond a limit that has no number: half the least, or a step further out."""
    outermost, *others = np.unique(values)[::-side][:2].tolist()
    if side < 0 < outermost:
        return outermost / 2
    return outermost + ((outermost - others[0]) if others else side)


def infer_decimal(samples: Iterable[tuple[str, pa.ChunkedArray]], dots_are_decimal: bool) -> str:
    """The decimal mark that the table's unmistakable numbers use. 1,234 alone could be read either way."""
    votes, doubt = {".": 0, ",": 0}, None
    marked = r"\d,|,\d" if dots_are_decimal else r"\d[.,]|[.,]\d"
    samples = list(samples)
    if not any(pc.any(pc.match_substring_regex(sample, marked)).as_py() for _, sample in samples):
        return "."
    with_marks = (pair for pair in samples if pc.any(pc.match_substring_regex(pair[1], "[.,]")).as_py())
    for name, sample in islice(with_marks, MOST_SAMPLES):
        digits = _parts(pc.utf8_trim_whitespace(sample).combine_chunks())["digits"]
        point, comma = (as_mask(pc.match_substring_regex(digits, _pattern(mark))) for mark in votes)
        if (point | comma).sum() > as_mask(pc.match_substring_regex(sample, r"\d")).sum() / 2:
            votes["."] += bool((point & ~comma).any())
            votes[","] += bool((comma & ~point).any())
            unclear = digits.filter(point & comma & as_mask(pc.match_substring_regex(digits, marked)))
            if len(unclear) and (point == comma).all():
                doubt = f'Column "{name}" has "{unclear[0]}", which may hold a decimal or a thousands mark.'
    if doubt and bool(votes["."]) == bool(votes[","]):
        raise SieveError(f"{doubt} Name the decimal mark with --decimal.")
    return "," if votes[","] > votes["."] else "."
