"""The one parallel map: ordered, streaming and bounded in memory."""

from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from foveate.errors import SettingError
from foveate.runtime.blas import serial_blas

Item = TypeVar("Item")
Result = TypeVar("Result")
Results = Generator[Result, None, None]
"""Closing it cancels the work that has not begun."""

_TASKS_PER_WORKER = 4


def worker_count(n_jobs: int | None) -> int:
    """None and -1 mean every core that affinity and a container's quota allow, -2 all but one, and so on."""
    if n_jobs == 0:
        raise SettingError("the number of jobs cannot be 0; leave it out to use every core")
    if n_jobs is not None and n_jobs > 0:
        return n_jobs
    from joblib import cpu_count

    return max(1, cpu_count() + 1 + (n_jobs or -1))


def parallel_map(
    function: Callable[[Item], Result],
    items: Iterable[Item],
    workers: int,
    trivial: Callable[[Item], bool] | None = None,
) -> Results[Result]:
    """Yield `function(item)` in order, reading only a few items ahead.

    Threads are enough, since Pillow, ONNX Runtime, BLAS and our kernels all release the GIL.
    `trivial` items are not worth a thread's waking, and are done at once.
    """
    task = serial_blas()(function)

    def submit(item: Item) -> Future[Result]:
        if not (trivial and trivial(item)):
            return pool.submit(task, item)
        future: Future[Result] = Future()
        future.set_result(function(item))
        return future

    with serial_blas(), ThreadPoolExecutor(workers) as pool:
        yield from in_order(submit, items, workers)


def in_order(
    submit: Callable[[Item], Future[Result]], items: Iterable[Item], workers: int
) -> Results[Result]:
    """Keep some workers, here or on a cluster, supplied with items, and yield their results in order."""
    pending: deque[Future[Result]] = deque()
    try:
        for item in items:
            pending.append(submit(item))
            while pending and (len(pending) >= workers * _TASKS_PER_WORKER or pending[0].done()):
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        for future in pending:
            future.cancel()
