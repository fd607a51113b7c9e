"""What an operation fills, and then returns."""

from typing import Generic, TypeVar

from .kernels.raster import WritableRaster

AnyPicture_co = TypeVar("AnyPicture_co", covariant=True)


class ResultBuffer(Generic[AnyPicture_co]):
    """Pixels for a kernel to fill: the picture's own, unless a subclass must copy them there."""

    __slots__ = ("picture", "raster")

    def __init__(self, raster: WritableRaster, picture: AnyPicture_co) -> None:
        self.raster = raster
        self.picture = picture

    def finish(self) -> AnyPicture_co:
        return self.picture
