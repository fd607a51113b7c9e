import numpy as np
from hypothesis import given
from hypothesis import strategies as st

import imgops

from ..support.buffers import assert_same_bits
from ..support.circumstances import choose, circumstances, generators, shapes, sides
from ..support.samples import AVERAGED_TYPES, awkward, noise
from . import reference


@st.composite
def boxes(draw, shape):
    (left, right), (top, bottom) = (
        sorted(draw(st.integers(0, side) | st.floats(0, side, width=32)) for _ in range(2))
        for side in (shape[1], shape[0])
    )
    return draw(st.sampled_from([None, (left, top, right, bottom)]))


@given(circumstances, generators, shapes, st.tuples(sides, st.integers(1, 40)), st.data())
def test_resize(when, rng, shape, size, data):
    image = noise(rng, shape, choose(data, AVERAGED_TYPES))
    filter, box = choose(data, reference.FILTERS), data.draw(boxes(shape))
    options = {"box": box, "antialias": data.draw(st.booleans())}
    like = np.empty((size[1], size[0], shape[2]), image.dtype)
    actual = when.call(imgops.resize, image, like, size, filter, **options)
    if image.dtype == "u1" and options["antialias"]:
        assert_same_bits(actual, reference.as_pillow_13(image, size, filter, box))
    else:
        exact = reference.in_float64(image, size, filter, **options)
        reference.assert_close(actual, exact, image)


@given(circumstances, generators, shapes, st.tuples(sides, st.integers(1, 40)), st.data())
def test_resize_gives_the_same_bytes_in_any_circumstances(when, rng, shape, size, data):
    image = awkward(rng, shape, choose(data, ("u1", "u2", "f2", "f4", "f8")))
    options = {
        "filter": choose(data, [*reference.FILTERS, "nearest", "nearest_floor"]),
        "box": data.draw(boxes(shape)),
        "reducing_gap": choose(data, (None, 1, 2.5)),
        "alpha": shape[2] > 1 and data.draw(st.booleans()),
        "linear": data.draw(st.booleans()),
        "antialias": data.draw(st.booleans()),
    }
    try:
        expected = imgops.resize(image, size, **options)
    except ValueError as error:
        assert "empty" in str(error)
    else:
        assert_same_bits(when.call(imgops.resize, image, expected, size, **options), expected)
