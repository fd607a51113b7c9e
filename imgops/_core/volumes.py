"""Volumes: rasters whose planes come in runs of `depth`."""

from collections.abc import Callable
from typing import Any

from . import arguments
from .kernels.raster import Raster
from .pictures import Source
from .sample_types import Array
from .work import Work


def per_axis(name: str, value: Any, source: Source, kind: str) -> tuple[Any, ...]:
    """One value for each axis that is filtered: across, down and, for a volume, in depth."""
    is_volume = source.depth is not None
    accepted = f"{kind}, or two of them (across, down)"
    if is_volume:
        accepted = f"{kind}, or three of them (across, down, deep) for a layout with D"
    elif isinstance(value, (tuple, list)) and len(value) == 3:
        advice = "; for three, pass an array and a layout with D, such as layout='DHW'"
        raise ValueError(arguments.refusal(name, accepted, value) + advice)
    return arguments.sequence(name, value, 2 + is_volume, accepted)


def window_size(value: Any, source: Source, longest: int) -> tuple[int, int, int]:
    """Width, height and depth."""
    if arguments.is_integer(value):
        side = arguments.integer("size", value, 1, longest)
        return side, side, 1 if source.depth is None else side
    width, height, depth, *_ = (
        *(
            arguments.integer(f"size[{axis}]", side, 1, longest)
            for axis, side in enumerate(per_axis("size", value, source, "an integer"))
        ),
        1,
    )
    return width, height, depth


def along_depth(depth: int, planned: Callable[..., Work], *rasters: Raster) -> Work:
    """Do what is `planned` for views of the same samples, in which depth runs down the pictures."""

    def run() -> None:
        volumes = [each.rows.reshape(-1, depth, *each.rows.shape[1:]) for each in rasters]
        if all(each[0, 0].flags.c_contiguous for each in volumes):
            views = [[each.reshape(len(each), depth, -1) for each in volumes]]
        else:
            views = [[each.swapaxes(0, 1) for each in same] for same in zip(*volumes, strict=True)]
        for same in views:
            planned(*map(_with_rows, rasters, same))()

    return run


def _with_rows(model: Raster, rows: Array) -> Raster:
    grid = len(rows), rows.shape[1], rows.shape[2] // model.channels, model.channels
    raster = type(model)(grid, model.dtype, model.bands)
    raster.attach(rows)
    return raster
