import numpy as np
import pytest
from skimage import filters, morphology, transform

from imgops import ndimage

from ..support.samples import noise


@pytest.mark.parametrize("shape", [(90, 70), (12, 30, 40)])
def test_it_gives_the_same_on_our_kernels(kernels_run, rng, shape):
    image = noise(rng, shape, "u2")
    footprint = morphology.disk(4) if image.ndim == 2 else morphology.ball(2)
    calls = [
        lambda: filters.gaussian(image, 1.2),
        lambda: filters.median(image, footprint),
        lambda: morphology.white_tophat(image, footprint),
        lambda: transform.resize(image, [2 * side - 3 for side in shape]),
        lambda: transform.resize(image, [side // 2 for side in shape], order=3),
        lambda: transform.rescale(image, 1.7, order=0),
        lambda: transform.rescale(image, 0.6, channel_axis=-1 if image.ndim == 3 else None),
    ]
    expected = [call() for call in calls]
    ndimage.install()
    for call, stock in zip(calls, expected, strict=True):
        kernels_run.clear()
        np.testing.assert_array_equal(call(), stock, strict=True)
        assert kernels_run
