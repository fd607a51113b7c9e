import numpy as np
from hypothesis import given
from hypothesis import strategies as st

import imgops

from ..rank.reference import PAD_MODES
from ..support.buffers import assert_same_bits
from ..support.circumstances import choose, circumstances, generators, shapes, sides
from ..support.samples import AVERAGED_TYPES, awkward, noise
from . import reference

sigmas = st.tuples(*[st.floats(0, 3) | st.floats(0, 40)] * 2)
edges = st.fixed_dictionaries(
    {"border": st.sampled_from([*PAD_MODES]), "fill": st.integers(0, 255)}
)


@given(circumstances, generators, shapes, sigmas, edges, st.data())
def test_gaussian(when, rng, shape, sigmas, edge, data):
    image, like = (
        noise(rng, shape, choose(data, AVERAGED_TYPES)),
        np.empty(shape, choose(data, AVERAGED_TYPES)),
    )
    actual = when.call(imgops.gaussian_filter, image, like, sigmas, dtype=like.dtype, **edge)
    exact = reference.gaussian(image, sigmas, **edge)
    reference.assert_close(actual, exact, reference.largest(image, edge["fill"]))


@given(circumstances, generators, shapes, st.tuples(sides, sides), edges, st.data())
def test_mean(when, rng, shape, size, edge, data):
    image, like = (
        noise(rng, shape, choose(data, AVERAGED_TYPES)),
        np.empty(shape, choose(data, AVERAGED_TYPES)),
    )
    actual = when.call(imgops.mean_filter, image, like, size, dtype=like.dtype, **edge)
    exact = reference.mean(image, size, **edge)
    reference.assert_close(actual, exact, reference.largest(image, edge["fill"]))


@given(circumstances, generators, shapes, edges, st.data())
def test_the_same_bytes_in_any_circumstances(when, rng, shape, edge, data):
    image = awkward(rng, shape, choose(data, AVERAGED_TYPES))
    alpha = {"alpha": shape[2] > 1 and data.draw(st.booleans())}
    linear = {"linear": image.dtype.kind != "i" and data.draw(st.booleans())}
    function, argument, options = choose(
        data,
        [
            (imgops.gaussian_filter, data.draw(sigmas), edge | alpha | linear),
            (imgops.mean_filter, data.draw(st.tuples(sides, sides)), edge | alpha),
            (imgops.correlate, rng.normal(size=rng.integers(1, 12, 2)), edge),
            (imgops.sharpen, data.draw(sigmas), alpha),
        ],
    )
    expected = function(image, argument, **options)
    assert_same_bits(when.call(function, image, expected, argument, **options), expected)
