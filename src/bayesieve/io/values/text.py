"""Read a column of text as numbers, dates, durations or levels."""

from dataclasses import dataclass
from functools import cached_property
from typing import NoReturn

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from bayesieve.arrays import Floats, Indices, Mask
from bayesieve.errors import SieveError
from bayesieve.io.values.codes import suspect_code
from bayesieve.io.values.dates import DATE, parse_dates
from bayesieve.io.values.durations import CLOCK, ISO, parse_durations
from bayesieve.io.values.numbers import BELOW, NUMBER, Numbers, beyond, parse_numbers, plain_numbers
from bayesieve.io.values.spelling import (
    MANY_VALUES,
    MISSING,
    MISSING_NUMBER,
    TEXT,
    Expected,
    Spelling,
    Written,
    among,
    as_mask,
)

SETTLE = "Say what it is: --missing with that text for a gap, or --literal with the column's name."
TRUTH = ["false", "true"]  # as pandas, R and spreadsheets write them
EXACT = 2**53  # past it, floats round whole numbers together
MEASURED = r"^[\d.,]+ ?\pL{2,12}$"  # a number with a word, which may be a unit that is not known
# Words among numbers are a fault if rare, or if few beside many values. 0, 1, 2, 3+ are levels.
STRAY_SHARE, FEW_WORDS = 0.05, 5


def is_missing(cell: str) -> bool:
    return cell.lower() in MISSING or cell.lower() in MISSING_NUMBER


def is_value(cell: str) -> bool:
    """Whether a cell looks like a number, a truth value, a date or a duration."""
    return any(form.fullmatch(cell) for form in (NUMBER, DATE, CLOCK, ISO, BELOW)) or cell.lower() in TRUTH


def is_inexact(values: Floats) -> bool:
    return bool(max(np.fmax.reduce(values, initial=0), -np.fmin.reduce(values, initial=0)) >= EXACT)


def parse_text(
    name: str, cells: pa.ChunkedArray, spelling: Spelling, expected: Expected
) -> tuple[pd.Series, Written]:
    """The column in the type that is expected, or else in the one that its cells share."""
    values = plain_numbers(cells, spelling.decimal) if expected.kind in (None, "number") else None
    if values is not None and not is_inexact(values):
        return pd.Series(values, copy=False), {}
    encoded = pc.dictionary_encode(cells.fill_null("")).combine_chunks()
    trimmed, codes = pc.utf8_trim_whitespace(encoded.dictionary), encoded.indices.to_numpy()
    column, written = _Distinct(name, trimmed, codes, spelling, expected).parsed()
    return column.take(codes).reset_index(drop=True), written


@dataclass(frozen=True)
class _Distinct:
    """A column's distinct cells, so that each is read once."""

    name: str
    cells: pa.Array
    codes: Indices  # (rows,): each one's cell
    spelling: Spelling
    expected: Expected

    @cached_property
    def lower(self) -> pa.Array:
        return pc.utf8_lower(self.cells)

    @cached_property
    def declared(self) -> Mask:
        return among(self.lower, {"", *self.spelling.codes})

    @cached_property
    def filled(self) -> Mask:
        """If the column holds values, and not words."""
        return ~(self.declared | among(self.lower, MISSING | MISSING_NUMBER))

    @cached_property
    def counts(self) -> Indices:
        return np.bincount(self.codes) * self.filled

    @property
    def are_levels(self) -> bool:
        """Whether they are so few, and repeat so, that they may be read as a category."""
        return self.expected.kind is None and self.filled.sum() <= min(MANY_VALUES, self.counts.sum() / 2)

    def parsed(self) -> tuple[pd.Series, Written]:
        kind, filled = self.expected.kind, self.filled
        if kind == "category" or (kind is None and not filled.any() and self.words().notna().any()):
            return self.words(), {}
        if kind != "date" and (among(self.lower, TRUTH) | ~filled).all():
            return pd.Series(np.where(filled, among(self.lower, TRUTH[1:]), np.nan)), {}
        if kind is None and not pc.any(pc.match_substring_regex(self.lower, r"\pN|inf")).as_py():
            return self.words(), {}

        cells, tried = pc.if_else(filled, self.cells, None), dict[str, Mask]()
        if kind != "date":
            numbers = parse_numbers(cells, self.spelling.decimal)
            tried["number"] = filled & np.isnan(numbers.values) & (numbers.side == 0)
            if not tried["number"].any():
                return self.numbers(numbers)
            measured = as_mask(pc.match_substring_regex(cells, MEASURED))
            if measured[filled].all() and (units := [u for u in numbers.units if u]) and not self.are_levels:
                self.refuse_units(tried["number"], units[0])
            seconds = parse_durations(self.name, cells)
            tried["duration"] = filled & np.isnan(seconds)
            if self.are_levels:  # such as the times of shifts, or dilutions of 1:10
                del tried["duration"]
            elif not tried["duration"].any():
                return pd.Series(np.round(seconds * 1e6).astype("timedelta64[us]")), {}
        if kind != "number":
            dates = self.dates(pd.Series(cells, dtype=TEXT))
            tried["date"] = filled & dates.isna().to_numpy()
            if not tried["date"].any():
                return dates, {}

        best, stray = min(tried.items(), key=lambda pair: self.counts[pair[1]].sum())
        share = self.counts[stray].sum() / self.counts.sum()
        if kind:
            self.refuse(
                stray, f"should hold {best}s, but has {{}}. Correct it, or call it missing (--missing)."
            )
        if share < STRAY_SHARE or (
            share < 0.5 and stray.sum() <= FEW_WORDS and (filled & ~stray).sum() > MANY_VALUES
        ):
            self.refuse(
                stray,
                f"holds {best}s, but {{}}. Correct it, call it missing (--missing), "
                "or read the column as categories (--category, or pandas' category type).",
            )
        return self.words(), {}

    def words(self) -> pd.Series:
        gaps = among(self.lower, MISSING) & ~among(self.lower, self.expected.levels or ())
        if self.expected.quoted and self.expected.levels is None:
            self.doubt(among(self.lower, ["na", "null"]))
        return pd.Series(self.cells, dtype=TEXT).mask(self.declared | (gaps & (not self.expected.literal)))

    def dates(self, cells: pd.Series) -> pd.Series:
        latest, centre = self.spelling.latest_year, self.expected.centre
        if latest is None and not np.isnan(centre):  # the century around the model's own dates
            latest = round(1970 + centre / 365.2425 + 50)
        dates = parse_dates(self.name, cells, self.spelling.day_first, latest)
        if self.spelling.is_gap and not (self.expected.literal or self.expected.kind) and dates.count():
            days = (
                dates - dates.min()
            ).dt.total_seconds().to_numpy() / 86_400 + 0.5  # no code by their digits
            if (code := suspect_code(days[self.codes], np.zeros(0))) is not None:
                self.refuse(days == code, f"has {{}}, far from its other dates. {SETTLE}")
        return dates

    def numbers(self, numbers: Numbers) -> tuple[pd.Series, Written]:
        (values, side, units), expected = numbers, self.expected
        plain = self.filled & (side == 0)
        are_codes = self.are_levels and (values[plain] == values[plain].round()).all()
        none = among(self.lower, ["none"]) & ~self.declared
        if are_codes and none.any() and (expected.quoted or 0 not in values):
            self.doubt(none)
            if expected.literal:
                return self.words(), {}
        is_class = are_codes and self.counts[side != 0].sum() >= STRAY_SHARE * len(self.codes)
        if side.any() and expected.kind is None and (is_class or not plain.any()):
            return self.words(), {}  # such as <50 and ≥50
        if (
            is_inexact(values)
            and as_mask(pc.match_substring_regex(self.cells, r"^-?\d+$"))[self.filled].all()
        ):
            try:
                whole = pc.if_else(self.filled, self.cells, None).cast(pa.int64())
                return whole.to_pandas(types_mapper=lambda _: pd.Int64Dtype()), {}
            except pa.ArrowInvalid:
                if expected.kind is None:
                    return self.words(), {}

        unit = next((unit for unit in pd.unique(units) if unit), "")
        other = (units != unit) & ((units != "") | ((unit == "%") & plain & (values != 0)))
        if other.any() and self.are_levels:
            return self.words(), {}
        if other.any():
            self.refuse_units(other, unit)
        written: Written = {"unit": unit} if unit else {}
        known = values[~np.isnan(values)]
        for sign, field in ((-1, "below"), (1, "above")):
            if (unnumbered := (side == sign) & np.isnan(values)).any():
                written[field] = getattr(expected, field) if expected.kind else beyond(known, sign)
                if written[field] is None:
                    self.refuse(unnumbered, "has {}, and the model saw no such limit. Give its number.")
                values[unnumbered] = written[field]
        return pd.Series(values), written

    def refuse_units(self, others: Mask, unit: str) -> NoReturn:
        remedy = "Write it in one unit, read it as categories (--category), or leave it out (--drop)."
        self.refuse(others, f"has the unit {unit}, but {{}}. {remedy}")

    def doubt(self, words: Mask) -> None:
        """Stop at a word that may be a level or a gap, unless the user or another column says which."""
        is_gap = self.spelling.is_gap
        for place in np.flatnonzero(words & ~self.declared) if is_gap and not self.expected.literal else ():
            if is_gap and not is_gap(word := self.cells[place].as_py()):
                self.refuse(
                    np.arange(len(words)) == place,
                    f"has {{}}, which may be a level or a gap. "
                    f"Say which: --missing {word} for a gap, or --literal with the column's name.",
                )

    def refuse(self, cells: Mask, message: str) -> NoReturn:
        """`message` has {} for the first of these cells, with its place."""
        row = cells[self.codes].argmax()
        cell = f'"{self.cells[self.codes[row]].as_py()[:40]}" {self.spelling.place(row)}'
        raise SieveError(f'Column "{self.name}" {message.replace("{}", cell)}')
