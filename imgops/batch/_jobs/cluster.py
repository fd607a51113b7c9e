"""Workers on a Dask cluster."""

import threading
import time
from collections.abc import Collection, Iterator, Mapping
from concurrent import futures
from contextlib import contextmanager
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

from imgops.batch._jobs.engine import Engine, Task, WorkerLostError
from imgops.batch._jobs.worker import Converter, Outcome
from imgops.batch._pipeline.branches import Branch
from imgops.batch._terms import term

_FIRST_WORKER_SECONDS = 30
_NEXT_WORKER_SECONDS = 600  # time for a cluster to replace the machines that it has lost
_POLL_SECONDS = 1


@contextmanager
def engine(converter: Converter, address: str) -> Iterator[Engine]:
    try:
        distributed = import_module("distributed")
    except ImportError as error:
        remedy = 'pip install "imgops[dask]"'
        raise ValueError(f"{term('scheduler')} needs Dask: {remedy}") from error
    try:
        # A client that fails on a malformed address then hangs for a minute at exit.
        distributed.comm.resolve_address(address)
        client = distributed.Client(address, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ValueError(f"no Dask scheduler answers at {address}: {error}") from error
    with client:
        try:
            client.wait_for_workers(1, timeout=_FIRST_WORKER_SECONDS)
        except TimeoutError as error:
            raise ValueError(f"the Dask scheduler at {address} has no workers") from error
        remote = _Cluster(distributed, client, address, converter)
        yield Engine(remote.submit, remote.wait, remote.outcomes, remote.workers)


class _Cluster:
    def __init__(self, distributed: Any, client: Any, address: str, converter: Converter) -> None:
        self._distributed, self._client, self._converter = distributed, client, converter
        self._lost = ConnectionError(f"lost the Dask scheduler at {address}")
        self._has_finished = threading.Event()
        self._shared: Any = None
        self._threads = 1

    def submit(self, source: Path, targets: Mapping[Branch, Path]) -> Task:
        self._require_scheduler()
        # Sent once, as it may hold a large mask. Unlike scattered data, a task outlives a worker.
        if self._shared is None or self._shared.status == "error":
            self._shared = self._client.submit(partial(_same, self._converter), pure=False)
            self._threads = self._count_threads()
        task = self._client.submit(Converter.__call__, self._shared, source, targets, pure=False)
        task.add_done_callback(lambda _: self._has_finished.set())
        return task

    def wait(self, tasks: Collection[Task]) -> Collection[Task]:
        deadline = time.monotonic() + _NEXT_WORKER_SECONDS
        while True:
            self._has_finished.clear()
            self._threads = self._count_threads()
            if finished := [task for task in tasks if task.done()]:
                return finished
            if self._threads:
                deadline = time.monotonic() + _NEXT_WORKER_SECONDS
            elif time.monotonic() > deadline:
                raise ConnectionError("the Dask cluster lost its workers, and no others came")
            self._has_finished.wait(_POLL_SECONDS)

    def outcomes(self, task: Task) -> dict[Branch, Outcome]:
        try:
            outcomes: dict[Branch, Outcome] = task.result(timeout=_NEXT_WORKER_SECONDS)
        except self._distributed.KilledWorker as error:
            raise WorkerLostError from error
        except (futures.CancelledError, self._distributed.CancelledError) as error:
            raise self._lost from error
        except Exception as error:  # a converter raises nothing, but may not have unpickled
            self._require_scheduler()
            raise OSError(f"the job failed on the cluster: {error}") from error
        return outcomes

    def workers(self) -> int:
        return self._converter.options["jobs"] or max(1, self._threads)

    def _count_threads(self) -> int:
        self._require_scheduler()
        try:
            return sum(self._client.nthreads().values())
        except Exception as error:
            raise self._lost from error

    def _require_scheduler(self) -> None:
        if self._client.status != "running":
            raise self._lost


def _same(converter: Converter) -> Converter:
    return converter
