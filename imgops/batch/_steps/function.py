"""The adapter that makes a step of a user's function."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from PIL import Image

import imgops
from imgops.batch._document import Document, Remark
from imgops.batch._document.frames import Frame
from imgops.batch._document.metadata import ExtraKey, Metadata
from imgops.batch._document.pictures import (
    Picture,
    Size,
    Step,
    as_picture,
    expand_palette,
    is_deep,
    is_proportional,
    size_of,
)
from imgops.batch._pillow_internals import sharing_pixels
from imgops.batch._steps.base import BaseStep, Context

_UNKNOWN_SCALE = "resolution not updated: a custom step changed the size, and may have cropped"


@dataclass(frozen=True)
class CustomStep(BaseStep):
    """The function may alter its input, change its size, or raise anything."""

    function: Step

    keeps_levels, paints = False, True

    def __call__(self, picture: Picture) -> Picture:
        try:
            result = self.function(picture)
        except MemoryError:
            raise
        except Exception as error:
            raise ValueError(_failure(error, picture)) from error
        if isinstance(result, np.ndarray) and result.dtype == bool and result.shape[2:] > (1,):
            raise ValueError(f"a step returned bools of shape {result.shape}, not (H, W)")
        return as_picture(result, like=picture)

    def process(self, document: Document, context: Context) -> Document:
        # A stream keeps its last picture, which it may be asked for again.
        is_shared = context.is_shared or document.frames.is_streamed
        return super().process(document, context._replace(is_shared=is_shared))

    def process_frame(self, frame: Frame, context: Context) -> Frame:
        picture = expand_palette(as_picture(frame.picture))
        # Never the decoded object itself, whose return would pass for unchanged pixels.
        result = self(picture.copy() if context.is_shared else _alias(picture))
        old, new, metadata = size_of(picture), size_of(result), frame.metadata
        has_scale = metadata.resolution and not metadata.resolution.is_placeholder
        is_calibrated = has_scale or metadata.data_of(ExtraKey.OME)
        if is_calibrated and new != old and is_proportional(old, new) and not self._rescales:
            context.notify(Remark(_UNKNOWN_SCALE))
        metadata = self._relevelled(self.follow(metadata, old, new))
        if (bits := metadata.significant_bits) and not _has_bits(result, bits):
            metadata = replace(metadata, significant_bits=None)
        return replace(frame, picture=result, metadata=metadata)

    def follow(self, metadata: Metadata, old: Size, new: Size) -> Metadata:
        if new == old or self._rescales:
            return super().follow(metadata, old, new)
        return metadata.reframed(is_transposed=new == old[::-1])

    @property
    def _rescales(self) -> bool:
        """Tell whether it is one of our functions that show the whole scene at another size."""
        bound = partial(self.function)  # which unwraps one that is a partial already
        scalers = imgops.resize, imgops.upsample, imgops.downsample
        return bound.func in scalers and not bound.keywords.get("box")


def _has_bits(picture: Picture, bits: int) -> bool:
    samples = np.asarray(picture)
    return bool(samples.dtype == np.uint16 and samples.max() < 1 << bits)


def _alias(picture: Picture) -> Picture:
    return sharing_pixels(picture) if isinstance(picture, Image.Image) else picture.view()


def _failure(error: Exception, picture: Picture) -> str:
    if is_deep(picture) and isinstance(error, (AttributeError, TypeError, ValueError)):
        assert not isinstance(picture, Image.Image)
        return (
            f"a custom step failed on a NumPy array, which it gets instead of an Image when a file"
            f" has more than 8 bits a sample (this one is {picture.dtype}): {error}"
        )
    if isinstance(error, ValueError) and str(error):
        return str(error)
    return f"a custom step raised {type(error).__name__}: {error}"
