"""What only a main program may take over: signals, the standard streams, and logging."""

import logging
import os
import signal
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Self

from imgops._core import system


class Interrupts:
    """Lets the first Ctrl-C or SIGTERM stop the workers and tidy up, and a second one kill."""

    def __enter__(self) -> Self:
        self._is_deferring = self._is_pending = False
        numbers = [signal.SIGINT, signal.SIGTERM]
        if signal.getsignal(system.HANG_UP) != signal.SIG_IGN:  # as it is under nohup
            numbers.append(system.HANG_UP)
        self._before = {number: signal.signal(number, self._interrupt) for number in numbers}
        return self

    def __exit__(self, *exception: object) -> None:
        for number, handler in self._before.items():
            signal.signal(number, handler)

    @contextmanager
    def deferred(self) -> Iterator[None]:
        self._is_deferring = True
        try:
            yield
        finally:
            self._is_deferring = False
        if self._is_pending:
            raise KeyboardInterrupt

    def _interrupt(self, *_: object) -> None:
        for number in self._before:
            signal.signal(number, signal.SIG_DFL)
        self._is_pending = True
        if not self._is_deferring:
            raise KeyboardInterrupt


def open_standard_streams() -> None:
    """A closed stream's number would go to a picture, and a codec's complaints into that."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, os.fdopen(os.open(os.devnull, os.O_RDWR), mode))


@contextmanager
def libraries_silenced() -> Iterator[None]:
    """Hide warnings and logs, which name no file; what matters comes back in each result."""
    discard = logging.NullHandler()
    logging.root.addHandler(discard)
    dask = logging.getLogger("distributed.client")  # Dask adds a handler of its own
    was_disabled, dask.disabled = dask.disabled, True
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.root.removeHandler(discard)
        dask.disabled = was_disabled
