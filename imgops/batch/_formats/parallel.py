"""Coding the pieces of one picture on all the threads that its file may use."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from imgops._core import forks, threads
from imgops._core.kernels import watch

Piece = TypeVar("Piece")
Coded = TypeVar("Coded")


def in_parallel(code: Callable[[Piece], Coded], pieces: Sequence[Piece]) -> list[Coded]:
    """`code` should release the GIL. The pieces must not depend on the number of threads."""

    def checked(result: Coded) -> Coded:
        watch.check()
        return result

    if len(pieces) < 2 or (count := min(threads.get_num_threads(), len(pieces))) < 2:
        return [checked(code(piece)) for piece in pieces]
    with forks.postponed():
        from concurrent.futures import ThreadPoolExecutor

    pool = ThreadPoolExecutor(count, "imgops", threads.confine, (lambda: 1,))
    try:
        return [checked(result) for result in pool.map(code, pieces)]
    finally:
        pool.shutdown(cancel_futures=True)
