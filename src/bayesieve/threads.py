"""Share independent pieces of NumPy work between the cores that its linear algebra is allowed."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

MOST_THREADS = 8  # each holds temporaries of its own

Result = TypeVar("Result")


@cache
def _blas() -> Any:
    return ThreadpoolController().select(user_api="blas")


def each(work: Callable[..., Result], *items: Iterable[Any], threaded: bool) -> list[Result]:
    """`map`, in threads if the pieces are large enough for NumPy's part in them to outweigh Python's."""
    cores = max((library["num_threads"] for library in _blas().info()), default=1) if threaded else 1
    if cores == 1:
        return list(map(work, *items))
    with _blas().limit(limits=1), ThreadPoolExecutor(min(cores, MOST_THREADS)) as pool:
        return list(pool.map(work, *items))
