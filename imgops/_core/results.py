"""What an operation fills, and then returns."""

from typing import Generic, TypeVar

from .kernels.raster import WritableRaster

Picture_co = TypeVar("Picture_co", covariant=True)


class Result(Generic[Picture_co]):
    """Pixels for a kernel to fill: the picture's own, unless a subclass must copy them there."""

    __slots__ = ("picture", "raster")

    def __init__(self, raster: WritableRaster, picture: Picture_co) -> None:
        self.raster = raster
        self.picture = picture

    def finish(self) -> Picture_co:
        return self.picture
