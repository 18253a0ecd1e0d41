"""The parallel map on a Dask cluster."""

import logging
import os
import uuid
import warnings
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import CancelledError
from contextlib import suppress
from itertools import islice
from typing import Any

import foveate
from foveate.errors import FoveateError, warn
from foveate.runtime.blas import serial_blas
from foveate.runtime.parallel import Item, Result, Results, in_order

try:
    import distributed
except ImportError as error:
    raise FoveateError("--cluster needs the cluster extra: pip install distributed") from error

# A task costs Dask a few milliseconds, which this many items make small.
_BATCH = 8
_WAIT_SECONDS = 20


class _Job(distributed.WorkerPlugin):  # type: ignore[misc]
    """Dask sends a plugin to each worker once, also to one that joins or restarts later."""

    def __init__(self, function: Callable[[Any], Any]) -> None:
        self.function = function


def cluster_map(
    function: Callable[[Item], Result], items: Iterable[Item], address: str, shared: Sequence[str] = ()
) -> Results[Result]:
    """Yield `function(item)` in order. Workers must see the `shared` paths. Dask repeats lost work."""
    logging.getLogger("distributed").setLevel(logging.CRITICAL)  # each failure comes back as an exception too
    name, remaining = f"foveate-{uuid.uuid4().hex}", iter(items)
    batches = iter(lambda: list(islice(remaining, _BATCH)), [])
    with _connect(address) as client:
        try:
            _check_versions(client)
            _check(client, shared)
            client.register_plugin(_Job(function), name=name)
            threads = sum(client.nthreads().values())
            for results in in_order(
                lambda batch: client.submit(_work, name, batch, pure=False), batches, threads
            ):
                yield from results
        except distributed.KilledWorker as error:
            raise FoveateError(
                "the same photos killed several workers; give the workers more memory"
            ) from error
        except (CancelledError, distributed.comm.CommClosedError) as error:
            raise FoveateError(f"lost the cluster at {address}; start it again, and use --resume") from error
        finally:
            with suppress(Exception):  # the scheduler may be gone, and must not hide why
                client.unregister_worker_plugin(name)


def _connect(address: str) -> Any:
    try:
        with warnings.catch_warnings(action="ignore", category=distributed.versions.VersionMismatchWarning):
            client = distributed.Client(address, timeout=_WAIT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise FoveateError(
            f"no Dask scheduler answers at {address}; give the address that it printed"
        ) from error
    try:
        client.wait_for_workers(1, timeout=_WAIT_SECONDS)
    except TimeoutError as error:
        client.close()
        raise FoveateError(f"the cluster has no workers; start some with: dask worker {address}") from error
    return client


def _check_versions(client: Any) -> None:
    """This sends no code: bytecode from another Python can crash whoever runs it."""
    found = client.get_versions()
    machines = {"the scheduler": found["scheduler"]} | {
        f"the worker {worker}": versions for worker, versions in found["workers"].items()
    }

    def python(versions: Any) -> str:
        return ".".join(versions["packages"]["python"].split(".")[:2])

    ours = found["client"]
    for who, theirs in machines.items():
        if python(theirs) != python(ours):
            raise FoveateError(f"{who} runs Python {python(theirs)}; start it with Python {python(ours)}")
    dasks = {versions["packages"]["distributed"] for versions in (ours, *machines.values())}
    if len(dasks) > 1:
        warn(f"the machines have Dask {' and '.join(sorted(dasks))}; if the run fails, install one on all")


def _check(client: Any, shared: Sequence[str]) -> None:
    version = foveate.__version__

    def lack(paths: Sequence[str]) -> str | None:
        """A nested function travels as code, so it runs where foveate is missing."""
        try:
            import foveate as theirs
        except ImportError:
            return f"lacks foveate; install {version} there"
        if theirs.__version__ != version:
            return f"has foveate {theirs.__version__}; install {version} there"
        unseen = [path for path in paths if not os.path.exists(path)]  # noqa: PTH110
        return f"cannot see {unseen[0]}; mount it there at the same path" if unseen else None

    found = {f"the worker {worker}": problem for worker, problem in client.run(lack, shared).items()}
    for who, problem in (found | {"the scheduler": client.run_on_scheduler(lack, [])}).items():
        if problem:
            raise FoveateError(f"{who} {problem}")


def _work(name: str, batch: list[Any]) -> list[Any]:
    worker = distributed.get_worker()
    try:
        with serial_blas():
            return [worker.plugins[name].function(item) for item in batch]
    except (FoveateError, OSError) as error:
        raise FoveateError(f"on the worker {worker.address}: {error}") from error
