"""Share independent pieces of NumPy work between the cores that its linear algebra is allowed."""

from collections import deque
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


def one_thread() -> Any:
    """A context for small factorisations: NumPy and SciPy each have threads, which wait for one another."""
    return _blas().limit(limits=1)


def each(work: Callable[..., Result], *items: Iterable[Any], threaded: bool) -> list[Result]:
    """`map`, in threads if the pieces are large enough for NumPy's part in them to outweigh Python's."""
    cores = max((library["num_threads"] for library in _blas().info()), default=1) if threaded else 1
    if cores == 1:
        return list(map(work, *items))
    pieces, results = enumerate(list(zip(*items, strict=True))), dict[int, Result]()

    def drain() -> None:
        try:
            for index, arguments in pieces:
                results[index] = work(*arguments)
        finally:
            deque(pieces, maxlen=0)  # after an error, nobody starts another piece

    # The caller works too: each further thread keeps a heap of its own, as large as its temporaries.
    helpers = min(cores, MOST_THREADS) - 1
    with one_thread(), ThreadPoolExecutor(helpers) as pool:
        helping = [pool.submit(drain) for _ in range(helpers)]
        drain()
        for helper in helping:
            helper.result()
    return [results[index] for index in range(len(results))]
