"""These use whichever BLAS NumPy has, so run them under MKL and OpenMP builds too."""

import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import numpy as np  # noqa: F401 (loads BLAS)
import pytest
from hypothesis import given
from hypothesis import strategies as st
from threadpoolctl import threadpool_info, threadpool_limits

from foveate.errors import SettingError
from foveate.runtime.blas import serial_blas
from foveate.runtime.parallel import parallel_map, worker_count


def blas_threads(_=None):
    return {library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"}


@pytest.fixture(scope="module", autouse=True)
def host_uses_two_threads():
    with threadpool_limits(2, user_api="blas"):
        if blas_threads() != {2}:
            pytest.skip("this BLAS cannot be given two threads")
        yield


def test_the_limit_holds_in_every_thread_of_the_pool():
    together = threading.Barrier(3, timeout=60)
    assert list(parallel_map(lambda _: blas_threads(together.wait()), range(6), 3)) == [{1}] * 6
    assert blas_threads() == {2}


@given(st.lists(st.integers(0, 2), min_size=4, max_size=4), st.permutations([0, 0, 1, 1, 2, 2, 3, 3]))
def test_limits_that_overlap_hold_and_are_restored_in_any_order(thread_of, order):
    """Each of four calls begins where the order first names it, and ends at the second place."""
    with ExitStack() as stack:
        threads = [stack.enter_context(ThreadPoolExecutor(1)) for _ in range(3)]
        before, running = [thread.submit(blas_threads).result() for thread in threads], {}
        for call in order:
            thread = threads[thread_of[call]]
            if call in running:
                thread.submit(running.pop(call).close).result()
            else:
                running[call] = ExitStack()
                thread.submit(running[call].enter_context, serial_blas()).result()
            assert all(threads[thread_of[other]].submit(blas_threads).result() == {1} for other in running)
        assert [thread.submit(blas_threads).result() for thread in threads] == before
    assert blas_threads() == {2}


def test_the_limit_is_restored_after_maps_that_overlap_or_fail():
    first, second = (parallel_map(blas_threads, range(20), 2) for _ in range(2))
    assert [next(first), next(second), *first, *second] == [{1}] * 40
    with pytest.raises(ZeroDivisionError):
        list(parallel_map(lambda n: 1 / n, [0], 2))
    assert blas_threads() == {2}


def test_the_host_can_still_set_its_own_limit_from_another_thread():
    def limited():
        with threadpool_limits(1, user_api="blas"):
            return blas_threads()

    list(parallel_map(str, [1], 1))
    with ThreadPoolExecutor(1) as thread:
        assert thread.submit(limited).result() == {1}


def test_workers_follow_the_cores_that_joblib_allows(monkeypatch):
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")
    assert [worker_count(jobs) for jobs in (None, -1, -2, 3)] == [1, 1, 1, 3]
    with pytest.raises(SettingError, match="cannot be 0"):
        worker_count(0)


def test_cores_are_not_counted_until_that_is_needed():
    code = "from foveate.photos.pool import Pool; Pool(); Pool(n_jobs=2).map(str, [1]); import sys; "
    subprocess.run([sys.executable, "-c", code + "sys.exit('joblib' in sys.modules)"], check=True)
