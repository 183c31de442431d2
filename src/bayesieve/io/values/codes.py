"""Numbers that may stand for a gap, such as −999."""

import re

import numpy as np
import pandas as pd

from bayesieve.arrays import Floats
from bayesieve.io.values.spelling import MANY_VALUES

CODE = re.compile(r"-?(9+(\.9+)?|9+[5-8]|([678])\3+)|-[1-8]")  # 9, 99.9, 997, 888, -1
MOST_CODES = 4  # side by side, as for refused, unknown, not asked and not applicable
# A gap to the other values, in their ranges. A skewed column's own tail seldom leaves the first, and hardly
# ever the second. Beside values that are never negative, a negative one needs only so many of their steps.
FAR, VERY_FAR, STEPS = 2, 10, 5
OFTEN = 3  # rows: an outlier of a thousand columns may look like a short code, but does not repeat so


def suspect_code(values: Floats, usual: Floats) -> float | None:
    """A value that lies apart from the rest, and from any `usual` ones, and looks like a code or repeats."""
    for side in (1, -1):
        outermost = (np.fmin if side == 1 else np.fmax).reduce(values)
        if not (CODE.fullmatch(f"{outermost:.15g}") or np.count_nonzero(values == outermost) >= OFTEN):
            continue
        distinct = np.union1d(pd.unique(values), usual)
        distinct = distinct[~np.isnan(distinct)][::side]
        for count in range(1, min(MOST_CODES, len(distinct) - 2) + 1):
            codes, rest = distinct[:count], distinct[count:]
            if _are_codes(codes, rest, int(np.isin(values, codes).sum()) if len(values) > MANY_VALUES else 1):
                return float(outermost)
    return None


def _are_codes(codes: Floats, rest: Floats, rows: int) -> bool:
    """Both run from the outside in."""
    inner = [value for value in rest[: -MOST_CODES - 1 : -1] if not _is_long_code(value)] or [rest[0]]
    gap, span = abs(rest[0] - codes[-1]), abs(inner[0] - rest[0]) or abs(rest[-1] - rest[0])
    steps = np.diff(rest[:MANY_VALUES])
    alone = codes[-1] < 0 <= rest[0] and gap > STEPS * np.abs(steps).min() and codes[-1] % 1 == 0
    if all(CODE.fullmatch(f"{code:.15g}") for code in codes):
        telling = _is_long_code(codes[0]) and (codes[0] < 0 or gap > VERY_FAR * span)
        return bool((telling or rows >= OFTEN) and (gap > FAR * span or alone))
    if len(codes) > 1 or codes[0] == 0 or rows < OFTEN or len(rest) <= MANY_VALUES:
        return False
    return bool(alone or gap > (FAR if codes[0] < 0 else VERY_FAR) * span)


def _is_long_code(value: float) -> bool:
    return bool(CODE.fullmatch(f"{value:.15g}")) and not -99 < value < 100
