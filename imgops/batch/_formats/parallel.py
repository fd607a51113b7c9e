"""Coding the pieces of one picture on the threads that its file may use."""

from collections import deque
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from typing import TypeVar

from imgops._core import forks, threads
from imgops._core.kernels import watch

Piece = TypeVar("Piece")
Coded = TypeVar("Coded")


def in_parallel(code: Callable[[Piece], Coded], pieces: Sequence[Piece]) -> list[Coded]:
    """`code` should release the GIL. The pieces must not depend on the number of threads."""
    with closing(in_order(code, pieces, len(pieces), len(pieces))) as results:
        return list(results)


def in_order(
    code: Callable[[Piece], Coded], pieces: Sequence[Piece], most_threads: int, most_ahead: int
) -> Generator[Coded, None, None]:
    """Yield the results, while other threads code the next few. Close it to end those."""
    if len(pieces) < 2 or not most_threads or (cpus := threads.get_num_threads()) < 2:
        for piece in pieces:
            yield code(piece)
            watch.check()
        return
    with forks.postponed():
        from concurrent.futures import Future, ThreadPoolExecutor

    pool = ThreadPoolExecutor(min(cpus, most_threads), "imgops", threads.confine, (lambda: 1,))
    begun: deque[Future[Coded]] = deque()
    try:
        for at in range(len(pieces)):
            due = pieces[at + len(begun) : at + 1 + most_ahead]
            begun.extend([pool.submit(code, piece) for piece in due])
            yield begun.popleft().result()
            watch.check()
    finally:
        pool.shutdown(cancel_futures=True)
