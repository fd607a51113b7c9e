"""Marks that several test modules use."""

import pytest

import imgops

needs_openmp = pytest.mark.skipif(not imgops.info()["openmp"], reason="built without OpenMP")
