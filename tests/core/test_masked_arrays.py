"""No function reads a mask, so each must refuse an array that has masked values."""

import numpy as np
import pytest
import scipy.ndimage

import imgops
from imgops import ndimage

from ..support.operations import OPERATIONS

PLAIN = np.arange(64, dtype="f4").reshape(8, 8)
CALLS = {
    **{name: (operation, "image") for name, operation in OPERATIONS.items()},
    "downsample": (imgops.downsample, "image"),
    "bools": (lambda array: imgops.white_tophat(array > 3), "image"),
    "stack": (imgops.stack_median, "array"),
    "list of frames": (lambda array: imgops.stack_median([PLAIN, array]), "array"),
    "half": (imgops.to_half, "array"),
    "depth": (lambda array: imgops.space_to_depth(array, 2), "array"),
    "multiply": (lambda array: imgops.multiply(array, 2), "a"),
    "factors": (lambda array: imgops.multiply(PLAIN, array), "b"),
    "weights": (lambda array: imgops.correlate(PLAIN, array), "weights"),
    "footprint": (lambda array: imgops.min_filter(PLAIN, footprint=array), "footprint"),
}


@pytest.mark.parametrize(("call", "name"), CALLS.values(), ids=CALLS)
def test_an_argument(call, name):
    with pytest.raises(ValueError, match=rf"^{name} has masked values.*filled"):
        call(np.ma.masked_equal(PLAIN, 9))
    result = call(np.ma.masked_equal(PLAIN, -1))
    assert type(result) is np.ndarray
    np.testing.assert_array_equal(result, call(PLAIN))


def test_out():
    with pytest.raises(ValueError, match="out has masked values"):
        imgops.mean_filter(PLAIN, out=np.ma.masked_equal(PLAIN, 9))
    out = np.ma.masked_equal(PLAIN, -1)
    np.testing.assert_array_equal(imgops.mean_filter(PLAIN, out=out), imgops.mean_filter(PLAIN))


@pytest.mark.parametrize(
    "name", ["median_filter", "minimum_filter", "uniform_filter", "gaussian_filter"]
)
def test_the_drop_in_ignores_masks_as_scipy_does(rng, kernels_run, name):
    image = np.ma.masked_less(rng.random((300, 300)), 0.1)
    ours, theirs = image.copy(), image.copy()
    getattr(ndimage, name)(image, 3, output=ours)
    assert kernels_run
    getattr(scipy.ndimage, name)(image, 3, output=theirs)
    np.testing.assert_array_equal(ours.data, theirs.data)
    np.testing.assert_array_equal(ours.mask, theirs.mask)
