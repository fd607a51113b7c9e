"""The one way in for a picture, whether it is a Pillow image or an array."""

from typing import Protocol, TypeVar

from PIL import Image

from . import _arguments
from ._arrays import ArraySource, Result, Target
from ._images import ImageSource, in_colours
from ._kernels.raster import Raster
from ._sample_types import Array, DType, Types

Picture = TypeVar("Picture", Image.Image, Array)


class Source(Protocol[Result]):
    raster: Raster
    dtype: DType

    @property
    def size(self) -> tuple[int, int]: ...

    def target(self, size: tuple[int, int] | None, out: object) -> Target[Result]: ...


def read(
    picture: Picture,
    layout: str | None,
    types: Types | None,
    *,
    keep_bilevel: bool = False,
    interleave: bool = False,
) -> Source[Picture]:
    """`types` None is for operations that only copy samples, and so keep a palette or a key."""
    if not isinstance(picture, Image.Image):
        return ArraySource(picture, layout, types, interleave=interleave)
    check_image_layout(layout)
    source = ImageSource(picture if types is None else in_colours(picture), types)
    if keep_bilevel and (picture.mode, source.mode) == ("1", "L"):
        source.mode = "1"
    return source


def check_image_layout(layout: str | None) -> None:
    if layout is not None:
        _arguments.choice("layout, for an Image,", layout, ("HW", "HWC"))
