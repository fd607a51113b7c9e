"""Marks that several test modules use."""

import os
import sys

import PIL
import pytest

import imgops
from imgops._core import pillow_versions, system

UNKNOWN_PILLOW = pillow_versions.INSTALLED is None and (
    f"The drop-in does not know Pillow {PIL.__version__}, so the tests in tests/pil are skipped."
    " To support it, add its row to TESTED in imgops/_core/pillow_versions.py, then run"
    " scripts/checks/pillow-versions.sh and scripts/checks/pillow-suite.sh."
)

needs_openmp = pytest.mark.skipif(not imgops.info()["openmp"], reason="built without OpenMP")
measures_memory = pytest.mark.skipif(
    "ASAN_OPTIONS" in os.environ
    or sys.platform != "linux"
    or not os.access("/proc/self/clear_refs", os.W_OK),
    reason="needs Linux and its plain allocator",
)
needs_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's /proc or /dev/full")
needs_windows = pytest.mark.skipif(not system.IS_WINDOWS, reason="needs Windows")


def needs_posix(feature):
    return pytest.mark.skipif(system.IS_WINDOWS, reason=f"needs POSIX's {feature}")


needs_fork, needs_links = needs_posix("fork"), needs_posix("symbolic links")
needs_size_limit = needs_posix("limit on a file's size")
