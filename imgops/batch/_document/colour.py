"""Converting pictures to sRGB through their ICC profiles, with Little CMS."""

import io

import numpy as np
from PIL import Image

from imgops.batch._document.pictures import Array, Picture, colour_space, join_alpha, split_alpha


def describes(profile: bytes, picture: Picture) -> bool:
    """Tell whether the profile's header names the picture's colour space."""
    return profile[16:20].strip() == colour_space(picture).encode()


def to_srgb(picture: Picture, profile: bytes) -> Picture:
    """Convert at the picture's own depth. Grey stays grey, and alpha is untouched."""
    from PIL import ImageCms

    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB"))
    colours, alpha = split_alpha(picture)
    try:
        if isinstance(picture, Image.Image):
            opaque = join_alpha(colours, None, like=picture)
            assert isinstance(opaque, Image.Image)
            source = ImageCms.ImageCmsProfile(io.BytesIO(profile))
            rgb = np.asarray(ImageCms.profileToProfile(opaque, source, srgb, outputMode="RGB"))
        else:
            rgb = _convert_deep(colours, profile, srgb.tobytes())
    except (ImageCms.PyCMSError, OSError, RuntimeError) as error:
        raise ValueError(f"its colour profile cannot be converted to sRGB: {error}") from error
    return join_alpha(rgb[..., 1:2] if colour_space(picture) == "GRAY" else rgb, alpha)


def _convert_deep(colours: Array, profile: bytes, srgb: bytes) -> Array:
    import imagecodecs

    is_grey = colours.shape[2] == 1
    return imagecodecs.cms_transform(
        np.ascontiguousarray(colours[..., 0] if is_grey else colours),
        profile,
        srgb,
        colorspace="gray" if is_grey else "rgb",
        outcolorspace="rgb",
    )
