"""Choosing when libjpeg's decode at 1/2, 1/4 or 1/8 size will do.

That decode averages blocks of pixels, which aliases fine detail such as print. So its result is
used only if it looks smooth enough to stay within 40 dB PSNR of a full decode. The limits below
lie between what photographs measure and what text, grids and noise that miss 40 dB do.
"""

from collections.abc import Iterator

import numpy as np

import imgops
from imgops.batch._document.pictures import Array, Picture, Size, size_of
from imgops.batch._formats.jpeg import decoding
from imgops.batch._formats.jpeg.header import Header
from imgops.batch._formats.jpeg.markers import Parts

_FEWEST_PIXELS = 800_000  # in a smaller picture, the checks would take longer than a draft saves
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


def smallest(parts: Parts, header: Header, wanted: Size) -> tuple[Picture, int]:
    """Return the smallest picture that will do, and by how much it is reduced."""
    width, height = header.size
    # Only every coefficient shows whether a file without an end is whole.
    for scale in _TEXTURE_LIMITS if parts.had_end and width * height >= _FEWEST_PIXELS else ():
        margin = min(width / wanted[0], height / wanted[1]) / scale
        if margin < _MARGIN:
            continue
        picture = decoding.decode(parts, header, scale)
        steps = _diagonal_steps(picture)
        if _colour_roughness(nearest := next(steps)) > _COLOUR_ROUGHNESS_LIMIT:
            break
        roughness = _roughness(nearest)
        is_growing = (_roughness(next(steps)) >= least * roughness for least in _LEAST_GROWTH)
        if roughness <= _TEXTURE_LIMITS[scale] * margin**2 or (
            roughness <= _SCENE_LIMIT * margin**2 and all(is_growing)
        ):
            is_flat = np.count_nonzero(nearest) < _FLAT_SHARE * nearest.size
            bits = 8 * sum(len(segment.scan) for segment in parts.segments) / (width * height)
            if (is_flat and bits > _FLAT_BITS) or _has_wave(picture):
                break
            return picture, scale
    return decoding.decode(parts, header), 1


def _has_wave(image: Picture) -> bool:
    """Look in each tile of probes, since bars may cover only a part of the picture."""
    if min(size_of(image)) < 2:
        return False
    (left, right, columns), (top, bottom, rows) = (_tiling(side - 1) for side in size_of(image))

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
    limit = _CLOSE_WAVE_SHARE if min(size_of(image)) <= _CLOSE_SIDE else _WAVE_SHARE
    return bool(shares.max() > limit or shares.mean() > _WAVE_SHARE)


def _tiling(length: int) -> tuple[int, int, int]:
    """Return the start, end and number of tiles. Uneven gaps between probes would blur a wave."""
    tile = _TILE * max(1, length // (_TILES * _TILE))
    count = max(1, length // tile)
    start = max(0, length - count * tile) // 2
    return start, min(length, start + count * tile), count


def _diagonal_steps(image: Picture) -> Iterator[Array]:
    """From each probe to the pixel at each of `_STEP_LENGTHS` from it."""
    width, height = size_of(image)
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
