"""Every algorithm gives the same result, so only this notices a slow choice."""

import numpy as np
import pytest

import imgops
from imgops.rank import _footprints, _plan

RING = np.pad(np.zeros((27, 27)), 2, constant_values=1)


@pytest.mark.parametrize(
    ("dtype", "footprint", "size", "percentile", "kernel"),
    [
        ("u1", "box", 1, 50, "Identity"),
        ("u1", "box", 3, 50, "Network3x3"),
        ("u2", "box", 3, 0, "Network3x3"),
        ("u2", "cross", 3, 50, "Network3x3"),
        ("i2", "box", 3, 50, "Network"),
        ("f4", "box", 3, 50, "Network"),
        ("u1", "box", 5, 100, "Network"),
        ("u1", "disk", 5, 50, "Network"),
        ("f4", "box", 13, 50, "Network"),
        ("f8", "box", 9, 50, "Network"),
        ("f8", "box", 11, 50, "Bitset"),
        ("u1", "box", 7, 0, "Network"),
        ("u1", "cross", 9, 0, "Network"),
        ("u1", "box", 9, 0, "Extrema"),
        ("f8", "box", (61, 2), 100, "Extrema"),
        ("u1", "box", 5, 25, "Selection"),
        ("u2", "box", 4, 50, "Selection"),
        ("u1", "cross", 15, 50, "Selection"),
        ("u1", "disk", 9, 50, "Selection"),
        ("u2", "disk", 15, 0, "Extrema"),
        ("f4", RING, 0, 100, "Extrema"),
        ("f4", "cross", 5, 0, "Network"),
        ("u1", "cross", 3, 100, "Network3x3"),
        ("u2", "box", 25, 0.3, "Selection"),
        ("u1", "box", 15, 50, "Histogram"),
        ("i1", "cross", 81, 50, "Histogram"),
        ("u1", "box", 255, 10, "Histogram"),
        ("u1", "box", 257, 10, "Histogram"),
        ("u1", "disk", 21, 50, "ThresholdDecomposition"),
        ("u1", RING, 0, 50, "Selection"),
        ("u1", 1 - RING, 0, 50, "ThresholdDecomposition"),
        ("u2", "box", 15, 50, "Bitset"),
        ("f4", "cross", 81, 50, "Bitset"),
        ("u2", "disk", 21, 50, "Pivot"),
        ("f4", 1 - RING, 0, 50, "Pivot"),
    ],
)
def test_the_kernel_that_runs(isa, kernels_run, dtype, footprint, size, percentile, kernel):
    imgops.percentile_filter(np.zeros((4, 100), dtype), size, percentile, footprint=footprint)
    assert kernels_run == [kernel]


@pytest.mark.parametrize(("width", "border"), [(100, "constant"), (9, "replicate")])
def test_3x3_needs_keys_for_a_constant_or_a_narrow_picture(isa, kernels_run, width, border):
    imgops.median_filter(np.zeros((4, width), "u1"), 3, border=border)
    assert kernels_run == ["Network"]


@pytest.mark.parametrize(
    ("shape", "rank", "sample_bytes", "algorithm"),
    [
        ("box", 5000, 2, "pivot"),
        ("box", 0, 8, "extrema"),
        ("disk", 0, 1, "extrema"),
        ("disk", 0, 8, "pivot"),
    ],
)
def test_the_largest_windows_avoid_huge_tables(shape, rank, sample_bytes, algorithm):
    window = _footprints.named(shape, *[_footprints.LONGEST_WINDOW] * 2)
    assert _plan.choose(window, rank, sample_bytes, 3, True) == algorithm
