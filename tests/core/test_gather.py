"""Copying views whose rows are not plain."""

import numpy as np
import pytest

import imgops
from imgops._core import copies, threads

from ..support.buffers import fenced
from ..support.operations import OPERATIONS
from ..support.samples import noise

VIEWS = {
    "mirrored": lambda a: a[:, :, ::-1],
    "channels reversed": lambda a: a[..., ::-1],
    "both reversed": lambda a: a[:, :, ::-1, ::-1],
    "some channels": lambda a: a[..., :3],
    "every other, backwards": lambda a: a[::-1, ::-1, ::-2],
    "cropped": lambda a: a[0, 1:, 1:],
    "transposed": lambda a: a.transpose(0, 2, 1, 3),
    "channels first": lambda a: a.transpose(0, 3, 1, 2),
    "repeated": lambda a: np.broadcast_to(a[:, :, :1], a.shape),
    "flat": lambda a: a.ravel()[::-1],
}


@pytest.mark.parametrize("count", [1, 3])
@pytest.mark.parametrize("name", VIEWS)
def test_any_view_is_copied_exactly(monkeypatch, kernels_run, rng, name, count):
    monkeypatch.setattr(threads, "SERIAL_NANOSECONDS", 0)
    monkeypatch.setattr(threads, "_chosen", count)
    for dtype in ("u1", "u2", "f4", "i8", "V3", "c16"):
        for channels in (1, 2, 3, 4, 7):
            samples = noise(rng, (2, 130, 131, channels * np.dtype(dtype).itemsize), "u1")
            for at_end in (False, True):
                view = VIEWS[name](fenced(samples, at_end).view(dtype))
                kernels_run.clear()
                assert copies.converted(view, dtype).tobytes() == view.tobytes()
                assert ("Gather" in kernels_run) != view.flags.c_contiguous


def test_a_picture_is_copied_only_if_its_rows_are_not_plain(kernels_run, rng):
    image = noise(rng, (200, 300, 3), "u1")
    for view, count in [(image[::-2, 5:], 0), (image[:, ::-1], 1), (image[..., ::-1], 1)]:
        kernels_run.clear()
        np.testing.assert_array_equal(imgops.median_filter(view), imgops.median_filter(view.copy()))
        assert kernels_run.count("Gather") == count


@pytest.mark.parametrize("name", OPERATIONS)
@pytest.mark.parametrize("dtype", ["u1", "f4"])
def test_channels_last_seen_as_planes_are_not_copied(kernels_run, rng, name, dtype):
    batch, operation = noise(rng, (2, 40, 50, 3), dtype), OPERATIONS[name]
    expected = operation(batch, layout="NHWC").transpose(0, 3, 1, 2)
    result = operation(batch.transpose(0, 3, 1, 2), layout="NCHW")
    assert (result.tobytes(), result.strides) == (expected.tobytes(), expected.strides)
    assert "Gather" not in kernels_run
    planar = operation(batch.transpose(0, 3, 1, 2), layout="NCHW", out=expected.copy())
    assert planar.tobytes() == expected.tobytes()
