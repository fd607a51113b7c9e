from hypothesis import given
from hypothesis import strategies as st

import imgops
from imgops.pointwise import _ROUNDINGS
from imgops.pointwise._factors import TYPES

from ..support.buffers import assert_same_bits, fenced
from ..support.circumstances import choose, circumstances, generators, shapes
from ..support.samples import awkward
from . import reference


@given(circumstances, generators, shapes, st.data())
def test_multiply(when, rng, shape, data):
    a = awkward(rng, shape, choose(data, TYPES))
    b_type, dtype = (data.draw(st.just(a.dtype) | st.sampled_from(list(TYPES))) for _ in "bo")
    b = awkward(rng, [choose(data, (length, 1)) for length in shape], b_type)
    options = {
        "scale": data.draw(st.sampled_from(list(reference.EXACT_DIVISORS)) | st.floats(-9, 9)),
        "rounding": choose(data, _ROUNDINGS),
        "overflow": choose(data, ("saturate", "wrap")),
        "dtype": dtype,
    }
    expected = reference.multiply(a, b, **options)
    assert_same_bits(when.call(imgops.multiply, a, expected, fenced(b), **options), expected)
