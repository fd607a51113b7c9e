"""The one way in for a picture, whether it is a Pillow image or an array."""

from typing import Protocol, TypeVar

from PIL import Image

from . import arguments
from .arrays import ArraySource
from .images import ALPHA_MODES, ImageSource, in_colours
from .kernels import tiles
from .kernels.alpha_copy import AlphaCopy
from .kernels.raster import Raster, WritableRaster
from .results import AnyPicture_co, ResultBuffer
from .sample_types import Array, DType, Types
from .threads import threads_for_bytes

AnyPicture = TypeVar("AnyPicture", Image.Image, Array, Image.Image | Array)


class Source(Protocol[AnyPicture_co]):
    raster: Raster
    dtype: DType

    @property
    def mode(self) -> str | None:
        """Of an Image's results."""

    @property
    def size(self) -> tuple[int, int]: ...

    @property
    def depth(self) -> int | None:
        """The planes of each volume, if the layout has such an axis."""

    def new_result(
        self, out: object, size: tuple[int, int] | None = None, dtype: DType | None = None
    ) -> ResultBuffer[AnyPicture_co]:
        """Check `out`, or allocate a picture like this one, of another size or type if given."""


def read(
    picture: AnyPicture,
    layout: str | None,
    types: Types | None,
    *,
    keep_bilevel: bool = False,
    interleave: bool = False,
) -> Source[AnyPicture]:
    """`types` None is for operations that only copy samples, and so keep a palette or a key."""
    if not isinstance(picture, Image.Image):
        return ArraySource(picture, layout, types, "image", interleave)
    check_image_layout(layout)
    source = ImageSource(picture if types is None else in_colours(picture), types)
    if keep_bilevel and (picture.mode, source.mode) == ("1", "L"):
        source.mode = "1"
    return source


def keep_alpha(source: Source[object], target: WritableRaster) -> None:
    """For results that are differences, in which an opaque Image's alpha would come out as 0."""
    if source.mode in ALPHA_MODES:
        tiles.run(threads_for_bytes(2 * target.nbytes), AlphaCopy, source.raster, target)


def check_image_layout(layout: str | None) -> None:
    if layout is not None:
        arguments.choice("the layout of an Image", layout, ("HW", "HWC"))
