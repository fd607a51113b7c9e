"""Workers on this machine: threads or, for many files, processes.

Codecs and kernels release the GIL, but a small file spends a third of its time in Python.
"""

import gc
import operator
import os
import queue
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from functools import cache, partial
from pathlib import Path
from typing import Any

from imgops._core import forks, spares, system, threads
from imgops.batch import _formats
from imgops.batch._jobs.engine import Engine, WorkerLostError
from imgops.batch._jobs.worker import Converter, Outcome
from imgops.batch._pipeline.branches import Branch

# The fewest files that repay the start of processes: forked ones, and ones that must import.
FILES_FOR_FORKS, FILES_FOR_NEW_PROCESSES = 100, 2000
_STACK_BYTES = 4 << 20
_PATIENCE = 0.2  # seconds; on Windows, Ctrl-C does not end a wait

_Count = Callable[[], int]  # it counts the CPUs at its first call


class _Task:
    def __init__(self, source: Path, targets: Mapping[Branch, Path]) -> None:
        self.source, self.targets = source, targets
        self.result: dict[Branch, Outcome] | BaseException = WorkerLostError()


def _outcomes(task: _Task) -> dict[Branch, Outcome]:
    if isinstance(task.result, BaseException):
        raise task.result
    return task.result


@contextmanager
def engine(converter: Converter, sources: Sequence[str]) -> Iterator[Engine]:
    """The CPUs are divided among the workers, and a worker's share runs its kernels."""
    cpus, files = cache(threads.usable_cpus_later()), len(sources)

    def workers() -> int:
        return 1 if files == 1 else max(1, min(converter.options["jobs"] or cpus(), files))

    def share() -> int:
        return max(1, cpus() // workers())

    # A user's function may count on sharing its memory with the program.
    may_move = converter.piped is None and all(each.is_ours for each in converter.recipes.values())
    pool: _Threads | _Processes = _Threads(converter, workers, share)
    pages = files if files >= FILES_FOR_FORKS else sum(map(_as_files, sources))
    # More workers than CPUs are for waiting on a slow disk, which threads do as well.
    if may_move and pages >= FILES_FOR_FORKS and (os.cpu_count() or 1) >= workers() > 1 == share():
        with suppress(OSError):  # the system allows no more processes or open files
            if context := _context(pages):
                pool = _Processes(converter, workers(), context)
    with closing(pool):
        yield Engine(pool.submit, pool.wait, _outcomes, workers)


def _as_files(source: str) -> int:
    """A TIFF stack spends about as long in Python on every few megabytes as a small file does."""
    with suppress(OSError):
        if _formats.for_suffix(Path(source).suffix) == _formats.named("tiff"):
            return 1 + Path(source).stat().st_size // _STACK_BYTES
    return 1


def _context(files: int) -> Any:
    """Return the way to start processes, or None if that is not allowed or would not pay."""
    with forks.postponed():
        import multiprocessing

        from loky.backend import get_context  # unlike "spawn", it does not run the program again

    if multiprocessing.current_process().daemon:
        return None
    if sys.platform == "linux" and threading.active_count() == 1:
        return multiprocessing.get_context("fork")
    return get_context("loky") if files >= FILES_FOR_NEW_PROCESSES else None


class _Threads:
    def __init__(self, converter: Converter, count: _Count, share: _Count) -> None:
        self._converter, self._count, self._share = converter, count, share
        self._waiting: queue.SimpleQueue[_Task | None] = queue.SimpleQueue()
        self._done: queue.SimpleQueue[_Task] = queue.SimpleQueue()
        self._threads: list[threading.Thread] = []
        self._stop = threading.Event()

    def submit(self, source: Path, targets: Mapping[Branch, Path]) -> _Task:
        """The first file starts before the CPUs are counted, which takes as long as decoding it."""
        self._waiting.put(task := _Task(source, targets))
        if not self._threads or len(self._threads) < self._count():
            self._threads.append(threading.Thread(target=self._work, name="imgops"))
            self._threads[-1].start()
        return task

    def wait(self, _: Collection[_Task]) -> list[_Task]:
        self._share()  # now, and not when the first kernel asks
        while True:
            with suppress(queue.Empty):
                return [self._done.get(timeout=_PATIENCE)]

    def close(self) -> None:
        self._stop.set()
        for _ in self._threads:
            self._waiting.put(None)
        for thread in filter(threading.Thread.is_alive, self._threads):
            thread.join()

    def _work(self) -> None:
        threads.confine(self._share, self._stop)
        spares.keep()
        while (task := self._waiting.get()) and not self._stop.is_set():
            try:
                task.result = self._converter(task.source, task.targets)
            except BaseException as error:  # for the job's own thread to raise
                task.result = error
            self._done.put(task)


class _Processes:
    """Each has a pipe of its own, whose end tells either side that the other has died."""

    def __init__(self, converter: Converter, count: int, context: Any) -> None:
        self._converter, self._count, self._context = converter, count, context
        self._workers: dict[Any, tuple[Any, deque[_Task]]] = {}  # by pipe: process and tasks
        self._start()

    def submit(self, source: Path, targets: Mapping[Branch, Path]) -> _Task:
        try:
            if len(self._workers) < self._count:
                self._start()
        except OSError:
            if not self._workers:
                raise
            self._count = len(self._workers)
        pipe = min(self._workers, key=lambda each: len(self._workers[each][1]))
        self._workers[pipe][1].append(task := _Task(source, targets))
        with suppress(OSError):  # `wait` will find that it has died
            pipe.send((source, targets))
        return task

    def wait(self, _: Collection[_Task]) -> list[_Task]:
        from multiprocessing.connection import wait

        done: list[_Task] = []
        pipe: Any
        while not (ready := wait(self._workers, _PATIENCE)):
            pass
        for pipe in ready:
            tasks = self._workers[pipe][1]
            try:
                result = pipe.recv()
            except (EOFError, OSError):
                done += tasks
                self._end(pipe)
            else:
                done.append(tasks.popleft())
                done[-1].result = result
        return done

    def close(self) -> None:
        for pipe in list(self._workers):
            self._end(pipe)

    def _start(self) -> None:
        ours, theirs = self._context.Pipe()
        process = self._context.Process(target=_Server(self._converter, theirs, ours))
        process.start()
        theirs.close()
        self._workers[ours] = process, deque()

    def _end(self, pipe: Any) -> None:
        process, _ = self._workers.pop(pipe)
        with suppress(OSError):  # it may be dead already
            os.kill(process.pid, system.KILL)
        pipe.close()
        process.join()


class _Server:
    """A call of `_serve`. Unpickling it makes a new process import imgops, which is slow.

    The job may be stopped meanwhile, so the process first ignores Ctrl-C and takes its pipes.
    """

    def __init__(self, converter: Converter, *pipes: Any) -> None:
        self._pipes, self._call = pipes, partial(_serve, converter, *pipes)

    def __call__(self) -> None:
        self._call()

    def __reduce__(self) -> tuple[Any, ...]:
        return operator.getitem, ((_IgnoreCtrlC(), self._pipes, self._call), -1)


class _IgnoreCtrlC:
    def __reduce__(self) -> tuple[Any, ...]:
        return signal.signal, (signal.SIGINT, signal.SIG_IGN)


def _serve(converter: Converter, pipe: Any, other_end: Any) -> None:
    other_end.close()
    for number in (signal.SIGINT, signal.SIGTERM, system.HANG_UP):
        signal.signal(number, signal.SIG_IGN)  # the job ends its workers itself
    gc.freeze()  # a collection would copy every inherited page
    threads.confine(lambda: 1)
    spares.keep()
    with suppress(EOFError, OSError):
        while True:
            pipe.send(converter(*pipe.recv()))
