"""What SciPy takes, though its documents do not say so."""

import numpy as np
import pytest
import scipy.ndimage
from PIL import Image

from imgops import ndimage

from ..support.samples import noise
from .test_same_as_scipy import compare


@pytest.mark.parametrize(
    "name", ["gaussian_filter", "uniform_filter", "maximum_filter", "median_filter", "sobel"]
)
def test_a_mask_from_pillow_counts_by_its_bytes(rng, kernels_run, name):
    mask = np.asarray(Image.fromarray(noise(rng, (30, 40), "u1")).convert("1"))
    assert mask.view("u1").max() == 255
    for output in (bool, np.uint8, np.int8, float):
        ours, theirs = (
            getattr(each, name)(mask, *[3] * (name != "sobel"), output=output)
            for each in (ndimage, scipy.ndimage)
        )
        assert ours.tobytes() == theirs.tobytes()
    assert kernels_run


@pytest.mark.parametrize("integer", [np.uint64, np.int8, bool])
def test_sizes_and_origins_of_any_integer_type(rng, integer):
    array = rng.random((30, 40))
    compare(rng, "correlate1d", array, [1, 2, 3, 4], origin=integer(1))
    for name in ("uniform_filter1d", "minimum_filter1d"):
        compare(rng, name, array, integer(5))
        compare(rng, name, array, integer(5), origin=np.int64(1))


def test_an_output_that_partly_overlaps_the_input_gets_scipys_result(rng):
    ours = rng.random((400, 517))
    theirs = ours.copy()
    ndimage.uniform_filter1d(ours, 3, 1, output=ours[::-1])
    scipy.ndimage.uniform_filter1d(theirs, 3, 1, output=theirs[::-1])
    np.testing.assert_array_equal(ours, theirs)
