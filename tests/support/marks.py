"""Marks that several test modules use."""

import os

import pytest

import imgops

needs_openmp = pytest.mark.skipif(not imgops.info()["openmp"], reason="built without OpenMP")
measures_memory = pytest.mark.skipif(
    "ASAN_OPTIONS" in os.environ or not os.access("/proc/self/clear_refs", os.W_OK),
    reason="needs Linux and its plain allocator",
)
