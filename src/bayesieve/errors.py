"""Faults that the user can mend."""

from importlib import import_module
from typing import Any


class SieveError(ValueError):
    """The input or the settings cannot be used; the message names the cause."""


def extra(module: str, name: str, purpose: str) -> Any:
    """Import a module that only an extra of the package installs."""
    try:
        return import_module(module)
    except ImportError:
        raise SieveError(f'{purpose} needs the extra: pip install ".[{name}]".') from None
