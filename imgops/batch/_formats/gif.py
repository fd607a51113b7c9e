"""GIF, through Pillow."""

from typing import Any, BinaryIO

from PIL import GifImagePlugin, Image  # noqa: F401  (importing the plugin registers it)

from imgops.batch._document import Document, Reading
from imgops.batch._document.pictures import has_alpha
from imgops.batch._formats import pillow
from imgops.batch._formats.palette import exact_palette
from imgops.batch._options import Options

_TRANSPARENT = 255
_KEEP_FRAME, _CLEAR_FRAME = 1, 2


def read(file: BinaryIO, reading: Reading) -> Document:
    image = pillow.open_image(file, "GIF", reading)
    # GIF counts repeats, where the other formats count plays.
    repeats = image.info.get("loop")
    plays = 1 if repeats is None else repeats and repeats + 1
    document = pillow.read_document(image, reading, plays)
    document.coding["palette_bits"] = 8
    return document


def write(document: Document, options: Options) -> bytes:
    pictures = [pillow.image_of(frame.picture) for frame in document.frames]
    is_transparent = any(map(has_alpha, pictures))
    settings: dict[str, Any] = {"comment": pillow.comment(document.frames[0].metadata)}
    if is_transparent:
        # Optimising would drop the transparent index from frames that do not use it.
        settings |= {"transparency": _TRANSPARENT, "optimize": False}
    if animation := document.animation:
        settings["disposal"] = _CLEAR_FRAME if is_transparent else _KEEP_FRAME
        if animation.plays != 1:
            settings["loop"] = min(max(0, animation.plays - 1), 65535)
        if any(round(frame.milliseconds) % 10 for frame in document.frames):
            document.notices.append("delays cut to hundredths of a second for GIF")
    images = [_indexed(picture, is_transparent, document.notices) for picture in pictures]
    return pillow.encode_frames(document, images, "GIF", **settings)


def _indexed(image: Image.Image, is_transparent: bool, notices: list[str]) -> Image.Image:
    entries = 255 if is_transparent else 256
    rgba = image.convert("RGBA")
    alpha = rgba.getchannel("A")
    if any(alpha.histogram()[1:255]):
        notices.append("partial transparency made clear or opaque for GIF")
    hidden = alpha.point(lambda opacity: 255 * (opacity < 128))
    rgb = rgba.convert("RGB")
    rgb.paste(0, mask=hidden)  # hidden colours must neither use up entries nor leak
    indexed = exact_palette(rgb, entries)
    if indexed is None:
        notices.append("reduced to 256 colours for GIF")
        indexed = rgb.quantize(entries)
    if is_transparent:
        indexed.putpalette(bytes(indexed.getpalette() or ()).ljust(768, b"\0"))
        indexed.paste(_TRANSPARENT, mask=hidden)
        indexed.info["transparency"] = _TRANSPARENT
    return indexed
