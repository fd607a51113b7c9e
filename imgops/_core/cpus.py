"""Count the CPUs that the process may use, without importing anything: see `forks.postponed`."""

import math
import os
from pathlib import Path

CGROUP = Path("/sys/fs/cgroup")
_QUOTA_FILES = (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"])  # versions 2 and 1


def count() -> int:
    limits = [os.cpu_count() or 1, *filter(None, map(_quota, _QUOTA_FILES))]
    if hasattr(os, "sched_getaffinity"):
        limits.append(len(os.sched_getaffinity(0)))
    if (joblib_limit := os.environ.get("LOKY_MAX_CPU_COUNT", "").strip()).isdecimal():
        limits.append(int(joblib_limit))
    return max(min(limits), 1)


def _quota(files: list[str]) -> int | None:
    """A container's share of time, in whole CPUs. With no limit, it reads "max" or -1."""
    try:
        time, period = map(int, b" ".join((CGROUP / name).read_bytes() for name in files).split())
    except (OSError, ValueError):
        return None
    return math.ceil(time / period) if time > 0 and period > 0 else None
