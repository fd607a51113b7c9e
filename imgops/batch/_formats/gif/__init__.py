"""GIF, with Pillow's LZW for the pixels."""

from typing import BinaryIO

from PIL import Image

from imgops.batch._document import Animation, Coding, Document, Notify, Survey
from imgops.batch._document.frames import Frame, Frames
from imgops.batch._formats import canvas, checks, comments
from imgops.batch._formats.canvas import Disposal
from imgops.batch._formats.codec import BaseReader, Writing
from imgops.batch._formats.gif import blocks, encoding

_DISPOSALS = {2: Disposal.CLEAR, 3: Disposal.RESTORE, 4: Disposal.RESTORE}
_GREYS = bytes(level for level in range(256) for _ in "rgb")


class Reader(BaseReader):
    def __init__(self, file: BinaryIO) -> None:
        parts = blocks.split(file.read())
        self._images, self.coded = parts.images, (parts.screen, parts.coded)
        # GIF counts repeats, where the other formats count plays.
        plays = 1 if parts.repeats is None else parts.repeats and parts.repeats + 1
        count = len(parts.images)
        # An image that reaches beyond the screen enlarges it.
        width, height = (
            max(side, *(each.corner[axis] + each.size[axis] for each in parts.images))
            for axis, side in enumerate(parts.size)
        )
        animation = Animation(plays) if count > 1 else None
        self.survey = Survey((width, height), [parts.metadata] * count, animation)

    def load(self, notify: Notify) -> Document:
        size, metadata, animation, *_ = self.survey
        if [each.size for each in self._images] == [size]:
            pictures = [_decode(self._images[0])]
        else:
            is_grey = all(_GREYS.startswith(each.palette) for each in self._images)
            pictures = canvas.simplified(canvas.compose(size, map(_patch, self._images)), is_grey)
        frames = Frames(
            Frame(picture, metadata[0], each.control.milliseconds)
            for picture, each in zip(pictures, self._images, strict=True)
        )
        return Document(
            frames, animation, coding=Coding(is_graphic=True, palette_bits=8, format="GIF")
        )


def _patch(block: blocks.ImageBlock) -> canvas.Patch:
    disposal = _DISPOSALS.get(block.control.disposal, Disposal.KEEP)
    return canvas.Patch(_decode(block), block.corner, disposal)


def _decode(block: blocks.ImageBlock) -> Image.Image:
    settings = block.code_size, block.is_interlaced, -1
    with checks.decoding():
        image = Image.frombytes("L", block.size, block.stream, "gif", settings)
    if not _GREYS.startswith(block.palette):
        image.putpalette(block.palette)
    if block.control.transparent is not None:
        image.info["transparency"] = block.control.transparent
    return image


def write(file: BinaryIO, document: Document, writing: Writing) -> None:
    screen, coded = writing.coded or encoding.encode(document, writing.notify)
    metadata = document.frames[0].metadata
    texts = [*map(blocks.comment, comments.of(metadata)), blocks.xmp_block(metadata.xmp)]
    # Viewers look for the loop count first.
    loop = coded[:1] if coded[0].startswith(bytes([ord("!"), blocks.APPLICATION])) else []
    file.write(b"".join([b"GIF89a", screen[6:], *loop, *texts, *coded[len(loop) :], blocks.END]))
