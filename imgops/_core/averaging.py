"""What the operations that average pixels share: `alpha` and `linear`."""

from PIL import Image

from . import sample_types
from .pictures import Source

_SRGB_TYPES = sample_types.named("uint8 uint16 float16 float32 float64")
_NOT_SRGB_MODES = ("La", "RGBa", "CMYK", "YCbCr", "HSV", "LAB")


def premultiplies(source: Source, alpha: bool | None) -> bool:
    if alpha and source.mode and Image.getmodebands(source.mode) % 2:
        raise ValueError(f"alpha=True needs an alpha band, but mode {source.mode} has none")
    if alpha and source.raster.bands < 2:
        raise ValueError("alpha=True needs at least two channels, but the image has only one")
    return source.mode in ("LA", "RGBA") if alpha is None else alpha


def check_srgb(source: Source) -> None:
    sample_types.check("with linear=True, image", source.dtype, _SRGB_TYPES)
    if source.mode in _NOT_SRGB_MODES:
        raise ValueError(
            f"linear=True needs sRGB values, so convert this {source.mode} image to RGB or RGBA"
        )
