"""Drop-in replacements that give the installed Pillow's bytes, metadata and errors, faster.

Importing this module changes nothing. `install()` makes Pillow's own calls use it.
"""

from typing import Any

from PIL import Image

from . import _calls, _report
from ._filters import (
    BoxBlur,
    Color3DLUT,
    GaussianBlur,
    Kernel,
    MaxFilter,
    MedianFilter,
    MinFilter,
    ModeFilter,
    RankFilter,
    UnsharpMask,
)

__all__ = [
    "BoxBlur",
    "Color3DLUT",
    "GaussianBlur",
    "Kernel",
    "MaxFilter",
    "MedianFilter",
    "MinFilter",
    "ModeFilter",
    "RankFilter",
    "UnsharpMask",
    "install",
    "multiply",
    "reduce",
    "resize",
    "status",
    "uninstall",
]


def install() -> None:
    """Speed up Pillow's resizes, filters, warps, conversions and compositing.

    The results stay the same, byte for byte. It is safe to call this twice.

    Warns
    -----
    RuntimeWarning
        If imgops does not support this version of Pillow, or cannot reproduce the results of one of
        its calls. Pillow then runs those calls itself.

    Examples
    --------
    >>> import imgops.pil
    >>> from PIL import Image
    >>> imgops.pil.install()
    >>> photo = Image.new("RGB", (640, 480))
    >>> photo.thumbnail((200, 200))
    >>> photo.size
    (200, 150)
    >>> imgops.pil.uninstall()
    """
    _calls.PILLOW.install()


def uninstall() -> None:
    """Restore the functions of Pillow that `install` replaced.

    Examples
    --------
    >>> import imgops.pil
    >>> from PIL import Image
    >>> before = Image.Image.resize
    >>> imgops.pil.install()
    >>> imgops.pil.uninstall()
    >>> Image.Image.resize is before
    True
    """
    _calls.PILLOW.uninstall()


def status() -> _report.Status:
    """Tell which of this process's calls ran on imgops's kernels, and why the others did not.

    Returns
    -------
    dict
        "installed" says whether any call is replaced now. "ran" counts the calls on our kernels, by
        function. "handed_back" counts those left to Pillow, by function and then by reason.
        "not_replaced" gives the reason for each function that `install` had to leave alone.

    Examples
    --------
    >>> import imgops.pil
    >>> from PIL import Image
    >>> imgops.pil.install()
    >>> _ = Image.new("RGB", (640, 480)).resize((200, 150))
    >>> imgops.pil.status()["ran"]["Image.resize"] > 0
    True
    >>> imgops.pil.uninstall()
    """
    return _report.status(_report.own_counts())


def resize(
    image: Image.Image,
    size: Any,
    resample: int | None = None,
    box: tuple[float, float, float, float] | None = None,
    reducing_gap: float | None = None,
) -> Image.Image:
    """Give the result of ``image.resize(...)``, without patching Pillow.

    Parameters
    ----------
    image : Image
        The image to resize.
    size, resample, box, reducing_gap
        See `PIL.Image.Image.resize`.

    Returns
    -------
    Image
        The result is a new image, equal to the one that Pillow returns.

    Examples
    --------
    >>> import imgops.pil
    >>> from PIL import Image
    >>> photo = Image.radial_gradient("L")
    >>> imgops.pil.resize(photo, (100, 75)) == photo.resize((100, 75))
    True
    """
    resized: Image.Image = _calls.RESIZE.run(image, size, resample, box, reducing_gap)
    return resized


def reduce(
    image: Image.Image, factor: int | tuple[int, int], box: tuple[int, int, int, int] | None = None
) -> Image.Image:
    """Give the result of ``image.reduce(...)``, without patching Pillow.

    Parameters
    ----------
    image : Image
        The image to shrink.
    factor, box
        See `PIL.Image.Image.reduce`.

    Returns
    -------
    Image
        The result is a new image, equal to the one that Pillow returns.

    Examples
    --------
    >>> import imgops.pil
    >>> from PIL import Image
    >>> photo = Image.radial_gradient("L")
    >>> imgops.pil.reduce(photo, 4) == photo.reduce(4)
    True
    """
    reduced: Image.Image = _calls.REDUCE.run(image, factor, box)
    return reduced


def multiply(image1: Image.Image, image2: Image.Image) -> Image.Image:
    """Give the result of ``ImageChops.multiply(...)``, without patching Pillow.

    Parameters
    ----------
    image1, image2 : Image
        The two images to multiply.

    Returns
    -------
    Image
        Each sample is ``image1 * image2 / 255``, rounded down.

    Examples
    --------
    >>> import imgops.pil
    >>> from PIL import Image, ImageChops
    >>> photo, mask = Image.radial_gradient("L"), Image.linear_gradient("L")
    >>> imgops.pil.multiply(photo, mask) == ImageChops.multiply(photo, mask)
    True
    """
    product: Image.Image = _calls.MULTIPLY.run(image1, image2)
    return product
