"""Match the names that people type to those in a table."""

import difflib
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

import pandas as pd

from bayesieve.errors import SieveError

# Here case is meaning: alleles, and genotypes such as AA, Aa and aa.
CASE_MATTERS = re.compile(r"[a-eg-lo-xz]|(?:([a-z])\1)+", re.I)


def plain(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).split()).casefold()


def find_column(names: Sequence[str], wanted: str, owner: str, numbered: bool = True) -> str:
    """The column meant by `wanted`: its name, in any case and spacing, or else its number from 1.

    Numbers only make sense while `names` is still the file's whole header.
    """
    if wanted in names:
        return wanted
    alike = [name for name in names if plain(name) == plain(wanted)]
    if len(alike) > 1:
        raise SieveError(f'In {owner}, "{wanted}" could be "{alike[0]}" or "{alike[1]}". Type it exactly.')
    if alike:
        return alike[0]
    numbered = numbered and not any(name.isdecimal() for name in names)
    if numbered and wanted.isdecimal() and 1 <= int(wanted) <= len(names):
        return names[int(wanted) - 1]
    known = {plain(name): name for name in names}
    close = difflib.get_close_matches(plain(wanted), known, n=1)
    listed = ", ".join(name[:40] for name in names[:8]) + (", …" if len(names) > 8 else ".")
    hint = f'Did you mean "{known[close[0]]}"?' if close else f"Its columns are {listed}"
    raise SieveError(f'{owner} has no column "{wanted}". {hint}')


def the_table(names: list[str], wanted: str | None, kind: str) -> str:
    """Among a file's sheets or data frames, the one that is named, or the only one."""
    found = [name for name in names if wanted is None or plain(name) == plain(wanted)]
    if len(found) == 1:
        return found[0]
    if not names:
        raise SieveError("holds no table.")
    fault = f"has tables in several {kind}s:" if wanted is None else f'has no {kind} "{wanted}", but:'
    raise SieveError(f"{fault} {', '.join(names)}. Name one with --sheet.")


def distinct_names(names: list[str]) -> list[str]:
    """Number the second and later columns of one name, as in "dose (2)"."""
    seen: Counter[str] = Counter()
    result = []
    for name in names:
        seen[name] += 1
        result.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return result if len(set(result)) == len(result) else distinct_names(result)


def level_key(level: object) -> str:
    """What two spellings of one level have in common."""
    text = str(int(level) if isinstance(level, float) and level.is_integer() else level).strip()
    return text if CASE_MATTERS.fullmatch(text) else plain(text).removesuffix(".") or text


def with_one_spelling(column: pd.Series) -> pd.Series:
    """Write each level as it is most often written."""
    spellings = column.value_counts().index
    usual = {level_key(level): level for level in reversed(spellings)}
    return column.map({level: usual[level_key(level)] for level in spellings})
