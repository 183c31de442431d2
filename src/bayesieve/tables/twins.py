"""Find columns that are one category under different labels, such as a diagnosis and its code."""

from collections import defaultdict

import pandas as pd

from bayesieve.tables.columns import MOST_LEVELS, RARE_LEVEL

FIRST_ROWS = 1000  # most columns differ within these


def relabelled(table: pd.DataFrame, places: list[int]) -> list[list[int]]:
    """Sets of columns, at least one of them text, that split the rows into the same three or more parts.

    A few curves of the codes cannot express every level, so each would seem to add something to the other.
    """
    kinds = [dtype.kind for dtype in table.dtypes]
    text = {place for place in places if kinds[place] == "O"}
    sets = [places]
    for rows in (FIRST_ROWS, len(table)) if text else ():
        alike = defaultdict(list)
        for place in (place for together in sets for place in together):
            codes, levels = pd.factorize(table.iloc[:rows, place], use_na_sentinel=False)
            fewest = 3 if rows == len(table) else 1
            if fewest <= len(levels) <= min(MOST_LEVELS, len(table) // RARE_LEVEL):
                alike[codes.tobytes()].append(place)
        sets = [together for together in alike.values() if len(together) > 1 and text.intersection(together)]
    return sets if text else []
