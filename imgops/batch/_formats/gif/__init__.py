"""GIF, with Pillow's LZW for the pixels."""

from typing import BinaryIO

from PIL import Image

from imgops.batch._document import Animation, Document, Frame, Reading, Survey
from imgops.batch._formats import canvas, comments
from imgops.batch._formats.canvas import Disposal
from imgops.batch._formats.gif import blocks, encoding
from imgops.batch._options import Options

_DISPOSALS = {2: Disposal.CLEAR, 3: Disposal.RESTORE, 4: Disposal.RESTORE}
_GREYS = bytes(level for level in range(256) for _ in "rgb")


def survey(file: BinaryIO) -> Survey:
    return _survey(blocks.split(file.read()))


def _survey(parts: blocks.Parts) -> Survey:
    # GIF counts repeats, where the other formats count plays.
    plays = 1 if parts.repeats is None else parts.repeats and parts.repeats + 1
    count = len(parts.pictures)
    # A picture that reaches beyond the screen enlarges it.
    width, height = (
        max(side, *(each.corner[axis] + each.size[axis] for each in parts.pictures))
        for axis, side in enumerate(parts.size)
    )
    return Survey(
        (width, height), [parts.metadata] * count, Animation(plays) if count > 1 else None
    )


def read(file: BinaryIO, reading: Reading) -> Document:
    parts = blocks.split(file.read())
    (width, height), _, animation, *_ = _survey(parts)
    reading.admit(width * height * len(parts.pictures))
    if not width * height:
        raise ValueError("it has no pixels")
    if [each.size for each in parts.pictures] == [(width, height)]:
        pictures = [_decode(parts.pictures[0])]
    else:
        patches = (
            canvas.Patch(
                _decode(each), each.corner, _DISPOSALS.get(each.control.disposal, Disposal.KEEP)
            )
            for each in parts.pictures
        )
        is_grey = all(_GREYS.startswith(each.palette) for each in parts.pictures)
        pictures = canvas.simplified(canvas.compose((width, height), patches), is_grey)
    frames = [
        Frame(picture, parts.metadata, each.control.milliseconds)
        for picture, each in zip(pictures, parts.pictures, strict=True)
    ]
    coded = parts.screen, parts.coded
    return Document(frames, animation, is_graphic=True, coded=coded, coding={"palette_bits": 8})


def _decode(picture: blocks.Picture) -> Image.Image:
    settings = picture.code_size, picture.is_interlaced, -1
    image = Image.frombytes("L", picture.size, picture.stream, "gif", settings)
    if not _GREYS.startswith(picture.palette):
        image.putpalette(picture.palette)
    if picture.control.transparent is not None:
        image.info["transparency"] = picture.control.transparent
    return image


def write(document: Document, options: Options) -> bytes:
    screen, coded = document.coded or encoding.encode(document)
    texts = map(blocks.comment, comments.of(document.frames[0].metadata))
    # Viewers look for the loop count first.
    loop = coded[:1] if coded[0].startswith(bytes([ord("!"), blocks.APPLICATION])) else []
    return b"".join([b"GIF89a", screen[6:], *loop, *texts, *coded[len(loop) :], blocks.END])
