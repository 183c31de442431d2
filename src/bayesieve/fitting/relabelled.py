"""Find columns that are one category under different labels, such as a diagnosis and its code."""

from collections import defaultdict
from dataclasses import replace

import pandas as pd

from bayesieve.encoding.category import MOST_LEVELS, RARE_LEVEL
from bayesieve.encoding.kinds import FEWEST_UNITS, is_whole
from bayesieve.encoding.roles import Roles
from bayesieve.io.table import Table

FIRST_ROWS = 1000  # most columns differ within these


def _relabelled(table: Table, places: list[int]) -> list[list[int]]:
    """Sets of columns, at least one of them text, that split the rows into the same three or more parts.

    A few curves of the codes cannot express every level, so each would seem to add something to the other.
    """
    text = {place for place in places if table.kinds[place] == "O"}
    sets = [places]
    for rows in (FIRST_ROWS, len(table)) if text else ():
        alike = defaultdict(list)
        places = [place for together in sets for place in together]
        for place, column in zip(places, table.of_columns(places), strict=True):
            codes, levels = pd.factorize(column.iloc[:rows], use_na_sentinel=False)
            fewest = 3 if rows == len(table) else 1
            # A measurement of each of many sites is no label: it can be tested between them.
            most = MOST_LEVELS if place in text or is_whole(column) else FEWEST_UNITS - 1
            if fewest <= len(levels) <= min(most, len(table) // RARE_LEVEL):
                alike[codes.tobytes()].append(place)
        sets = [together for together in alike.values() if len(together) > 1 and text.intersection(together)]
    return sets if text else []


def with_relabelled(roles: Roles, table: Table) -> Roles:
    """Make a group, named as stand-ins are, of undeclared columns that only relabel each other."""
    declared = set(roles.keep).union(roles.design, *roles.groups.values(), *roles.curves.values())
    sets = _relabelled(table, [place for place in range(table.shape[1]) if place not in declared])
    groups = {" | ".join(table.names[place] for place in places): places for places in sets}
    return replace(roles, groups=roles.groups | groups)
