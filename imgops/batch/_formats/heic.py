"""HEIC, through pillow-heif's own interface, since its Pillow plugin cuts to 8 bits."""

import io
from dataclasses import replace
from typing import Any, BinaryIO

import numpy as np
from PIL import Image

import imgops
from imgops.batch._document import Document, Frame, Reading
from imgops.batch._document.pictures import as_picture, join_alpha, size_of, split_alpha
from imgops.batch._formats import cicp, pillow
from imgops.batch._options import Options

try:
    import pillow_heif
except ImportError as error:
    raise ValueError("HEIC needs an extra: pip install 'imgops[heif]'") from error

_DEFAULT_QUALITY = 80
_WRITTEN_BITS = 10


def read(file: BinaryIO, reading: Reading) -> Document:
    container: Any = pillow_heif.open_heif(file, convert_hdr_to_8bit=False, hdr_to_16bit=False)
    reading.admit(sum(image.size[0] * image.size[1] for image in container))
    document = Document([], coding={"heic_primary": container.primary_index})
    for image in container:
        if image.info.get("depth_images") or image.info.get("aux"):
            document.notices.append("depth and HDR maps not kept")
        samples = np.array(image)
        if samples.dtype == np.uint16:
            bits = document.coding["heic_bits"] = image.info["bit_depth"]
            samples = imgops.multiply(samples, 65535 / (2**bits - 1))
        carrier = Image.Image()
        carrier.info = {key: value for key, value in image.info.items() if value}
        colour = image.info.get("nclx_profile")
        metadata = replace(
            pillow.read_metadata(carrier, document.notices),
            orientation=1,  # libheif has turned the picture already
            cicp=colour
            and cicp.unless_srgb(colour["color_primaries"], colour["transfer_characteristics"]),
        )
        document.frames.append(Frame(as_picture(samples), metadata))
    return document


def write(document: Document, options: Options) -> bytes:
    container = pillow_heif.HeifFile()  # type: ignore[no-untyped-call]
    settings: dict[str, Any] = {"primary_index": document.coding.get("heic_primary", 0)}
    for frame in document.frames:
        samples = np.atleast_3d(np.asarray(join_alpha(*split_alpha(frame.picture))))
        mode = ("L", "LA", "RGB", "RGBA")[samples.shape[2] - 1]
        if samples.dtype == np.uint16:
            mode += ";16"
            if document.coding.get("heic_bits") != _WRITTEN_BITS:
                document.notices.append(f"reduced to {_WRITTEN_BITS} bits for HEIC")
        image = container.add_frombytes(mode, size_of(samples), samples.tobytes())
        image.info.update(pillow.metadata_options(frame.metadata))
        if frame.metadata.cicp:
            settings["color_primaries"], settings["transfer_characteristics"] = frame.metadata.cicp
    output = io.BytesIO()
    container.save(output, quality=options.quality or _DEFAULT_QUALITY, **settings)
    return output.getvalue()
