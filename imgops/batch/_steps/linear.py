"""What the steps that can work in linear light share."""

from imgops.batch._document.pictures import Picture, colour_space
from imgops.batch._errors import UnsupportedError
from imgops.batch._steps.base import Flag
from imgops.batch._terms import term

LINEAR = Flag("--linear", "Resize and blur in linear light.", action="store_true")


def require_srgb(picture: Picture, linear: bool) -> None:
    if linear and colour_space(picture) == "CMYK":
        raise UnsupportedError(f"{term('linear')} needs an RGB or grey picture, and this is CMYK")
