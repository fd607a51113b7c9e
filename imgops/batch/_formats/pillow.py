"""What the formats that Pillow codes have in common."""

import io
from collections.abc import Sequence
from numbers import Real
from typing import Any, BinaryIO

from PIL import Image
from PIL.ExifTags import Base

from imgops.batch._document import Animation, Document, Frame, Reading, exif_tags
from imgops.batch._document.metadata import Metadata, Resolution
from imgops.batch._document.pictures import Picture, colour_space, expand_palette, has_alpha

_COMMENT = "Comment"


def open_image(file: BinaryIO, format: str, reading: Reading) -> Image.Image:
    """Read the header, and refuse a file that is too large before decoding it."""
    image = Image.open(file, formats=[format])
    frames = 1 if format == "JPEG" else getattr(image, "n_frames", 1)
    reading.admit(image.width * image.height * frames)
    return image


def read_document(image: Image.Image, reading: Reading, plays: int = 0) -> Document:
    """Decode a still picture, or every frame of an animation as a viewer would show it."""
    count = getattr(image, "n_frames", 1)
    document = Document([])
    image.load()
    metadata = read_metadata(image, document.notices)
    if count == 1:
        document.frames.append(Frame(bare(image), metadata))
        return document
    document.animation = Animation(plays, bool(image.info.get("default_image")))
    for index in range(count):
        image.seek(index)
        reading.admit(image.width * image.height * count)  # a GIF's canvas can grow
        picture = expand_palette(bare(image.copy()))
        document.frames.append(Frame(picture, metadata, image.info.get("duration", 0)))
    return document


def bare(image: Image.Image) -> Image.Image:
    """Empty `info`, from which Pillow's writers would copy metadata behind our back."""
    image.info = {key: value for key, value in image.info.items() if key == "transparency"}
    return image


def read_metadata(image: Image.Image, notices: list[str]) -> Metadata:
    info = image.info
    try:
        found = exif_tags.parse(image.getexif())
    except exif_tags.ERRORS:
        found = {}
        notices.append("damaged EXIF dropped")
    exif = exif_tags.well_formed(found)
    if exif is not found:
        notices.append("malformed EXIF tags dropped")
    comment = info.get("comment")
    return Metadata(
        orientation=exif.get(Base.Orientation, 1),
        resolution=_stated_resolution(image, exif),
        profile=info.get("icc_profile") or b"",
        exif=exif,
        xmp=info.get("xmp") or b"",
        text={_COMMENT: comment.decode(errors="surrogateescape")}
        if isinstance(comment, bytes)
        else {},
    )


def _stated_resolution(image: Image.Image, exif: exif_tags.Tags) -> Resolution | None:
    # Where a JPEG's own header has no unit, Pillow may have made up 72 dpi.
    is_guess = image.format in ("JPEG", "MPO") and not image.info.get("jfif_unit")
    if "dpi" in image.info and not is_guess:
        return resolution(*image.info["dpi"])
    unit = exif.get(Base.ResolutionUnit, 2)
    return resolution(exif.get(Base.XResolution), exif.get(Base.YResolution), unit)


def resolution(across: Any, down: Any, unit: Any = 2) -> Resolution | None:
    if all(isinstance(side, Real) and 0 < float(side) < 2**32 for side in (across, down)):
        return Resolution(float(across), float(down), unit if unit in (2, 3) else 1)
    return None


def metadata_options(metadata: Metadata) -> dict[str, Any]:
    options = {
        "icc_profile": metadata.profile,
        "exif": exif_tags.serialise(metadata.exif),
        "xmp": metadata.xmp,
        "dpi": metadata.resolution and metadata.resolution.dpi,
    }
    return {key: value for key, value in options.items() if value}


def comment(metadata: Metadata) -> bytes:
    """Join the text entries for a format that has a single comment."""
    lines = (text if key == _COMMENT else f"{key}: {text}" for key, text in metadata.text.items())
    return "\n".join(lines).encode(errors="surrogateescape")


def image_of(picture: Picture) -> Image.Image:
    assert isinstance(picture, Image.Image), "deep pictures are reduced before they get here"
    return picture


def in_one_mode(pictures: Sequence[Picture]) -> list[Image.Image]:
    """Convert an animation's frames to the simplest mode that holds them all."""
    mode = "L" if all(colour_space(picture) == "GRAY" for picture in pictures) else "RGB"
    mode += "A" if any(map(has_alpha, pictures)) else ""
    images = map(image_of, pictures)
    return [image if image.mode == mode else image.convert(mode) for image in images]


def encode(image: Image.Image, format: str, **options: Any) -> bytes:
    # In memory, because Pillow overlooks a short write to a file when the disk fills.
    buffer = io.BytesIO()
    bare(image).save(buffer, format, **options)
    return buffer.getvalue()


def encode_frames(
    document: Document, images: Sequence[Image.Image], format: str, **options: Any
) -> bytes:
    if not document.animation:
        return encode(images[0], format, **options)
    timed = document.frames[1:] if options.get("default_image") else document.frames
    durations = [round(frame.milliseconds) for frame in timed]
    data = encode(
        images[0],
        format,
        save_all=True,
        append_images=[bare(image) for image in images[1:]],
        duration=durations,
        **options,
    )
    written = getattr(Image.open(io.BytesIO(data), formats=[format]), "n_frames", 1)
    if written < len(images):
        document.notices.append("repeated frames merged, and their delays added up")
    return data
