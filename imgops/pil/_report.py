"""Telling which calls ran on our kernels, in one process or in all those of a program."""

import atexit
import os
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TypedDict

from imgops._core.replacements import NOT_OURS, RAN, Replacement

from ._calls import PILLOW


class Status(TypedDict):
    installed: bool
    ran: dict[str, int]
    handed_back: dict[str, dict[str, int]]
    not_replaced: dict[str, str]


def own_counts() -> Counter[tuple[str, str]]:
    """By function and reason, of this process."""
    counts = ((row.title, *each) for row in PILLOW.rows for each in list(row.counts.items()))
    return Counter({(title, why): count for title, why, count in counts if why != NOT_OURS})


def status(counts: Counter[tuple[str, str]]) -> Status:
    ran, handed_back = {}, dict[str, dict[str, int]]()
    for (function, reason), count in counts.most_common():
        if reason == RAN:
            ran[function] = count
        else:
            handed_back.setdefault(function, {})[reason] = count
    left = {row.title: why for row in PILLOW.rows if (why := _why_not_replaced(row))}
    installed = any(row.is_installed for row in PILLOW.rows)
    return Status(installed=installed, ran=ran, handed_back=handed_back, not_replaced=left)


def _why_not_replaced(row: Replacement) -> str | None:
    if row.has_failed_probe:
        pillow = f"Pillow {PILLOW.package.__version__}"
        is_known = PILLOW.is_supported
        return f"{pillow} gives other results" if is_known else f"{pillow} is not supported"
    if row.is_installed and not row.is_patched:
        return "another library has replaced it"
    return None


class Log:
    """Each process notes every call at once in its own file, since a pool kills its workers."""

    def __init__(self, folder: str) -> None:
        self._folder, self._files = Path(folder), dict[int, int]()

    def __call__(self, function: str, reason: str) -> None:
        with suppress(OSError):  # a report must never stop the program
            if (pid := os.getpid()) not in self._files:
                flags = os.O_WRONLY | os.O_CREAT | os.O_APPEND
                self._files[pid] = os.open(self._folder / str(pid), flags)
            line = f"{function}\t{' '.join(reason.split())}\n"
            os.write(self._files[pid], line.encode(errors="replace"))

    def close(self) -> None:
        for descriptor in self._files.values():
            with suppress(OSError):
                os.close(descriptor)


def report_at_exit() -> str:
    """Return the folder for the logs."""
    import tempfile

    folder = tempfile.mkdtemp(prefix="imgops-report-")
    atexit.register(_report, folder, os.getpid())
    return folder


def _report(folder: str, owner: int) -> None:
    import shutil

    if os.getpid() != owner:
        return
    if isinstance(log := PILLOW.log, Log):
        PILLOW.log = None
        log.close()
    lines: Counter[str] = Counter()
    for path in Path(folder).iterdir():
        with path.open(encoding="utf-8") as file:
            lines.update(file)
    shutil.rmtree(folder, ignore_errors=True)
    counts = Counter({line.rstrip("\n").partition("\t")[::2]: n for line, n in lines.items()})
    with suppress(OSError, ValueError):
        print(*_lines(status(counts)), sep="\n", file=sys.stderr)


def _lines(facts: Status) -> Iterator[str]:
    ran, back = facts["ran"], facts["handed_back"]
    left = sum(sum(reasons.values()) for reasons in back.values())
    yield f"imgops: calls that ran on its kernels: {sum(ran.values()):,}"
    yield from (f"{count:>10,}  {function}" for function, count in ran.items())
    yield f"imgops: calls handed back to Pillow: {left:,}"
    for function, reasons in back.items():
        yield from (f"{count:>10,}  {function}: {reason}" for reason, count in reasons.items())
    for reason in dict.fromkeys(facts["not_replaced"].values()):
        functions = (name for name, each in facts["not_replaced"].items() if each == reason)
        yield f"imgops: not replaced, since {reason}: {', '.join(functions)}"
