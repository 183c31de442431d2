"""Dates as people write them."""

import re
from datetime import date

import pandas as pd

from bayesieve.errors import SieveError

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DAY = r"(?:0?[1-9]|[12]\d|3[01])"
_YEAR = r"(?:[12]\d)?\d\d"
_TIME = r"(?:,?[T ]\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[ap]m)?(?: ?(?:Z|UTC|[-+]\d\d(?::?\d\d)?))?)?"
_YEAR_FIRST = rf"[12]\d{{3}}[-/.]\d\d?[-/.]{_DAY}"
_NUMBERED = rf"({_DAY})[-/.]({_DAY})[-/.]"
_NAMED = rf"{_DAY}\.?[- ]?{_MONTH}[- ]?|{_MONTH} {_DAY},? "
DATE = re.compile(rf"(?i)(?:{_YEAR_FIRST}|(?:{_NUMBERED}|{_NAMED}){_YEAR}){_TIME}")
SHORT_YEAR = re.compile(rf"(?i)^(?P<start>{_NUMBERED}|{_NAMED})(?P<year>\d\d)(?=\D|$)")
BIRTH = re.compile(r"(?i)birth|born|(?<![a-z])dob")


def parse_dates(name: str, cells: pd.Series, day_first: bool | None, latest_year: int | None) -> pd.Series:
    """Times in UTC, with NaT for whatever is no date."""
    dates = cells.where(cells.str.fullmatch(DATE.pattern.removeprefix("(?i)"), case=False, na=False))
    if dates.count() < cells.count() / 2:
        dates = dates.where(cells.isna())
    numbered = dates.str.match(_NUMBERED, na=False)
    dates = _with_centuries(name, dates, latest_year)
    parsed = pd.to_datetime(dates.mask(numbered), format="mixed", errors="coerce", utc=True).dt.as_unit("us")
    if numbered.any():
        parts = dates[numbered].str.extract(_NUMBERED).astype(int)
        if day_first is None:
            day_first = _is_day_first(name, parts, cells[numbered])
        # pandas would swap day and month by itself wherever the month is too large.
        possible = dates[numbered].where(parts[int(day_first)] <= 12)
        stamps = pd.to_datetime(possible, format="mixed", dayfirst=day_first, errors="coerce", utc=True)
        parsed = parsed.mask(numbered, stamps.dt.as_unit("us"))
    return parsed.dt.tz_convert(None)


def _with_centuries(name: str, dates: pd.Series, latest: int | None) -> pd.Series:
    """Years of this century that have all come are taken for such, unless people were born in them."""
    others = dates[~dates.str.match(_YEAR_FIRST, na=True)]
    short = {row: match for row, cell in others.items() if (match := SHORT_YEAR.match(cell))}
    if not short:
        return dates
    if latest is None:
        last, latest = max(short.values(), key=lambda match: match["year"]), date.today().year
        if int(last["year"]) > latest % 100 or BIRTH.search(name):
            raise SieveError(
                f'Column "{name}" has "{last.string}", whose year has no century. '
                f"Give the latest year that it can hold, as in --latest-year {latest}."
            )
    years = {row: latest - (latest - int(match["year"])) % 100 for row, match in short.items()}
    full = {row: f"{m['start']}{years[row]}{m.string[m.end() :]}" for row, m in short.items()}
    return pd.Series(full, dtype=dates.dtype).reindex(dates.index).fillna(dates)


def _is_day_first(name: str, parts: pd.DataFrame, dates: pd.Series) -> bool:
    first, second = (parts > 12).sum()
    differ = parts[0] != parts[1]
    if first == second == 0 and differ.any():
        raise SieveError(
            f'Column "{name}" has "{dates[differ].iloc[0]}", which may begin with the day or the month. '
            "Say which with --day-first or --month-first."
        )
    return bool(first >= second)
