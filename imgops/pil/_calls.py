"""The table of Pillow's calls that the drop-in replaces."""

import warnings
from collections.abc import Callable
from functools import cache, partial, wraps
from typing import Any

import PIL
from PIL import Image, ImageChops, ImageFilter

from imgops._core import pillow_memory

from . import _colour, _convolve, _geometry, _pointwise, _probes, _rank, _resample
from ._probes import Stock


class Call:
    """`ours` has the arguments of Pillow's function, and returns None to leave a call to it.

    Where Pillow's works in place and returns None itself, ours returns True once it has done so.
    """

    def __init__(
        self, owner: Any, name: str, ours: Callable[..., Any], probe: Callable[[Stock], bool]
    ) -> None:
        self.owner, self.name, self.ours, self.probe = owner, name, ours, probe
        self.stock: Stock = vars(owner)[name]
        self._is_installed = False
        self._agrees: bool | None = None

        @wraps(self.stock)
        def patch(*args: Any, **kwargs: Any) -> Any:
            try:
                result = ours(*args, **kwargs) if self._is_installed else None
            except TypeError as error:
                if error.__traceback__ and error.__traceback__.tb_next:
                    raise
                result = None  # the arguments do not fit, which is for Pillow to say
            if result is None:
                return self.stock(*args, **kwargs)
            return None if result is True else result

        self.patch = patch

    def run(self, *arguments: Any) -> Any:
        """The call, whether or not it is installed."""
        result = self.ours(*arguments) if self.is_exact else None
        return self.stock(*arguments) if result is None else result

    @property
    def is_exact(self) -> bool:
        # Python 3.11's cached_property holds a lock meanwhile, which a forked child would inherit.
        if self._agrees is None:
            self._agrees = _knows_pillow() and self._passes_probe()
        return self._agrees

    def _passes_probe(self) -> bool:
        if not (agrees := self.probe(self.stock)):
            _warn(f"{self.owner.__name__.removeprefix('PIL.')}.{self.name} in Pillow")
        return agrees

    def install(self) -> None:
        """Another library's patch stays on top. If it wraps ours, it gets the speed as well."""
        current = vars(self.owner)[self.name]
        if getattr(current, "__globals__", {}).get("__name__", "").startswith("PIL."):
            self.stock = current
            setattr(self.owner, self.name, self.patch)
        self._is_installed = True

    def uninstall(self) -> None:
        if vars(self.owner)[self.name] is self.patch:
            setattr(self.owner, self.name, self.stock)
        self._is_installed = False


@cache
def _knows_pillow() -> bool:
    if not pillow_memory.has_direct_access():
        _warn("Pillow")
    return pillow_memory.has_direct_access()


def _warn(subject: str) -> None:
    warnings.warn(
        f"imgops.pil cannot promise the results of {subject} {PIL.__version__},"
        " so Pillow does the work at its usual speed",
        RuntimeWarning,
        stacklevel=1,  # the caller may be any depth away, inside Pillow
    )


RESIZE = Call(Image.Image, "resize", _resample.resize, _probes.resize)
REDUCE = Call(Image.Image, "reduce", _resample.reduce, _probes.reduce)
MULTIPLY = Call(ImageChops, "multiply", _pointwise.multiply, _probes.multiply)
RANK = Call(ImageFilter.RankFilter, "filter", _rank.filter_core, _probes.filter_band)
FILTER = Call(
    Image.Image,
    "filter",
    partial(_rank.filter_all_bands, RANK.patch),
    _probes.filter_all_bands,
)
MODE = Call(ImageFilter.ModeFilter, "filter", _rank.mode_filter, _probes.mode_filter)
GAUSSIAN = Call(ImageFilter.GaussianBlur, "filter", _convolve.gaussian_blur, _probes.gaussian_blur)
BOX = Call(ImageFilter.BoxBlur, "filter", _convolve.box_blur, _probes.box_blur)
UNSHARP = Call(ImageFilter.UnsharpMask, "filter", _convolve.unsharp_mask, _probes.unsharp_mask)
KERNEL = Call(ImageFilter.BuiltinFilter, "filter", _convolve.kernel, _probes.kernel)
LUT = Call(ImageFilter.Color3DLUT, "filter", _pointwise.colour_lut, _probes.colour_lut)
TRANSFORM = Call(Image.Image, "_Image__transformer", _geometry.transformer, _probes.transformer)
TRANSPOSE = Call(Image.Image, "transpose", _geometry.transpose, _probes.transpose)
CONVERT = Call(Image.Image, "convert", _colour.convert, _probes.convert)
BLEND = Call(Image, "blend", _colour.blend, _probes.blend)
ALPHA_COMPOSITE = Call(Image, "alpha_composite", _colour.alpha_composite, _probes.alpha_composite)
PASTE = Call(Image.Image, "paste", _colour.paste, _probes.paste)

CALLS = [call for call in vars().values() if isinstance(call, Call)]
