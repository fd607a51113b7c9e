"""The classes of ImageFilter, for use without patching Pillow."""

from PIL import ImageFilter

from imgops._core.pillow_memory import Core, imaging

from . import _calls, _convolve, _rank


class RankFilter(ImageFilter.RankFilter, ImageFilter.MultibandFilter):
    """Take one of the sorted values of each window, as Pillow does. It also takes 16-bit modes.

    Parameters
    ----------
    size : int
        The width and height of the window. It must be odd.
    rank : int
        The position of the value to take from the sorted window. 0 is the least value.

    Examples
    --------
    >>> import imgops.pil
    >>> from PIL import Image, ImageFilter
    >>> photo = Image.radial_gradient("L")
    >>> photo.filter(imgops.pil.RankFilter(3, 2)) == photo.filter(ImageFilter.RankFilter(3, 2))
    True
    """

    def filter(self, image: Core) -> Core:
        # Pillow refuses 16 bits, and some versions crash on a window of one or an empty image.
        is_ours = image.mode.startswith("I;16") or self.size == 1 or 0 in image.size
        if _calls.RANK.is_exact or is_ours:
            result = _rank.filter_core(self, image, takes_16_bits=True)
            if result is not None:
                return result
        if image.bands == 1:
            return _calls.RANK.stock(self, image)
        bands = [_calls.RANK.stock(self, image.getband(band)) for band in range(image.bands)]
        return imaging.merge(image.mode, *bands)


class MedianFilter(RankFilter, ImageFilter.MedianFilter):
    """Take the median of each window, as Pillow does. It also takes the 16-bit modes.

    Parameters
    ----------
    size : int, default 3
        The width and height of the window. It must be odd.

    Examples
    --------
    >>> import imgops.pil
    >>> from PIL import Image
    >>> frame = Image.new("I;16", (5, 5), 100)
    >>> frame.putpixel((2, 2), 60000)
    >>> frame.filter(imgops.pil.MedianFilter(3)).getpixel((2, 2))
    100
    """


class MinFilter(RankFilter, ImageFilter.MinFilter):
    """Take the least value of each window, as Pillow does. It also takes the 16-bit modes.

    Parameters
    ----------
    size : int, default 3
        The width and height of the window. It must be odd.

    Examples
    --------
    >>> import imgops.pil
    >>> from PIL import Image
    >>> frame = Image.new("I;16", (5, 5), 100)
    >>> frame.putpixel((2, 2), 60000)
    >>> frame.filter(imgops.pil.MinFilter(3)).getpixel((2, 2))
    100
    """


class MaxFilter(RankFilter, ImageFilter.MaxFilter):
    """Take the greatest value of each window, as Pillow does. It also takes the 16-bit modes.

    Parameters
    ----------
    size : int, default 3
        The width and height of the window. It must be odd.

    Examples
    --------
    >>> import imgops.pil
    >>> from PIL import Image
    >>> frame = Image.new("I;16", (5, 5), 100)
    >>> frame.putpixel((2, 2), 60000)
    >>> frame.filter(imgops.pil.MaxFilter(3)).getpixel((1, 1))
    60000
    """


class ModeFilter(ImageFilter.ModeFilter):
    """Take the most frequent value of each window, as Pillow does.

    Parameters
    ----------
    size : int, default 3
        The width and height of the window.

    Examples
    --------
    >>> import imgops.pil
    >>> from PIL import Image
    >>> labels = Image.new("L", (9, 9), 2)
    >>> labels.putpixel((4, 4), 7)
    >>> labels.filter(imgops.pil.ModeFilter(3)).getpixel((4, 4))
    2
    """

    def filter(self, image: Core) -> Core:
        return _calls.MODE.run(self, image)


class GaussianBlur(ImageFilter.GaussianBlur):
    """Blur with a Gaussian, as Pillow does.

    The 16-bit, I and F modes, which Pillow refuses, are blurred by `imgops.gaussian_filter`.

    Parameters
    ----------
    radius : float or (across, down), default 2
        The standard deviation of the Gaussian, in pixels.

    Examples
    --------
    >>> import imgops.pil
    >>> from PIL import Image
    >>> frame = Image.new("I;16", (9, 9), 100)
    >>> frame.putpixel((4, 4), 1000)
    >>> frame.filter(imgops.pil.GaussianBlur(1)).getpixel((4, 4))
    243
    """

    def filter(self, image: Core) -> Core:
        if image.mode in _convolve.DEEP_MODES:
            return _convolve.deep_gaussian_blur(self, image)
        return _calls.GAUSSIAN.run(self, image)


class BoxBlur(ImageFilter.BoxBlur):
    """Blur with a box, as Pillow does.

    It also takes the 16-bit, I and F modes. For those, the radius may be at most 1000.

    Parameters
    ----------
    radius : float or (across, down)
        How far the box reaches from its centre, in pixels. A fractional part is the weight of one
        more pixel at each end.

    Examples
    --------
    >>> import imgops.pil
    >>> from PIL import Image
    >>> frame = Image.new("I;16", (9, 9), 100)
    >>> frame.putpixel((4, 4), 1000)
    >>> frame.filter(imgops.pil.BoxBlur(1)).getpixel((4, 4))
    200
    """

    def filter(self, image: Core) -> Core:
        if image.mode in _convolve.DEEP_MODES:
            return _convolve.deep_box_blur(self, image)
        return _calls.BOX.run(self, image)


class UnsharpMask(ImageFilter.UnsharpMask):
    """Sharpen by an unsharp mask, as Pillow does.

    The 16-bit, I and F modes, which Pillow refuses, are sharpened by `imgops.sharpen`.

    Parameters
    ----------
    radius : float, default 2
        The standard deviation of the blur, in pixels.
    percent : int, default 150
        The percentage of the difference from the blurred picture that is added.
    threshold : int, default 3
        A sample is changed only if it differs from the blurred picture by more than this, in the
        picture's own units.

    Examples
    --------
    >>> import imgops.pil
    >>> from PIL import Image
    >>> frame = Image.new("I;16", (9, 9), 100)
    >>> frame.putpixel((4, 4), 1000)
    >>> frame.filter(imgops.pil.UnsharpMask(1, 100)).getpixel((4, 4))
    1757
    """

    def filter(self, image: Core) -> Core:
        if image.mode in _convolve.DEEP_MODES:
            return _convolve.deep_unsharp_mask(self, image)
        return _calls.UNSHARP.run(self, image)


class Kernel(ImageFilter.Kernel):
    """Convolve with 3×3 or 5×5 weights, as Pillow does.

    Parameters
    ----------
    size, kernel, scale, offset
        See `PIL.ImageFilter.Kernel`.

    Examples
    --------
    >>> import imgops.pil
    >>> from PIL import Image
    >>> grey = Image.new("L", (64, 64), 100)
    >>> grey.filter(imgops.pil.Kernel((3, 3), [1] * 9, scale=6)).getpixel((9, 9))
    150
    """

    def filter(self, image: Core) -> Core:
        return _calls.KERNEL.run(self, image)


class Color3DLUT(ImageFilter.Color3DLUT):
    """Map colours through a three-dimensional look-up table, as Pillow does.

    Parameters
    ----------
    size, table, channels, target_mode, kwargs
        See `PIL.ImageFilter.Color3DLUT`.

    Examples
    --------
    >>> import imgops.pil
    >>> from PIL import Image
    >>> swap = imgops.pil.Color3DLUT.generate(5, lambda red, green, blue: (blue, green, red))
    >>> Image.new("RGB", (64, 64), "red").filter(swap).getpixel((0, 0))
    (0, 0, 255)
    """

    def filter(self, image: Core) -> Core:
        return _calls.LUT.run(self, image)
