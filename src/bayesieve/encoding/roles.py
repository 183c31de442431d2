"""Which columns the user has declared to be a group, a curve, or always kept."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from numbers import Real
from typing import Any

from bayesieve.errors import SieveError
from bayesieve.io.names import find_column, plain


@dataclass(frozen=True)
class Roles:
    """Columns by their place in the table."""

    groups: dict[str, list[int]] = field(default_factory=dict)
    curves: dict[str, list[int]] = field(default_factory=dict)
    keep: list[int] = field(default_factory=list)
    gaps_as_value: list[int] = field(default_factory=list)
    design: dict[int, str] = field(
        default_factory=dict
    )  # those that only describe the rows, with what they hold

    @classmethod
    def of(cls, names: list[str], settings: Mapping[str, Any], design: dict[int, str]) -> "Roles":
        groups, curves, keep, as_value = (
            settings[key] for key in ("groups", "curves", "keep", "gaps_as_value")
        )
        for label, given in (("groups", groups), ("curves", curves)):
            if given is not None and not isinstance(given, Mapping):
                raise SieveError(
                    f'{label}={given!r} must map names to columns, such as {{"spectrum": "nm*"}}.'
                )
        roles = cls(
            {str(name): match_columns(names, wanted) for name, wanted in (groups or {}).items()},
            {str(name): match_columns(names, wanted) for name, wanted in (curves or {}).items()},
            [] if keep is None else match_columns(names, keep),
            [] if as_value is None else match_columns(names, as_value),
            design,
        )
        seen: set[int] = set()
        for places in (*roles.groups.values(), *roles.curves.values(), roles.keep, design):
            for place in seen.intersection(places):
                raise SieveError(
                    f'Column "{names[place]}" is in more than one group, curve, keep, cluster or weight.'
                )
            seen.update(places)
        for name, places in (*roles.groups.items(), *roles.curves.items()):
            if not places or (name in roles.groups and name in roles.curves):
                raise SieveError(f'"{name}" must name one group or curve, with at least one column.')
            if name in names and names.index(name) not in places:
                raise SieveError(
                    f'"{name}" is the name of another column; call the group or curve something else.'
                )
        return roles


def match_columns(names: Sequence[str], wanted: Any) -> list[int]:
    """The places of columns given by place, by name or by a pattern such as "nm*"; one, or several."""
    places: list[int] = []
    for item in [wanted] if isinstance(wanted, str) or not isinstance(wanted, Iterable) else wanted:
        if isinstance(item, Real) and item % 1 == 0:
            if not 0 <= (item := int(float(item))) < len(names):
                raise SieveError(f"There is no column at place {item}; the table has {len(names)}.")
            places.append(item)
            continue
        matches = [j for j, name in enumerate(names) if name == item or fnmatchcase(name, str(item))]
        if not matches and set("*?[") & set(str(item)):
            matches = [j for j, name in enumerate(names) if fnmatchcase(plain(name), plain(str(item)))]
        places += matches or [names.index(find_column(names, str(item), "The table", numbered=False))]
    return list(dict.fromkeys(places))
