"""Run many fits so that their training shares one device: a GPU takes as long for one as for dozens.

Each fit has a thread, and only one runs at a time. When all wait to train, they are trained together.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from queue import SimpleQueue
from threading import Lock
from typing import TypeVar

from bayesieve.network.training import DELEGATE, Job, Trained, run_jobs

Result = TypeVar("Result")
Request = tuple[Job, Future[Trained]]


def side_by_side(fits: Sequence[Callable[[], Result]], places: int) -> list[Result]:
    """Training is padded to `places` fits, so that it is compiled once however many there are."""
    turn, requests = Lock(), SimpleQueue[Request | None]()

    def delegate(job: Job) -> Trained:
        answer = Future[Trained]()
        requests.put((job, answer))
        turn.release()
        try:
            return answer.result()
        finally:
            turn.acquire()

    def run(fit: Callable[[], Result]) -> Result:
        DELEGATE.set(delegate)
        with turn:
            try:
                return fit()
            finally:
                requests.put(None)

    with ThreadPoolExecutor(len(fits)) as pool:
        results, running = [pool.submit(run, fit) for fit in fits], len(fits)
        waiting = list[Request]()
        failure: BaseException | None = None
        while running or waiting:
            try:
                while running:
                    request, running = requests.get(), running - 1
                    waiting += [request] if request else []
                while waiting:
                    running += _answer(waiting, places, failure)
            except BaseException as error:  # Ctrl-C too: every fit must hear of it, or it would wait for ever
                failure = error
        if failure is not None:
            raise failure
        return [result.result() for result in results]


def _answer(waiting: list[Request], places: int, failure: BaseException | None) -> int:
    """Train the waiting jobs of one kind, take them off the list, and count them."""
    if failure is not None:
        waiting.pop()[1].set_exception(failure)
        return 1
    kinds = defaultdict(list)
    for request in waiting:
        kinds[request[0].kind].append(request)
    alike, *others = kinds.values()
    trained = run_jobs([job for job, _ in alike], places=places)
    waiting[:] = [request for requests in others for request in requests]
    for (_, answer), result in zip(alike, trained, strict=True):
        answer.set_result(result)
    return len(alike)
