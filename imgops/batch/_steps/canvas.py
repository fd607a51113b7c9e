"""What pads and slanted turns share: a picture's samples, and the background in the same terms."""

from dataclasses import replace

import numpy as np
from PIL import Image

from imgops.batch._document import colour
from imgops.batch._document.frames import Frame
from imgops.batch._document.metadata import ExtraKey
from imgops.batch._document.pictures import (
    LUMA,
    Array,
    as_held,
    as_picture,
    colour_space,
    expand_palette,
    has_alpha,
    has_palette,
    split_alpha,
    white_of,
    with_palette,
)
from imgops.batch._steps.base import Context


class Canvas:
    """`samples` is (H, W, C), and `fill` has a value for each of C."""

    samples: Array
    fill: Array
    has_alpha: bool
    _palette: Array | None

    def __init__(self, frame: Frame, context: Context, keeps_indices: bool) -> None:
        self._frame, self._palette = frame, None
        picture, metadata = frame.picture, frame.metadata
        rgba, value = colour.named(context.background), colour.sample_in(context.background)
        if keeps_indices and has_palette(picture) and self._finds_index(rgba, value):
            return
        picture = expand_palette(picture)
        samples = np.asarray(picture) if has_alpha(picture) else split_alpha(picture)[0]
        white = white_of(samples, metadata.significant_bits)
        levels = self._colours(np.divide(rgba[:3], 255)) * white
        self.has_alpha = has_alpha(picture) or (rgba[3] < 255 and colour_space(picture) != "CMYK")
        if self.has_alpha and not has_alpha(picture):
            samples = np.dstack([samples, np.full(samples.shape[:2], white, samples.dtype)])
        if value is not None and not _holds(samples, value):
            raise ValueError(f"its {samples.dtype} samples cannot hold a background of {value:g}")
        if value is None and metadata.no_data is not None and _holds(samples, metadata.no_data):
            value = metadata.no_data
        if value is not None:
            levels[:] = value
        elif metadata.data_of(ExtraKey.GEOTIFF) and rgba[3]:
            context.notify(
                "the background will pass for measurements: the map has no no-data value"
            )
        levels = np.append(levels, [rgba[3] / 255 * white] * self.has_alpha)
        levels = levels if samples.dtype.kind == "f" else levels.round()
        self.samples, self.fill = samples, levels.astype(samples.dtype)

    def _finds_index(self, rgba: tuple[int, ...], value: float | None) -> bool:
        """Work on the indices, if the background is one, or has a colour of the palette."""
        picture = self._frame.picture
        assert isinstance(picture, Image.Image)
        palette = np.reshape(picture.getpalette() or [], (-1, 3))
        matches = np.flatnonzero((palette == rgba[:3]).all(axis=1)).tolist()
        matches = matches if value is None else [int(value)] if value in range(256) else []
        if has_alpha(picture) or rgba[3] < 255 or not matches:
            return False
        self._palette = np.pad(palette, ((0, max(0, matches[0] + 1 - len(palette))), (0, 0)))
        self.samples, self.fill = np.asarray(picture)[..., None], np.array(matches[:1], np.uint8)
        self.has_alpha = False
        return True

    def frame_of(self, samples: Array) -> Frame:
        if self._palette is not None:
            return replace(self._frame, picture=with_palette(samples[..., 0], self._palette))
        like = self._frame.picture
        picture = as_picture(samples, like) if isinstance(like, Image.Image) else as_held(samples)
        return replace(self._frame, picture=picture)

    def _colours(self, rgb: Array) -> Array:
        picture, metadata = self._frame.picture, self._frame.metadata
        if (space := colour_space(picture)) == "GRAY":
            return np.array([1 - rgb @ LUMA if metadata.white_is_zero else rgb @ LUMA])
        if space == "CMYK":
            return np.append((rgb.max() - rgb) / (rgb.max() or 1), 1 - rgb.max())
        if colour.is_other_rgb(profile := metadata.profile_for(picture)):
            return colour.between(rgb.reshape(1, 1, 3), b"", profile).ravel()
        return rgb


def _holds(samples: Array, value: float) -> bool:
    dtype = samples.dtype
    return dtype.kind == "f" or np.iinfo(dtype).min <= value <= np.iinfo(dtype).max
