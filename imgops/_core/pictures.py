"""The one way in and out for a picture, whether it is a Pillow image or an array."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias, TypeVar

from PIL import Image

from . import arguments, tensors, work
from .arrays import ArraySource, as_array
from .images import ALPHA_MODES, ImageSource, facts_of
from .kernels.alpha_copy import AlphaCopy
from .kernels.kernel_call import KernelCall
from .kernels.plans import Plan, Planner
from .kernels.raster import Raster, WritableRaster
from .sample_types import Array, DType, Types
from .threads import time_to_move

if TYPE_CHECKING:
    from torch import Tensor as Tensor
else:

    class Tensor:
        """It stands for PyTorch's in annotations, since imgops never imports torch."""


Picture = Image.Image | Array
# Without PyTorch, mypy takes Tensor for Any. Placed last, that would match every picture best.
AnyPicture = TypeVar("AnyPicture", Tensor, Image.Image, Array, Picture)
Out: TypeAlias = Array | Tensor


class Destination(Protocol):
    """The pixels that a plan's kernels fill, and the picture that each call makes of them."""

    raster: WritableRaster

    def attach(self, out: Any, sources: tuple[Any, ...]) -> None: ...

    def finish(self) -> Any: ...

    def detach(self) -> None: ...


class Source(Protocol):
    """A plan's view of a picture. Each call attaches its own pixels to the raster."""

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
    ) -> Destination:
        """Check `out`. The result is like this picture, or of another size or type if given."""


def planner(*names: str) -> Callable[[Callable[..., Plan | None]], Planner]:
    """For a function that takes the pictures of these names, then `out`, then other arguments."""
    return partial(Planner, names, _take, tensors.call)


def _take(name: str, value: Any) -> tuple[Picture, object]:
    if isinstance(value, Image.Image):
        return value, facts_of(value)
    return as_array(name, value), None


def read(
    picture: Picture,
    layout: str | None,
    types: Types | None,
    *,
    keep_bilevel: bool = False,
    interleave: bool = False,
    as_volume: bool = False,
) -> Source:
    """`types` None is for operations that only copy samples, and so keep a palette or a key.

    `as_volume` is for those whose windows have a depth, and need its planes to be neighbours.
    """
    if not isinstance(picture, Image.Image):
        interleave |= as_volume and layout in ("DCHW", "NDCHW")
        return ArraySource(picture, layout, types, "image", interleave)
    check_image_layout(layout)
    source = ImageSource(picture, types)
    if keep_bilevel and (picture.mode, source.mode) == ("1", "L"):
        source.mode = "1"
    return source


def keep_alpha(source: Source, target: WritableRaster) -> work.Work:
    """For results that are differences, in which an opaque Image's alpha would come out as 0."""
    if source.mode not in ALPHA_MODES:
        return work.nothing
    return KernelCall(time_to_move(2 * target.nbytes), AlphaCopy, source.raster, target)


def check_image_layout(layout: str | None) -> None:
    if layout is not None:
        arguments.choice("the layout of an Image", layout, ("HW", "HWC"))
