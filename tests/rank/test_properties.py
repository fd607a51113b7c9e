from unittest.mock import patch

from hypothesis import given
from hypothesis import strategies as st

import imgops
from imgops.rank import _footprints, _plan
from imgops.rank._filtering import TYPES

from ..support.buffers import assert_same_bits
from ..support.circumstances import choose, circumstances, generators, sides
from ..support.samples import awkward, extremes
from . import reference


@given(
    circumstances, generators, st.tuples(st.integers(1, 12), sides, st.integers(1, 4)), st.data()
)
def test_rank_filter(when, rng, shape, data):
    image = awkward(rng, shape, choose(data, TYPES))
    kind = choose(data, ("box", "cross", "disk", "custom"))
    width, height = data.draw(st.integers(2, 17)), data.draw(st.integers(1, 17))
    if kind == "disk" or data.draw(st.booleans()):
        width = height = width | 1
    mask = reference.mask_of(kind.replace("custom", "box"), width, height)
    if kind == "custom":
        mask = rng.random(mask.shape) < rng.random()
        mask.flat[rng.integers(mask.size)] = True
    cells = int(mask.sum())
    rank = data.draw(st.just(cells // 2) | st.integers(0, cells - 1))
    options = {
        "border": choose(data, reference.PAD_MODES),
        "fill": choose(data, extremes(image.dtype)),
        "nan": choose(data, ("propagate", "omit")),
    }
    expected = reference.rank_filter(image, mask, rank, **options)
    algorithm = choose(data, _plan.capable(_footprints.of_mask(mask), rank, image.itemsize))
    with patch.object(_plan, "choose", return_value=algorithm):
        actual = when.call(imgops.rank_filter, image, expected, 0, rank, footprint=mask, **options)
    assert_same_bits(actual, expected)
