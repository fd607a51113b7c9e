"""Decoding a JPEG: whole, or by way of libjpeg's decode at 1/2, 1/4 or 1/8 size.

The latter averages blocks of pixels, which aliases fine detail such as print. So its result is
used only if it looks smooth enough to stay within 40 dB PSNR of a full decode. The limits below
lie between what photographs measure and what text, grids and noise that miss 40 dB do.
"""

import io
from collections.abc import Iterator
from typing import Any

import numpy as np
from PIL import Image, JpegImagePlugin

import imgops
from imgops.batch._document.pictures import Array, Size
from imgops.batch._errors import UnsupportedError, damaged
from imgops.batch._formats import checks, pillow
from imgops.batch._formats.jpeg import markers
from imgops.batch._formats.jpeg.markers import Parts

_MARGIN = 1.9  # the least shrinking that is left to the real filter

# By scale: the mean squared step between neighbouring pixels, over the margin squared. A scene may
# have more than a texture, and is told from one by steps that keep growing with their length.
_TEXTURE_LIMITS = {8: 12, 4: 40, 2: 330}
_SCENE_LIMIT = 350
_STEP_LENGTHS = 1, 2, 4
_LEAST_GROWTH = 1.75, 2.5  # of the longer two
# The same for steps in hue. Saturated edges clip differently, which no margin repairs.
_COLOUR_ROUGHNESS_LIMIT = 220

_PROBES = (151, 149)  # primes, so as not to fall in step with lines of text

# Bars alias to a wave as smooth as a scene. But a scene's steps spread over all frequencies.
_TILES, _TILE, _WAVE_CLIP = 3, 32, 8  # fewest tiles and probes along a side; largest step
_PEAKS, _UNSEEN_POWER = 24, 2
# The strongest frequencies' share of the power. It is higher in a scene whose probes lie close.
_WAVE_SHARE, _CLOSE_WAVE_SHARE, _CLOSE_SIDE = 0.48, 0.63, 3 * _TILES * _TILE
# Bars that are in step with the blocks vanish. But a picture that is really so flat has few bits.
_FLAT_SHARE, _FLAT_BITS = 0.05, 0.3  # of steps that are not 0; and for each pixel

# Bytes to try after a scan. The restart markers are for a scan that was cut at one.
_FILLERS = (
    bytes(range(255)),
    b"".join(b"\xaa\xfe" * 32 + bytes([0xFF, 0xD0 + number]) for number in range(8)) + b"\xaa" * 64,
)


def header(parts: Parts) -> Any:
    """Let Pillow see only the tables, so that it cannot stumble over the metadata."""
    tables = [segment for segment in parts.segments if not segment.is_metadata]
    for segment in tables:
        if segment.marker in markers.FRAMES and segment.body[:1] in (b"\x0c", b"\x10"):
            raise UnsupportedError(f"a JPEG of {segment.body[0]} bits is not supported")
    file = io.BytesIO(b"".join([markers.START, *(segment.head for segment in tables)]))
    with checks.decoding():
        return JpegImagePlugin.JpegImageFile(file)


def decode(parts: Parts, opened: Any) -> Image.Image:
    image = pillow.decode(opened, parts.data, *opened.decoderconfig)
    # When a scan runs out, libjpeg goes on in mid grey, and Pillow hides its warning. Bytes added
    # to a whole scan are passed over, but those added to a short one show.
    corner = np.atleast_1d(image.getpixel((image.width - 1, image.height - 1)) or 0)
    is_grey = np.ptp(corner) == 0 and corner[0] in (127, 128)
    for filler in _FILLERS if not parts.had_end else _FILLERS[:1] if is_grey else ():
        lengthened = parts.data[: parts.end - len(markers.END)] + filler + markers.END
        if pillow.decode(opened, lengthened, *opened.decoderconfig) != image:
            raise damaged(
                "the end of its picture is missing" if parts.had_end else "it is truncated"
            )
    return image


def reduced(parts: Parts, full_size: Size, wanted: Size) -> tuple[Image.Image, Any] | None:
    """Return the smallest picture that will do, and its box; or None for a full decode."""
    if not parts.had_end:
        return None  # only every coefficient shows whether it is whole
    width, height = full_size
    for scale, limit in _TEXTURE_LIMITS.items():
        margin = min(width / wanted[0], height / wanted[1]) / scale
        if margin < _MARGIN:
            continue
        opened = header(parts)
        draft = opened.draft(None, (width // scale, height // scale))
        image = decode(parts, opened)
        steps = _diagonal_steps(image)
        if draft is None or _colour_roughness(nearest := next(steps)) > _COLOUR_ROUGHNESS_LIMIT:
            break
        roughness = _roughness(nearest)
        is_growing = (_roughness(next(steps)) >= least * roughness for least in _LEAST_GROWTH)
        if roughness <= limit * margin**2 or (
            roughness <= _SCENE_LIMIT * margin**2 and all(is_growing)
        ):
            is_flat = np.count_nonzero(nearest) < _FLAT_SHARE * nearest.size
            bits = 8 * sum(len(segment.scan) for segment in parts.segments) / (width * height)
            hides_bars = (is_flat and bits > _FLAT_BITS) or _has_wave(image)
            return None if hides_bars else (image, draft[1])
    return None


def _has_wave(image: Image.Image) -> bool:
    """Look in each tile of probes, since bars may cover only a part of the picture."""
    if min(image.size) < 2:
        return False
    (left, right, columns), (top, bottom, rows) = (_tiling(side - 1) for side in image.size)

    def probed(x: int, y: int) -> Array:
        size, box = (columns * _TILE, rows * _TILE), (left + x, top + y, right + x, bottom + y)
        return np.asarray(imgops.resize(image, size, "nearest", box=box))

    steps = np.float32(2) * probed(0, 0) - probed(1, 0) - probed(0, 1)
    steps = steps.clip(-_WAVE_CLIP, _WAVE_CLIP)  # or a strong edge would drown a faint wave
    tiles = steps.reshape(rows, _TILE, columns, _TILE, -1).transpose(0, 2, 4, 1, 3)
    tiles = tiles.reshape(-1, _TILE, _TILE)
    powers = 2 * np.square(np.abs(np.fft.rfft2(tiles, norm="forward")))
    powers[..., 0] /= 2  # only this column holds its own mirror image
    powers = powers.reshape(len(tiles), -1)[:, 1:]  # the first is only a slope
    peaks = np.partition(powers, -_PEAKS)[:, -_PEAKS:].sum(axis=1)
    shares = peaks / (powers.sum(axis=1) + _UNSEEN_POWER)
    limit = _CLOSE_WAVE_SHARE if min(image.size) <= _CLOSE_SIDE else _WAVE_SHARE
    return bool(shares.max() > limit or shares.mean() > _WAVE_SHARE)


def _tiling(length: int) -> tuple[int, int, int]:
    """Return the start, end and number of tiles. Uneven gaps between probes would blur a wave."""
    tile = _TILE * max(1, length // (_TILES * _TILE))
    count = max(1, length // tile)
    start = max(0, length - count * tile) // 2
    return start, min(length, start + count * tile), count


def _diagonal_steps(image: Image.Image) -> Iterator[Array]:
    """From each probe to the pixel at each of `_STEP_LENGTHS` from it."""
    width, height = image.size
    reach = min(_STEP_LENGTHS[-1], width - 1, height - 1)

    def probed(shift: int) -> Array:
        box = shift, shift, width - reach + shift, height - reach + shift
        return np.atleast_3d(np.asarray(imgops.resize(image, _PROBES, "nearest", box=box)))

    here = probed(0).astype(np.int32)
    return (here - probed(min(length, reach)) for length in _STEP_LENGTHS)


def _roughness(steps: Array) -> float:
    return float(np.square(steps).sum() / steps.size)


def _colour_roughness(steps: Array) -> float:
    channels: int = steps.shape[2]
    return _roughness(steps) - _roughness(np.einsum("yxc->yx", steps)) / channels**2
