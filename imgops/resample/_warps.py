"""Rotations, shears and other affine and perspective warps."""

import math
from collections.abc import Sequence
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import ArrayLike

from imgops._core import arguments, averaging, borders, pictures, widening, work
from imgops._core.arrays import GridSource, as_array
from imgops._core.borders import BorderName
from imgops._core.kernels.kernel_call import KernelCall
from imgops._core.kernels.plans import Plan
from imgops._core.layouts import Layout
from imgops._core.pictures import AnyPicture, Out, Picture, Source

from . import kernels
from ._plan import LONGEST_KEPT_SIDE, needs_double
from .kernels.inverse import Inverse

WarpFilter = Literal["nearest", "bilinear", "bicubic"]

LONGEST_SIDE = 1 << 26
_SIDES = dict(zip(get_args(WarpFilter), (1, 2, 4), strict=True))  # of a window
_PILLOWS_FILTERS = {0: "nearest", 2: "bilinear", 3: "bicubic"}
_FLOAT64 = np.dtype(np.float64)


def warp(
    image: AnyPicture,
    matrix: ArrayLike,
    size: tuple[int, int] | None = None,
    filter: WarpFilter | int = "bilinear",
    *,
    border: BorderName = "constant",
    fill: float | Sequence[float] = 0,
    alpha: bool | None = None,
    layout: Layout | None = None,
    out: Out | None = None,
) -> AnyPicture:
    """Rotate, shear, scale or tilt a picture, by one of OpenCV's matrices.

    The filter is not widened, so a warp that shrinks much will alias. Use `resize` for that part.

    Parameters
    ----------
    image : Image, array or tensor
        The picture to warp. Its samples may be integers or floats. "nearest" takes any type.
    matrix : 2×3 or 3×3 array
        It takes the (x, y) of a point in `image` to its (x, y) in the result. Pixel centres lie at
        whole numbers. It must be finite, and have an inverse.
    size : (width, height), optional
        The size of the result. The default is the size of `image`.
    filter : {"nearest", "bilinear", "bicubic"}, default "bilinear"
        How a value is found between pixels. One of Pillow's constants may name it too.
    border : {"constant", "replicate", "reflect", "mirror", "wrap"}, default "constant"
        How the picture is extended past its edges. See `median_filter`.
    fill : number, or one for each channel, default 0
        The value outside the picture when `border` is "constant".
    alpha, layout, out
        See `resize`.

    Returns
    -------
    Image, array or tensor
        The result has the same kind and type as `image`. A palette Image is converted to RGB or
        RGBA, unless `filter` is "nearest".

    Examples
    --------
    Move a row half a pixel to the right:

    >>> import numpy as np, imgops
    >>> row = np.array([[100, 200, 100]], np.uint8)
    >>> imgops.warp(row, [[1, 0, 0.5], [0, 1, 0]]).tolist()
    [[50, 150, 150]]
    """
    if type(matrix) is not np.ndarray:
        matrix = _as_matrix(matrix)
    return _warp(image, matrix, out, size, filter, border, fill, alpha, layout)


def _as_matrix(matrix: Any) -> Any:
    if matrix is None or np.isscalar(matrix):
        raise TypeError(arguments.refusal("matrix", "a 2×3 or 3×3 array of numbers", matrix))
    return as_array("matrix", matrix)


@pictures.planner("image", "matrix")
def _warp(
    image: Picture,
    matrix: Any,
    out: object,
    size: object,
    filter: object,
    border: str,
    fill: Any,
    alpha: bool | None,
    layout: str | None,
) -> Plan:
    entries = _read_matrix(matrix)
    if arguments.is_integer(filter) and filter in _PILLOWS_FILTERS:
        filter = _PILLOWS_FILTERS[filter]
    side = _SIDES[arguments.choice("filter", filter, _SIDES)]
    mode = borders.MODES[arguments.choice("border", border, borders.MODES)]
    weighs = alpha is not None and arguments.flag("alpha", alpha) and side > 1
    if hasattr(fill, "__array__") and not isinstance(fill, np.generic):
        fill = as_array("fill", fill).tolist()
    has_colour = isinstance(fill, (tuple, list))
    types = widening.TYPES if side > 1 else None
    source = pictures.read(image, layout, types, interleave=weighs or has_colour)
    if not source.raster.nbytes:
        raise ValueError("cannot warp an empty image")
    if max(source.size) > LONGEST_SIDE:
        raise ValueError(f"cannot warp an image with a side of over {LONGEST_SIDE:,} pixels")
    sides = source.size
    if size is not None:
        sides = arguments.integer_pair("size", size, LONGEST_SIDE, or_one=False)
    alpha = side > 1 and averaging.premultiplies(source, alpha)
    pixel = _fill_pixel(fill, has_colour, source)

    result, inverse = source.new_result(out, sides), Inverse(entries.raster)
    time = math.prod(result.raster.grid[:3]) * (0.6 + 0.4 * result.raster.channels) * side**1.5
    if side == 1:
        rasters = source.raster, result.raster
        warping = KernelCall(time, kernels.warp.NearestWarp, *rasters, inverse, mode, pixel)
    else:
        if source.dtype in widening.WIDER:
            result = widening.WideResult(result, alpha)
            pixel = np.frombuffer(pixel, source.dtype).astype(result.raster.dtype).tobytes()
        rasters = widening.raster(source), result.raster
        work_bytes = 8 if needs_double(source.raster.dtype, alpha) else 4
        options: tuple[Any, ...] = inverse, mode, pixel, side, work_bytes, bool(alpha)
        warping = KernelCall(time, kernels.warp.Warp, *rasters, *options)
    is_large = source.size[1] > LONGEST_KEPT_SIDE
    return Plan(work.in_turn(inverse, warping), result, source, entries, has_large_tables=is_large)


def _read_matrix(matrix: Any) -> GridSource:
    if matrix.dtype.kind not in "uif":
        raise TypeError(f"matrix must hold real numbers, not {matrix.dtype}")
    if matrix.shape not in ((2, 3), (3, 3)):
        raise ValueError(f"matrix must be 2×3 or 3×3, but its shape is {matrix.shape}")
    entries = GridSource(matrix, (1, 1, matrix.size, 1))
    if matrix.dtype != _FLOAT64:
        entries.convert(_FLOAT64)
    return entries


def _fill_pixel(fill: Any, has_colour: bool, source: Source) -> bytes:
    """As it is stored."""
    raster = source.raster
    accepted = f"a number, or one for each of the {raster.bands} channels"
    given = arguments.sequence("fill", fill, raster.bands, accepted) if has_colour else [fill]
    levels = [borders.stored(each, source) for each in given] * (raster.bands // len(given))
    spare = raster.channels - raster.bands  # an Image repeats its grey, or has a byte to spare
    if raster.bands == 2:
        return b"".join(levels[:1] * spare + levels)
    return b"".join(levels) + b"\xff" * spare
