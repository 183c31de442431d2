"""A digest that changes whenever a method or a scenario may give another result."""

import dis
import hashlib
import sys
import sysconfig
from functools import cache
from itertools import pairwise
from pathlib import Path
from types import CellType, CodeType, FunctionType, MappingProxyType, ModuleType
from typing import Any

import joblib
import numpy as np
import pandas as pd

PACKAGE = Path(__file__).parent.parent
INSTALLED = {Path(sysconfig.get_path(name)) for name in ("stdlib", "purelib", "platlib")}
LOGGING = {"append", "extend", "write"}  # what is only used so, such as a list of calls, is no input


def fingerprint(*things: Any) -> str:
    """Of values; of the user's code, with all that it refers to; and of the versions of installed code."""
    return hashlib.sha256(repr([_own_source(), _described(things, {})]).encode()).hexdigest()[:32]


@cache
def _own_source() -> str:
    return hashlib.sha256(b"".join(path.read_bytes() for path in sorted(PACKAGE.rglob("*.py")))).hexdigest()


def _described(thing: Any, seen: dict[int, tuple[int, Any]]) -> Any:
    """As lists of plain values. Pickle would only name a function or a class; this looks inside."""
    if isinstance(thing, str | bytes | int | float | complex | None):
        return thing
    if isinstance(thing, np.ndarray):
        return joblib.hash(thing)
    if type(thing) is not tuple:  # equal ones may or may not be one object
        if id(thing) in seen:
            return ["again", seen[id(thing)][0]]
        seen[id(thing)] = len(seen), thing
    return [type(thing).__name__, *(_described(part, seen) for part in _parts(thing))]


def _parts(thing: Any) -> Any:
    if type(thing) in (list, tuple):
        return thing
    if type(thing) in (dict, MappingProxyType):
        return list(thing.items())
    if isinstance(thing, set | frozenset):
        return sorted(map(fingerprint, thing))
    if isinstance(thing, pd.DataFrame | pd.Series):
        table = pd.DataFrame(thing)
        return pd.util.hash_pandas_object(table).to_numpy(), *map(str, [*table, *table.dtypes])
    if isinstance(thing, FunctionType | CodeType | ModuleType | type):
        return _content(thing)
    if isinstance(thing, property | classmethod | staticmethod) or hasattr(type(thing), "cache_info"):
        return [thing.fget if isinstance(thing, property) else thing.__wrapped__]
    try:
        reduced = thing.__reduce_ex__(4)
    except Exception:  # a lock or an open file, in whatever way its maker refuses
        return [type(thing), getattr(thing, "__dict__", None)]
    if isinstance(reduced, str):
        return [reduced]
    return [*reduced[:3], *(items and list(items) for items in reduced[3:5])]


def _content(thing: Any) -> list[Any]:
    if isinstance(thing, CodeType):
        return [thing.co_code, thing.co_names, thing.co_consts]
    module = thing if isinstance(thing, ModuleType) else sys.modules.get(thing.__module__)
    name, held = getattr(thing, "__qualname__", thing.__name__), list[Any]()
    if isinstance(thing, FunctionType):
        read, cells = (
            _names(thing.__code__),
            zip(thing.__code__.co_freevars, thing.__closure__ or (), strict=True),
        )
        held = [cell.cell_contents for name, cell in cells if name in read and cell != CellType()]
    if module is not None and (version := _installed_version(module)) is not None:
        return [module.__name__, name, version, held]
    if isinstance(thing, FunctionType):
        used = {name: thing.__globals__[name] for name in read if name in thing.__globals__}
        return [thing.__code__, thing.__defaults__, thing.__kwdefaults__, held, used]
    members = {key: value for key, value in vars(thing).items() if _is_written(key, value)}
    return [name, getattr(thing, "__bases__", ()), members]


def _installed_version(module: ModuleType) -> str | None:
    """None for the user's own code."""
    file = getattr(module, "__file__", None)
    if file is None:
        return "" if module.__name__.partition(".")[0] in sys.stdlib_module_names else None
    folders = Path(file).parents
    if (
        PACKAGE in folders
        or INSTALLED.intersection(folders)
        or any(f.name == "site-packages" for f in folders)
    ):
        return str(getattr(sys.modules[module.__name__.partition(".")[0]], "__version__", ""))
    return None


def _is_written(name: str, value: Any) -> bool:
    """Whether this member of a class or module is more than Python's own bookkeeping."""
    return isinstance(value, FunctionType) or not name.startswith(("__", "_abc_"))


def _names(code: CodeType) -> list[str]:
    """Those that it reads from outside, inner functions too."""
    steps = pairwise(step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG")
    outer = ("LOAD_GLOBAL", "LOAD_NAME", "LOAD_DEREF")
    own = [
        step.argval
        for step, following in steps
        if step.opname in outer
        and not (following.opname in ("LOAD_ATTR", "LOAD_METHOD") and following.argval in LOGGING)
    ]
    return own + [name for inner in code.co_consts if isinstance(inner, CodeType) for name in _names(inner)]
