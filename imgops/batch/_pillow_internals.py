"""All that batch uses of Pillow beyond its public interface, each with the reason."""

from importlib import import_module
from typing import Any

from PIL import Image


def sharing_pixels(image: Image.Image) -> Image.Image:
    """Return another Image of the same pixels. The public way would copy them."""
    image.load()
    other = image._new(image.im)
    other.readonly = image.readonly
    return other


def webp_decoder(data: bytes) -> Any:
    """The plugin trusts the alpha flag, which libwebp omits if only the canvas is clear."""
    return import_module("PIL._webp").WebPAnimDecoder(data)


def avif_decoder(data: bytes, threads: int) -> Any:
    """The plugin rewrites the EXIF block to put the orientation in it."""
    return import_module("PIL._avif").AvifDecoder(data, "auto", threads)


def heif_items(image: Any) -> list[dict[str, Any]]:
    """pillow-heif takes the first item of any media type for XMP, and hides the others."""
    return [item for item in image._c_image.metadata if item]


def decoded_jpeg(data: bytes, mode: str, size: tuple[int, int], scale: int) -> Image.Image:
    """The plugin's `draft` would first parse the whole header again, in Python."""
    reduced = -(-size[0] // scale), -(-size[1] // scale)
    return Image.frombytes(mode, reduced, data, "jpeg", mode.replace("K", "K;I"), "", scale, 0)


def jpeg_buffer(nbytes: int) -> dict[str, bytes]:
    """Return the setting that enlarges the JPEG encoder's buffer.

    A progressive picture must fit in that. Pillow's guess is too small for a noisy one, and its
    public remedy is a setting of the whole process. It adds the length of `extra` to its guess.
    """
    extra = _EmptyButLong()
    extra.length = nbytes
    return {"extra": extra}


class _EmptyButLong(bytes):
    length = 0

    def __len__(self) -> int:
        return self.length
