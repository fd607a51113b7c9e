"""Reducing a picture to 8 bits, and telling what white is before that."""

from dataclasses import dataclass, replace

import numpy as np

import imgops
from imgops.batch._document import Document
from imgops.batch._document.frames import Frame
from imgops.batch._document.pictures import Picture, as_picture, is_deep
from imgops.batch._document.samples import as_uint16
from imgops.batch._formats import pillow
from imgops.batch._steps import no_data
from imgops.batch._steps.base import BaseStep, Context
from imgops.batch._terms import term


def as_unsigned(frame: Frame) -> Frame:
    """Bring signed or wide integers to 16 bits, if they are known to fill their type."""
    picture, value = frame.picture, frame.metadata.no_data
    if not (frame.metadata.fills_type and isinstance(picture, np.ndarray)):
        return frame
    if picture.dtype.kind not in "iu" or picture.dtype in (np.uint8, np.uint16):
        return frame
    black, step = float(np.iinfo(picture.dtype).min), (256.0**picture.itemsize - 1) / 65535
    picture = imgops.multiply(picture - black, 1 / step, dtype=np.uint16)
    value = None if value is None else float(np.rint((value - black) / step))
    return replace(frame, picture=picture, metadata=replace(frame.metadata, no_data=value))


def in_full_range(frame: Frame) -> Frame:
    """Scale samples of 9 to 15 bits, so that their white becomes that of 16 bits."""
    if not (bits := frame.metadata.significant_bits):
        return as_unsigned(frame)
    scale, value = 65535 / (2**bits - 1), frame.metadata.no_data
    value = value and min(round(value * scale), 65535)
    metadata = replace(frame.metadata, significant_bits=None, no_data=value)
    return replace(frame, picture=imgops.multiply(frame.picture, scale), metadata=metadata)


@dataclass(frozen=True)
class EightBits(BaseStep):
    only_moves = True  # or rather, it leaves alone any picture for which that matters

    def __call__(self, picture: Picture) -> Picture:
        return pillow.eight_bits(picture)

    def process(self, document: Document, context: Context) -> Document:
        document = super().process(document, context)
        return replace(document, coding=replace(document.coding, bits=None))

    def process_frame(self, frame: Frame, context: Context) -> Frame:
        if not is_deep(frame.picture):
            return frame
        frame = in_full_range(frame)
        samples, value = np.asarray(frame.picture), frame.metadata.no_data
        missing = no_data.places(samples, value)
        if missing is not None:
            samples = np.where(missing, 0, samples)
        is_stretched, remedy = frame.metadata.fills_type, f"leave out {term('depth')}"
        picture = self(as_uint16(samples, is_stretched, "8 bits", context.notify, remedy))
        if value is not None:
            value = 255 * (value > 0)
            picture = as_picture(no_data.marked(np.array(picture), missing, value))
        metadata = replace(frame.metadata, no_data=value, has_new_levels=True)
        return replace(frame, picture=picture, metadata=metadata)
