"""Dates as people write them."""

import re

import pandas as pd

from bayesieve.errors import SieveError

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DAY = r"(?:0?[1-9]|[12]\d|3[01])"
_YEAR = r"(?:[12]\d)?\d\d"
_TIME = r"(?:,?[T ]\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[ap]m)?(?: ?(?:Z|UTC|[-+]\d\d(?::?\d\d)?))?)?"
_YEAR_FIRST = rf"[12]\d{{3}}[-/.]\d\d?[-/.]{_DAY}"
_YEAR_LAST = rf"({_DAY})[-/.]({_DAY})[-/.]{_YEAR}"
_NAMED = rf"{_DAY}\.?[- ]{_MONTH}[- ]{_YEAR}|{_MONTH} {_DAY},? {_YEAR}"
DATE = re.compile(rf"(?:{_YEAR_FIRST}|{_YEAR_LAST}|{_NAMED}){_TIME}", re.I)


def parse_dates(name: str, cells: pd.Series, day_first: bool | None) -> pd.Series:
    """Times in UTC, with NaT for whatever is no date."""
    dates = cells.where(cells.str.fullmatch(DATE.pattern, case=False))
    if dates.count() < cells.count() / 2:
        dates = dates.where(cells.isna())
    year_last = dates.str.match(_YEAR_LAST)
    parsed = pd.to_datetime(dates.mask(year_last), format="mixed", errors="coerce", utc=True).dt.as_unit("us")
    if year_last.any():
        parts = dates[year_last].str.extract(_YEAR_LAST).astype(int)
        if day_first is None:
            day_first = _is_day_first(name, parts, dates[year_last])
        # pandas would swap day and month by itself wherever the month is too large.
        possible = dates[year_last].where(parts[int(day_first)] <= 12)
        stamps = pd.to_datetime(possible, format="mixed", dayfirst=day_first, errors="coerce", utc=True)
        parsed[year_last] = stamps.dt.as_unit("us")
    return parsed.dt.tz_convert(None)


def _is_day_first(name: str, parts: pd.DataFrame, dates: pd.Series) -> bool:
    first, second = (parts > 12).sum()
    differ = parts[0] != parts[1]
    if first == second == 0 and differ.any():
        raise SieveError(
            f'Column "{name}" has "{dates[differ].iloc[0]}", which may begin with the day or the month. '
            "Say which with --day-first or --month-first."
        )
    return bool(first >= second)
