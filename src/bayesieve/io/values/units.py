"""Currencies and units of measurement."""

import re

import numpy as np

from bayesieve.arrays import Floats
from bayesieve.errors import SieveError
from bayesieve.io.values.spelling import Expected

SYMBOLS = {"usd": "$", "eur": "€", "gbp": "£", "jpy": "¥", "lbs": "lb", "sec": "s", "hr": "h", "yr": "year"}
CURRENCY = "[$€£¥₹]|USD|EUR|GBP|JPY|CHF"
_AMOUNT = "(?i:[kmµμunp]?(?:g|mol)|[kcmµμn]m|[dcmµμ]l|m?(?:IU|eq)|lbs?|oz|ft|mmHg|k?Pa|k?cal|bpm|ppm)"
_TIME = "m?s|h|(?i:(?:sec|min|hr|hour|day|week|month|yr|year)s?)"
_SIMPLE = f"(?:{_AMOUNT}|{_TIME}|[mlLUV]|in|k?Hz|k?Wh?|[KMG]B)[²³]?"
UNIT = f"%|{CURRENCY}|°[CF]?|{_SIMPLE}(?:/{_SIMPLE})?"
DURATION = "durations"  # stands for a unit
# In a row of units, names in full too, any ratio, and anything in brackets.
_METRIC = "(?:kilo|centi|milli)?(?:gram|met(?:re|er)|lit(?:re|er))"
_WORDS = rf"(?i:(?:{_METRIC}|second|minute|count|unit)s?|percent|deg\w*)"
HEADING = re.compile(rf"(?:{UNIT})|{_WORDS}|\S{{0,8}}/\S{{1,12}}|[(\[].*[)\]]")
TENFOLD = 10  # halfway, on a log scale, between a fraction and a percentage


def usual_name(unit: str) -> str:
    """What two spellings of one unit have in common."""
    name = unit.lower().replace("μ", "µ")
    name = name.removesuffix("s") if len(name) > 2 else name
    return SYMBOLS.get(name, name)


def check_unit(name: str, unit: str, values: Floats, trained: Expected) -> None:
    """Refuse new rows that are on another scale than the model's, or may be. "" is no unit."""
    if unit == trained.unit or np.isnan(values).all():
        return
    if unit == "%" and not trained.unit:
        # The model may have seen percentages whose signs were taken off.
        differs = np.sqrt(np.nanmean(values**2)) > TENFOLD * np.hypot(trained.centre, trained.spread)
    else:
        differs = bool(unit and trained.unit) or not {unit, trained.unit}.isdisjoint(["%", DURATION])
    if differs:
        raise SieveError(
            f'Column "{name}" has {unit or "no unit"}, and the model was trained on '
            f"{trained.unit or 'numbers with no unit'}. Write it alike, "
            "or take its numbers as they stand (--literal)."
        )
