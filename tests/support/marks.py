"""Marks that several test modules use."""

import os

import PIL
import pytest

import imgops
from imgops._core import pillow_versions

UNKNOWN_PILLOW = pillow_versions.INSTALLED is None and (
    f"The drop-in does not know Pillow {PIL.__version__}, so the tests in tests/pil are skipped."
    " To support it, add its row to TESTED in imgops/_core/pillow_versions.py, then run"
    " scripts/checks/pillow-versions.sh and scripts/checks/pillow-suite.sh."
)

needs_openmp = pytest.mark.skipif(not imgops.info()["openmp"], reason="built without OpenMP")
measures_memory = pytest.mark.skipif(
    "ASAN_OPTIONS" in os.environ or not os.access("/proc/self/clear_refs", os.W_OK),
    reason="needs Linux and its plain allocator",
)
