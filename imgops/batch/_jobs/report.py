"""Telling people, and programs, how a job is going."""

import json
import sys
import threading
import time
from collections import Counter
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any, Self

from imgops.batch._jobs.result import Result


def printable(text: str) -> str:
    """Escape what a terminal would obey or choke on, such as a file name's control characters."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def _progress_bar(total: int) -> Any:
    from tqdm import tqdm  # takes as long to import as a photo to convert

    class Bar(tqdm):  # type: ignore[type-arg]
        """Only for threads: since Python 3.14, tqdm's lock for processes starts one of its own."""

    Bar.set_lock(threading.RLock())
    return Bar(total=total, unit="file", leave=False)


class Reporter:
    """A progress bar, messages and a summary on stderr; JSON or a dry run's plan on stdout."""

    def __init__(self, total: int, *, quiet: bool = False, as_json: bool = False) -> None:
        self._total = total
        self._quiet = quiet
        self._as_json = as_json
        self._counts: Counter[str] = Counter()
        self._source, self._told = Path(), set[str]()
        self._start = time.monotonic()
        self._bar = _progress_bar(total) if not quiet and sys.stderr.isatty() else None
        self._print = print if self._bar is None else self._bar.write

    @property
    def any_failed(self) -> bool:
        return self._counts["failed"] > 0

    def __call__(self, result: Result) -> None:
        self._counts[result.status] += 1
        if self._bar is not None:
            self._bar.update()
        if result.error:
            self._tell_once(result.source, f"error: {result.source}: {result.error}")
        for notice in () if self._quiet else result.notices:
            self._tell_once(result.source, f"notice: {result.source}: {notice}")
        if self._as_json:
            self._emit(json.dumps(asdict(result), default=str))
        elif result.status == "planned":
            self._emit(printable(f"{result.source} -> {result.output}"))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if self._bar is not None:
            self._bar.close()
        if self._quiet or not self._counts:
            return
        self._counts["not done"] = self._total - self._counts.total()
        statuses = ("planned", "written", "skipped", "failed", "not done")
        counts = [f"{self._counts[status]} {status}" for status in statuses if self._counts[status]]
        self._tell(f"{', '.join(counts)} in {time.monotonic() - self._start:.1f} s")

    def _tell_once(self, source: Path, message: str) -> None:
        """A source's outputs come together, and often have the same to say."""
        if source != self._source:
            self._source, self._told = source, set()
        if message not in self._told:
            self._told.add(message)
            self._tell(message)

    def _tell(self, message: str) -> None:
        with suppress(OSError):  # a job need not stop because nobody listens
            self._print(printable(message), file=sys.stderr)

    def _emit(self, line: str) -> None:
        self._print(line, file=sys.stdout)
        sys.stdout.flush()
