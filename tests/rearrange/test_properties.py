from hypothesis import given
from hypothesis import strategies as st

import imgops

from ..support.buffers import assert_same_bits
from ..support.circumstances import choose, circumstances, generators, shapes
from ..support.samples import noise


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
