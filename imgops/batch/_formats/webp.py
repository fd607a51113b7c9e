"""WebP, through Pillow."""

from typing import BinaryIO

from PIL import WebPImagePlugin  # noqa: F401  (importing the plugin registers it)

from imgops.batch._document import Document, Reading
from imgops.batch._formats import pillow
from imgops.batch._options import Options

_DEFAULT_QUALITY = 85
_RIFF_HEADER, _FRAME_HEADER = 12, 16


def read(file: BinaryIO, reading: Reading) -> Document:
    is_lossless = _has_lossless_frame(file)
    image = pillow.open_image(file, "WEBP", reading)
    document = pillow.read_document(image, reading, plays=image.info.get("loop", 0))
    document.coding["webp_lossless"] = is_lossless
    return document


def _has_lossless_frame(file: BinaryIO) -> bool:
    """Walk the chunk names, since Pillow does not tell how a file was coded."""
    file.seek(_RIFF_HEADER)
    while (header := file.read(8)) and header[:4] != b"VP8L":
        length = int.from_bytes(header[4:], "little")
        file.seek(_FRAME_HEADER if header[:4] == b"ANMF" else length + length % 2, 1)
    file.seek(0)
    return bool(header)


def write(document: Document, options: Options) -> bytes:
    settings = pillow.metadata_options(document.frames[0].metadata)
    # Palette pictures are graphics, which lossy coding blurs and rarely shrinks.
    was_exact = document.coding.get("webp_lossless") or "palette_bits" in document.coding
    if options.quality == 100 or (was_exact and options.quality is None):
        settings |= {"lossless": True, "exact": True}
    else:
        settings["quality"] = options.quality or _DEFAULT_QUALITY
    if document.animation:
        settings["loop"] = min(document.animation.plays, 65535)
    images = pillow.in_one_mode([frame.picture for frame in document.frames])
    return pillow.encode_frames(document, images, "WEBP", **settings)
