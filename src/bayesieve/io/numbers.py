"""Numbers as people write them: either decimal mark, thousands marks, signs, currencies and units."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from bayesieve.errors import SieveError

MOST_SAMPLES = 300  # columns that are asked for the decimal mark, so that a wide table takes no longer
UNIT = r"\s*(%|[$€£¥]|°[CF]?|[kmµ]?g|[kcmµn]?m|m?[sl]|mL|min|h|k?Hz|k?Wh?|V|[KMG]B)$"


def _pattern(decimal: str) -> str:
    point, group = (r"\.", ",") if decimal == "." else (",", r"\.")
    whole = rf"(\d+|[1-9]\d{{0,2}}({group}\d{{3}})+|[1-9]\d?({group}\d\d)+{group}\d{{3}})"
    return rf"[-+]?(({whole}({point}\d*)?|{point}\d+)([eE][-+]?\d+)?|(?i:inf|infinity))"


def _bare(cells: pd.Series) -> pd.Series:
    """Strip what surrounds the digits, and spell a minus one way."""
    if cells.dropna().str.fullmatch(r"-?[\d.,]+").all():
        return cells
    cells = cells.str.replace("−", "-").str.replace(r"^\((.*)\)$|^(.*\d)-$", r"-\1\2", regex=True)
    cells = cells.str.replace("(\\d)[ \u00a0\u202f'’](\\d{3})", r"\1\2", regex=True)
    cells = cells.str.replace("(\\d)[ \u00a0\u202f'’](\\d{3})", r"\1\2", regex=True)
    for mark, rest in ((r"^(-?)[$€£¥]\s*", r"\1"), (UNIT, "")):
        stripped = cells.str.replace(mark, rest, regex=True)
        marks = cells[cells != stripped].dropna().str.replace(r"[-\d.,\s]", "", regex=True)
        if marks.nunique() == 1:  # grams beside kilograms are not one scale
            cells = stripped
    return cells


def parse_numbers(cells: pd.Series, decimal: str | None) -> pd.Series:
    """Floats, with NaN for whatever is no number. The other decimal mark is used only if it reads more."""
    cells = _bare(cells)
    marks = [",", "."] if decimal == "," else [".", ","]
    mark = marks[0]
    readable = cells.str.fullmatch(_pattern(mark))
    if readable.sum() < cells.count():
        other = cells.str.fullmatch(_pattern(marks[1]))
        if other.sum() > readable.sum():
            mark, readable = marks[1], other
    plain = cells.where(readable).str.replace("," if mark == "." else ".", "").str.replace(",", ".")
    return pd.Series(plain.str.lstrip("+").astype("float64[pyarrow]").to_numpy(float, na_value=np.nan))


def infer_decimal(samples: Iterable[tuple[str, pa.ChunkedArray]], dots_are_decimal: bool) -> str:
    """The decimal mark that the table's unmistakable numbers use. 1,234 alone could be read either way."""
    votes, doubt = {".": 0, ",": 0}, None
    marked = "," if dots_are_decimal else "[.,]"
    samples = list(samples)
    if not any(pc.any(pc.match_substring_regex(sample, marked)).as_py() for _, sample in samples):
        return "."
    for name, sample in samples[:MOST_SAMPLES]:
        cells = _bare(pd.Series(sample, dtype="str").str.strip())
        point, comma = (cells.str.fullmatch(_pattern(mark)) for mark in votes)
        if (point | comma).sum() > cells.str.contains(r"\d").sum() / 2:
            votes["."] += bool((point & ~comma).any())
            votes[","] += bool((comma & ~point).any())
            unclear = cells[point & comma & cells.str.contains(marked)]
            if len(unclear) and (point == comma).all():
                doubt = (
                    f'Column "{name}" has "{unclear.iloc[0]}", which may hold a decimal or a thousands mark.'
                )
    if doubt and bool(votes["."]) == bool(votes[","]):
        raise SieveError(f"{doubt} Name the decimal mark with --decimal.")
    return "," if votes[","] > votes["."] else "."
