"""Telling people, and programs, how a job is going."""

import json
import sys
import threading
import time
from collections import Counter
from contextlib import nullcontext, suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any, Self

from imgops.batch._jobs import stdout
from imgops.batch._jobs.result import Result


def printable(text: str) -> str:
    """Escape what a terminal would obey or choke on, such as a file name's control characters."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def _progress_bar(total: int) -> Any:
    from tqdm import tqdm  # takes as long to import as a photo to convert

    class Bar(tqdm):  # type: ignore[type-arg]
        """Only for threads: since Python 3.14, tqdm's lock for processes starts one of its own."""

        monitor_interval = 0  # its thread would keep the job from forking

    Bar.set_lock(threading.RLock())
    return Bar(total=total, unit="file", leave=False)


def by_suffix(counts: Counter[str]) -> str:
    return ", ".join(f"{n} {suffix or 'without a suffix'}" for suffix, n in counts.most_common())


class Reporter:
    """A progress bar, messages and a summary on stderr; JSON or a dry run's plan on stdout.

    Errors are told at once. Notices wait for the end, when each is told once with its count.
    """

    def __init__(
        self, total: int, passed_over: Counter[str], *, quiet: bool = False, as_json: bool = False
    ) -> None:
        self._total, self._passed_over = total, passed_over
        self._quiet, self._as_json = quiet, as_json
        self._counts: Counter[str] = Counter()
        self._notices: Counter[str] = Counter()  # of sources
        self._first_sources: dict[str, Path] = {}
        self._source, self._told = Path(), set[str]()
        self._start = time.monotonic()
        self._bar = _progress_bar(total) if not quiet and sys.stderr.isatty() else None

    @property
    def any_failed(self) -> bool:
        return self._counts["failed"] > 0

    def __call__(self, result: Result) -> None:
        self._counts[result.status] += 1
        if self._bar is not None:
            self._bar.update()
        # A source's outputs come together, and often have the same to say.
        if result.source != self._source:
            self._source, self._told = result.source, set()
        if result.error and result.error not in self._told:
            self._tell(f"error: {result.source}: {result.error}")
        for notice in (each for each in result.notices if each not in self._told):
            self._notices[notice] += 1
            self._first_sources.setdefault(notice, result.source)
        self._told.update(result.notices, [result.error or ""])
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
        for notice, count in self._notices.items():
            first = self._first_sources[notice]
            self._tell(
                f"notice: {first if count == 1 else f'{count} files, such as {first}'}: {notice}"
            )
        self._counts["not done"] = self._total - self._counts.total()
        statuses = ("planned", "written", "skipped", "failed", "not done")
        counts = [f"{self._counts[status]} {status}" for status in statuses if self._counts[status]]
        summary = f"{', '.join(counts)} in {time.monotonic() - self._start:.1f} s"
        if self._passed_over:
            summary += f"; passed over {by_suffix(self._passed_over)}"
        self._tell(summary)

    def _tell(self, message: str) -> None:
        # A job need not stop because nobody listens.
        with suppress(OSError), self._bar_hidden():
            print(printable(message), file=sys.stderr)

    def _emit(self, line: str) -> None:
        with self._bar_hidden():
            stdout.write_line(line)

    def _bar_hidden(self) -> Any:
        return nullcontext() if self._bar is None else self._bar.external_write_mode()
