"""Running a job's two programs in turn, with their time, memory and outputs."""

import os
import shutil
import subprocess
import sys
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from statistics import mean

from . import checking
from .job import Job
from .pictures import DISTINCT

_LEAST_PSNR = 20  # below it, a program has done some other job
_POLL_SECONDS = 0.01
# Users have the default threads, and modules that are compiled once.
_UNSET = ("IMGOPS_NUM_THREADS", "OMP_NUM_THREADS", "VIPS_CONCURRENCY", "PYTHONDONTWRITEBYTECODE")


@dataclass
class Figures:
    seconds: float = float("inf")
    peak_bytes: int = 0
    output_bytes: int = 0
    psnr: float = 0


def measure(job: Job, source: Path, rounds: int) -> tuple[Figures, Figures]:
    """Return ours and the peer's. A job that misses its target gets three rounds at least."""
    ours, theirs = Figures(), Figures()
    sides = [
        (ours, job.ours, source.with_name("ours")),
        (theirs, job.theirs, source.with_name("peer")),
    ]
    for done in range(max(rounds, 3)):
        if done >= rounds and theirs.seconds / ours.seconds >= job.target:
            break
        for figures, program, target in sides:
            shutil.rmtree(target, ignore_errors=True)
            target.mkdir()
            seconds, peak_bytes = _run(program(source, target))
            figures.seconds = min(figures.seconds, seconds)
            figures.peak_bytes = max(figures.peak_bytes, peak_bytes)
    _check(job, source, [(figures, target) for figures, _, target in sides])
    return ours, theirs


def _run(command: list[str]) -> tuple[float, int]:
    environment = {name: value for name, value in os.environ.items() if name not in _UNSET}
    peaks: dict[str, int] = {}
    has_ended, start = threading.Event(), time.perf_counter()
    process = subprocess.Popen(command, env=environment)

    def watch() -> None:
        while not has_ended.wait(_POLL_SECONDS):
            _note_peaks(str(process.pid), peaks)

    threading.Thread(target=watch).start()
    code, seconds = process.wait(), time.perf_counter() - start
    has_ended.set()
    if code:
        sys.exit(f"this failed: {' '.join(command)}")
    return seconds, sum(peaks.values())


def _note_peaks(pid: str, peaks: dict[str, int]) -> None:
    """Pages that processes share count once for each, so their sum is an upper bound."""
    with suppress(OSError, IndexError):  # it has just ended
        status = Path("/proc", pid, "status").read_text()
        peaks[pid] = 1024 * int(status.partition("VmHWM:")[2].split()[0])
        for child in Path("/proc", pid, "task", pid, "children").read_text().split():
            _note_peaks(child, peaks)


def _check(job: Job, source: Path, sides: list[tuple[Figures, Path]]) -> None:
    scores = []
    for number in range(min(job.files, DISTINCT // 2)):
        outputs = [target / f"{number}.{job.suffix}" for _, target in sides]
        size = checking.size_of(outputs[1])
        if job.flags:
            wanted = checking.shown(outputs[1])
        else:
            wanted = checking.expected(job, source / f"{number}.{job.source.suffix}", size)
        scores.append([checking.psnr(output, wanted) for output in outputs])
    for (figures, target), own in zip(sides, zip(*scores, strict=True), strict=True):
        lengths = [path.stat().st_size for path in target.iterdir()]
        figures.output_bytes, figures.psnr = sum(lengths), mean(own)
        if len(lengths) != job.files or (figures is sides[0][0] and min(own) < _LEAST_PSNR):
            sys.exit(f"wrong results in {target} for {job}")
