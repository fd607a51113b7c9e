import numpy as np
import pytest
from PIL import Image

import imgops
from imgops import (
    depth_to_space,
    from_half,
    median_filter,
    multiply,
    percentile_filter,
    rank_filter,
    resize,
    space_to_depth,
    to_half,
    upsample,
)

GREY, COLOUR = np.zeros((4, 6), "u1"), np.zeros((4, 6, 3), "u1")
IMAGE = Image.new("RGB", (6, 4))

BAD_CALLS = [
    (lambda: median_filter(GREY, 0), ValueError, "size must be an integer from 1 to 2001, not 0"),
    (lambda: median_filter(GREY, (3, 2002)), ValueError, r"size\[1\].*2001, not 2002"),
    (lambda: median_filter(GREY, 10**5000), ValueError, "size"),
    (lambda: median_filter(GREY, 3.0), TypeError, "size.*3.0"),
    (lambda: median_filter(GREY, True), TypeError, "size.*True"),
    (lambda: median_filter(GREY, (3, 3, 3)), ValueError, "size"),
    (lambda: median_filter(GREY, 4, footprint="disk"), ValueError, "size.*odd.*4"),
    (lambda: median_filter(GREY, (3, 5), footprint="disk"), ValueError, "size.*one odd"),
    (lambda: median_filter(GREY, footprint="star"), ValueError, "footprint.*'disk', not 'star'"),
    (lambda: median_filter(GREY, footprint=None), TypeError, "footprint"),
    (lambda: median_filter(GREY, footprint=np.zeros((3, 3))), ValueError, "footprint.*empty"),
    (lambda: median_filter(GREY, footprint=np.ones((0, 3))), ValueError, "footprint.*empty"),
    (lambda: median_filter(GREY, footprint=[1, 1]), ValueError, "footprint.*2-D"),
    (lambda: median_filter(GREY, footprint=np.ones((1, 2002))), ValueError, "footprint.*2001"),
    (lambda: median_filter(GREY, border="edge"), ValueError, "border.*'replicate'.*not 'edge'"),
    (lambda: median_filter(GREY, nan=None), TypeError, "nan.*'omit'"),
    (lambda: median_filter(GREY, fill=256), ValueError, "fill.*uint8.*256"),
    (lambda: median_filter(GREY, fill=0.5), ValueError, "fill"),
    (lambda: median_filter(GREY, fill=np.nan), ValueError, "fill"),
    (lambda: median_filter(GREY, fill="0"), TypeError, "fill"),
    (lambda: median_filter(GREY.astype("f2"), fill=1e6), ValueError, "fill.*float16"),
    (lambda: median_filter(GREY, threshold=-1), ValueError, "threshold"),
    (lambda: median_filter(GREY.astype("c8")), TypeError, "image.*uint16.*not complex64"),
    (lambda: median_filter("photo.png"), TypeError, "image.*not str"),
    (lambda: median_filter(None), TypeError, "image"),
    (lambda: median_filter([[1], [1, 2]]), ValueError, "image"),
    (lambda: median_filter(GREY[0]), ValueError, "image.*dimensions"),
    (
        lambda: median_filter(np.zeros((2, 2, 17), "u1")),
        ValueError,
        "layout.*'CHW', 'NHW' or 'DHW'",
    ),
    (lambda: median_filter(COLOUR[None]), ValueError, "layout.*'NHWC', 'NCHW'"),
    (lambda: median_filter(GREY, layout="CHW"), ValueError, "layout.*'HW'.*not 'CHW'"),
    (lambda: median_filter(IMAGE, layout="CHW"), ValueError, "layout"),
    (lambda: median_filter(IMAGE, out=COLOUR), TypeError, "out.*Image"),
    (lambda: rank_filter(GREY, 3, 9), ValueError, "rank.*-9 to 8, not 9"),
    (lambda: rank_filter(GREY, 3, -10), ValueError, "rank"),
    (lambda: percentile_filter(GREY, 3, 101), ValueError, "percentile.*0 to 100, not 101"),
    (lambda: percentile_filter(GREY, 3, np.nan), ValueError, "percentile"),
    (lambda: resize(GREY, (0, 3)), ValueError, r"size\[0\].*not 0"),
    (lambda: resize(GREY, 3), TypeError, "size.*two integers"),
    (lambda: resize(GREY, (2.5, 3)), TypeError, "size"),
    (lambda: resize(GREY, (2**31, 1)), ValueError, "size"),
    (lambda: resize(GREY[:0], (3, 3)), ValueError, "cannot resize an empty image"),
    (lambda: resize(GREY, (3, 3), "area"), ValueError, "filter.*'lanczos'.*not 'area'"),
    (lambda: resize(GREY, (3, 3), 8), ValueError, "filter"),
    (lambda: resize(GREY, (3, 3), box=(0, 0, 7, 4)), ValueError, "box.*6 x 4"),
    (lambda: resize(GREY, (3, 3), box=(-1, 0, 6, 4)), ValueError, "box"),
    (lambda: resize(GREY, (3, 3), box=(3, 0, 2, 4)), ValueError, "box"),
    (lambda: resize(GREY, (3, 3), box=(0, 0, 1e300, 4)), ValueError, "box"),
    (lambda: resize(GREY, (3, 3), box=(0, np.nan, 6, 4)), ValueError, r"box\[1\].*nan"),
    (lambda: resize(GREY, (3, 3), reducing_gap=0.5), ValueError, "reducing_gap.*from 1"),
    (lambda: resize(GREY, (3, 3), antialias="no"), TypeError, "antialias"),
    (lambda: resize(GREY, (3, 3), alpha=True), ValueError, "alpha"),
    (lambda: resize(IMAGE, (3, 3), alpha=True), ValueError, "alpha.*RGB"),
    (lambda: resize(GREY.astype("i2"), (3, 3), linear=True), TypeError, "linear.*int16"),
    (lambda: resize(IMAGE.convert("HSV"), (3, 3), linear=True), ValueError, "linear.*HSV"),
    (lambda: resize(GREY > 0, (3, 3)), TypeError, "image.*not bool"),
    (lambda: resize(GREY.astype(object), (3, 3), "nearest"), TypeError, "image.*object"),
    (lambda: multiply(GREY, GREY[:3]), ValueError, r"b must.*\(3, 6\).*\(4, 6\)"),
    (lambda: multiply(GREY, COLOUR), ValueError, "b must"),
    (lambda: multiply(COLOUR, [1, 2]), ValueError, "b must"),
    (lambda: multiply(COLOUR, GREY.T), ValueError, "b must"),
    (lambda: multiply(COLOUR, IMAGE.crop((0, 0, 6, 1))), ValueError, "b must"),
    (lambda: multiply(IMAGE, IMAGE.crop((0, 0, 5, 4))), ValueError, r"b must.*\(5, 4\)"),
    (lambda: multiply(IMAGE.convert("L"), IMAGE), ValueError, "b must.*RGB"),
    (lambda: multiply(GREY, "2"), TypeError, "b must"),
    (lambda: multiply(GREY, 1j), TypeError, "b must.*complex"),
    (lambda: multiply(GREY, 2, scale=np.inf), ValueError, "scale"),
    (lambda: multiply(GREY, 2, rounding="up"), ValueError, "rounding.*'half_up'"),
    (lambda: multiply(GREY, 2, overflow="clip"), ValueError, "overflow.*'saturate'"),
    (lambda: multiply(GREY, 2, dtype="c8"), TypeError, "dtype.*float64"),
    (lambda: multiply(IMAGE, 2, dtype="f4"), TypeError, "dtype.*uint8.*RGB"),
    (
        lambda: multiply(GREY, 2, dtype="u2", out=GREY),
        TypeError,
        "out has type uint8, but the result has type uint16",
    ),
    (lambda: to_half(np.zeros(3)), TypeError, "array.*float32, not float64"),
    (lambda: from_half(GREY), TypeError, "array.*float16, not uint8"),
    (lambda: upsample(GREY, 0), ValueError, "factor"),
    (lambda: depth_to_space(COLOUR, 2), ValueError, "block 2.*4 channels, but there are 3"),
    (lambda: depth_to_space(COLOUR, 1, order="dcr"), ValueError, "order.*'DCR' or 'CRD'"),
    (
        lambda: depth_to_space(np.zeros((1, 1, 2, 2, 4)), 2, layout="NCHWc"),
        ValueError,
        "blocks of 4",
    ),
    (lambda: space_to_depth(COLOUR, 4), ValueError, "block 4.*6 x 4"),
    (lambda: space_to_depth(IMAGE, 2), TypeError, "array.*Image"),
    (lambda: imgops.set_num_threads(0), ValueError, "n must.*from 1"),
]


@pytest.mark.parametrize(("call", "error", "message"), BAD_CALLS)
def test_a_bad_argument_is_named(call, error, message):
    with pytest.raises(error, match=message):
        call()


@pytest.mark.parametrize("picture", [COLOUR, IMAGE])
def test_an_impossible_output_is_refused(picture):
    with pytest.raises((MemoryError, ValueError)):
        resize(picture, (2**26, 2**26))
    with pytest.raises((MemoryError, ValueError)):
        upsample(picture, 2**31 - 1)
