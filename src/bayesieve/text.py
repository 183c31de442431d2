"""Users' text, made safe to show; and numbers, made short."""

import math
import re

CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    """Spell out control characters, so that a name can neither steer a terminal nor break a line."""
    return CONTROL.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def shown(cell: object) -> str:
    if isinstance(cell, float):
        return "" if math.isnan(cell) else f"{cell:,.0f}" if 999.5 <= abs(cell) < 1e12 else f"{cell:.3g}"
    return printable(str(cell))
