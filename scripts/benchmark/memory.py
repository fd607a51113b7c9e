"""Cases that should cost no more than moving their bytes."""

from functools import partial
from typing import Any

import numpy as np

from . import inputs
from .case import Case, Section, Trial
from .inputs import FULL_HD, TWELVE_MP, Array

_UPSAMPLED = {"HWC": ((1080, 1920, 3), "uint8"), "NCHWc": ((1, 4, 256, 256, 16), "float32")}
_DEEP = {"NCHW": (1, 64, 256, 256), "NHWC": (1, 256, 256, 64)}


def _pair(dtype: str) -> tuple[Array, Array]:
    a = inputs.array(TWELVE_MP, "L", dtype)
    return a, a[::-1].copy()


def _multiply(dtype: str) -> Trial:
    import imgops

    a, b = _pair(dtype)
    product = a.astype(np.float32) * b
    expected = (np.rint(product / 255) if dtype == "uint8" else product).astype(dtype)
    return Trial(lambda: imgops.multiply(a, b), partial(np.array_equal, expected))


def _xor(dtype: str) -> Trial:
    a, b = (side.view(np.uint8) for side in _pair(dtype))
    return Trial(lambda: np.bitwise_xor(a, b))


def _convert(source_type: str, dtype: str, by_imgops: bool) -> Trial:
    import imgops

    source = inputs.array(FULL_HD, "RGB", source_type)
    function = imgops.to_half if dtype == "float16" else imgops.from_half
    call = partial(function, source) if by_imgops else partial(source.astype, dtype)
    return Trial(call, partial(np.array_equal, source.astype(dtype)))


def _noise(shape: tuple[int, ...], dtype: str = "float32") -> Array:
    return np.random.default_rng(0).integers(0, 256, shape).astype(dtype)


def _copy(shape: tuple[int, ...], dtype: str = "float32") -> Trial:
    return Trial(_noise(shape, dtype).copy)


def _upsample(layout: Any) -> Trial:
    import imgops

    source, rows = _noise(*_UPSAMPLED[layout]), layout.index("H")
    expected = source.repeat(2, rows).repeat(2, rows + 1)
    return Trial(lambda: imgops.upsample(source, layout=layout), partial(np.array_equal, expected))


def _depth(layout: Any, order: Any, to_space: bool) -> Trial:
    import imgops

    planar = _noise(_DEEP["NCHW"])
    blocks = (
        planar.reshape(2, 2, 16, 256, 256)
        if order == "DCR"
        else np.moveaxis(planar.reshape(16, 2, 2, 256, 256), 0, 2)
    )
    axes = ["NCHW".index(axis) for axis in layout]
    deep = planar.transpose(axes).copy()
    spatial = blocks.transpose(2, 3, 0, 4, 1).reshape(1, 16, 512, 512).transpose(axes).copy()
    function = imgops.depth_to_space if to_space else imgops.space_to_depth
    source, expected = (deep, spatial) if to_space else (spatial, deep)
    return Trial(
        lambda: function(source, 2, order=order, layout=layout), partial(np.array_equal, expected)
    )


MEMORY = Section(
    "Memory-bound operations",
    "Products are of 12 MP grey arrays and conversions of 1920×1080 RGB. Depth-to-space has block"
    " 2 and 64×256×256 float32 samples. A copy is of an array of the output's size.",
    [
        *(
            Case(
                f"multiply {dtype}",
                partial(_multiply, dtype),
                {"NumPy xor": partial(_xor, dtype)},
                0.9,
            )
            for dtype in ("uint8", "float16", "float32")
        ),
        *(
            Case(
                name,
                partial(_convert, *types, True),
                {"NumPy astype": partial(_convert, *types, False)},
                6,
            )
            for name, types in [
                ("to_half", ("float32", "float16")),
                ("from_half", ("float16", "float32")),
            ]
        ),
        *(
            Case(
                f"upsample {dtype} {layout} {'×'.join(map(str, shape))}",
                partial(_upsample, layout),
                {"NumPy copy": partial(_copy, (4, *shape), dtype)},
                0.9,
            )
            for layout, (shape, dtype) in _UPSAMPLED.items()
        ),
        *(
            Case(
                f"{name} {layout} {order}",
                partial(_depth, layout, order, to_space),
                {"NumPy copy": partial(_copy, shape)},
                0.7,
            )
            for name, to_space in [("depth_to_space", True), ("space_to_depth", False)]
            for layout, shape in _DEEP.items()
            for order in ("DCR", "CRD")
        ),
    ],
)
