"""A search over arguments: shapes, strides, sizes, boxes, types and overlap.

It is short and seeded, unless IMGOPS_SEARCH=long.
"""

from contextlib import contextmanager
from typing import NamedTuple
from unittest.mock import patch

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

import imgops
from imgops import _footprints, _rank_plan, _threads
from imgops._dispatch import ISAS, kernels
from imgops._multiply import ROUNDINGS
from imgops._sample_types import MULTIPLIED, RANKED, RESAMPLED

from ..support import multiply_reference, rank_reference, resize_reference
from ..support.buffers import assert_same_bits, fenced
from ..support.samples import awkward, extremes, noise

sides = st.integers(1, 24) | st.integers(1, 140)
generators = st.integers(0, 2**32).map(np.random.default_rng)


class Circumstances(NamedTuple):
    """All that must make no difference to a result."""

    isa: str
    threads: int
    steps: tuple[int, int]
    swapped: bool
    at_end: bool
    overlap: int | None  # in samples

    @contextmanager
    def build(self):
        before = kernels.isa
        kernels.use(self.isa)
        try:
            with patch.multiple(_threads, SERIAL_NANOSECONDS=0, _chosen=self.threads):
                yield
        finally:
            kernels.use(before)

    def call(self, function, array, like, *args, **options):
        if self.overlap is None:
            (dy, dx), dtype = self.steps, array.dtype.newbyteorder(">" if self.swapped else "=")
            spread = np.zeros(
                (len(array) * abs(dy), array.shape[1] * abs(dx), array.shape[2]), dtype
            )
            spread[::dy, ::dx] = array
            source, out = fenced(spread, self.at_end)[::dy, ::dx], np.empty_like(like)
        else:
            memory = np.zeros(array.nbytes + like.nbytes + self.overlap * like.itemsize, "u1")
            source = np.ndarray(array.shape, array.dtype, memory)
            source[...] = array
            out = np.ndarray(like.shape, like.dtype, memory, self.overlap * like.itemsize)
        with self.build():
            return function(source, *args, out=out, **options)


steps = st.sampled_from([1, 1, 1, -1, 2, -3])
circumstances = st.builds(
    Circumstances,
    st.sampled_from(ISAS),
    st.integers(1, 4),
    st.tuples(steps, steps),
    st.sampled_from([False, False, True]),
    st.booleans(),
    st.sampled_from([None, None, None, 0, 1, 50]),
)
shapes = st.tuples(st.integers(1, 40), sides, st.sampled_from([1, 1, 2, 3, 4, 7, 16]))


def choose(data, options):
    return data.draw(st.sampled_from(list(options)))


@given(
    circumstances, generators, st.tuples(st.integers(1, 12), sides, st.integers(1, 4)), st.data()
)
def test_rank_filter(when, rng, shape, data):
    image = awkward(rng, shape, choose(data, RANKED))
    kind = choose(data, ("box", "cross", "disk", "custom"))
    width, height = data.draw(st.integers(2, 17)), data.draw(st.integers(1, 17))
    if kind == "disk" or data.draw(st.booleans()):
        width = height = width | 1
    mask = rank_reference.mask_of(kind.replace("custom", "box"), width, height)
    if kind == "custom":
        mask = rng.random(mask.shape) < rng.random()
        mask.flat[rng.integers(mask.size)] = True
    cells = int(mask.sum())
    rank = data.draw(st.just(cells // 2) | st.integers(0, cells - 1))
    options = {
        "border": choose(data, _rank_plan.BORDERS),
        "fill": choose(data, extremes(image.dtype)),
        "nan": choose(data, ("propagate", "omit")),
    }
    expected = rank_reference.rank_filter(image, mask, rank, **options)
    algorithm = choose(data, _rank_plan.capable(_footprints.resolve(mask, 0), rank, image.itemsize))
    with patch.object(_rank_plan, "choose", return_value=algorithm):
        actual = when.call(imgops.rank_filter, image, expected, 0, rank, footprint=mask, **options)
    assert_same_bits(actual, expected)


@st.composite
def boxes(draw, shape):
    (left, right), (top, bottom) = (
        sorted(draw(st.integers(0, side) | st.floats(0, side, width=32)) for _ in range(2))
        for side in (shape[1], shape[0])
    )
    return draw(st.sampled_from([None, (left, top, right, bottom)]))


@given(circumstances, generators, shapes, st.tuples(sides, st.integers(1, 40)), st.data())
def test_resize(when, rng, shape, size, data):
    image = noise(rng, shape, choose(data, RESAMPLED))
    filter, box = choose(data, resize_reference.FILTERS), data.draw(boxes(shape))
    options = {"box": box, "antialias": data.draw(st.booleans())}
    like = np.empty((size[1], size[0], shape[2]), image.dtype)
    actual = when.call(imgops.resize, image, like, size, filter, **options)
    if image.dtype == "u1" and options["antialias"]:
        assert_same_bits(actual, resize_reference.as_pillow_13(image, size, filter, box))
    else:
        exact = resize_reference.in_float64(image, size, filter, **options)
        resize_reference.assert_close(actual, exact, image)


@given(circumstances, generators, shapes, st.tuples(sides, st.integers(1, 40)), st.data())
def test_resize_gives_the_same_bytes_in_any_circumstances(when, rng, shape, size, data):
    image = awkward(rng, shape, choose(data, ("u1", "u2", "f2", "f4", "f8")))
    options = {
        "filter": choose(data, [*resize_reference.FILTERS, "nearest", "nearest_floor"]),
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


@given(circumstances, generators, shapes, st.data())
def test_multiply(when, rng, shape, data):
    a = awkward(rng, shape, choose(data, MULTIPLIED))
    b_type, dtype = (data.draw(st.just(a.dtype) | st.sampled_from(list(MULTIPLIED))) for _ in "bo")
    b = awkward(rng, [choose(data, (length, 1)) for length in shape], b_type)
    options = {
        "scale": data.draw(
            st.sampled_from(list(multiply_reference.EXACT_DIVISORS)) | st.floats(-9, 9)
        ),
        "rounding": choose(data, ROUNDINGS),
        "overflow": choose(data, ("saturate", "wrap")),
        "dtype": dtype,
    }
    expected = multiply_reference.multiply(a, b, **options)
    assert_same_bits(when.call(imgops.multiply, a, expected, fenced(b), **options), expected)


@given(circumstances, generators, shapes, st.integers(1, 4), st.integers(1, 20), st.data())
def test_copies(when, rng, shape, block, across, data):
    image = noise(rng, shape, choose(data, ("u1", "u2", "f4", "i8", "c16")))
    larger = image.repeat(block, 0).repeat(across, 1)
    assert_same_bits(when.call(imgops.upsample, image, larger, (across, block)), larger)

    spatial = noise(rng, (shape[0] * block, shape[1] * block, shape[2]), image.dtype)
    order = choose(data, ("DCR", "CRD"))
    blocks = spatial.reshape(shape[0], block, shape[1], block, shape[2])
    deep = blocks.transpose((0, 2, 1, 3, 4) if order == "DCR" else (0, 2, 4, 1, 3))
    deep, options = deep.reshape(*shape[:2], -1), {"order": order, "layout": "HWC"}
    assert_same_bits(when.call(imgops.space_to_depth, spatial, deep, block, **options), deep)
    assert_same_bits(when.call(imgops.depth_to_space, deep, spatial, block, **options), spatial)
