"""Keeping an animation as long as it was."""

from collections.abc import Iterable, Sequence

from PIL import Image

from imgops.batch._document.frames import Frame

_IGNORED, _IN_ITS_PLACE = 10, 100  # browsers play a delay of up to 10 ms as 100


def merged(
    images: Sequence[Image.Image], frames: Sequence[Frame]
) -> tuple[list[Image.Image], list[float]]:
    """Merge equal frames in a row. The encoders would add up the delays as they are stated."""
    kept: list[Image.Image] = []
    delays: list[float] = []
    last = None
    for image, frame in zip(images, frames, strict=True):
        if (pixels := image.tobytes()) == last:
            delays[-1] = _played(delays[-1]) + _played(frame.milliseconds)
        else:
            kept.append(image)
            delays.append(frame.milliseconds)
        last = pixels
    return kept, delays


def rounded(delays: Iterable[float], unit: int) -> list[int]:
    """Round to multiples of `unit` ms. Each delay makes up for the error of those before it."""
    result, owed = [], 0.0
    for delay in delays:
        if delay <= _IGNORED:  # slow in the source too
            result.append(unit * round(delay / unit))
            continue
        result.append(max(_IGNORED + unit, unit * int((delay + owed) / unit + 0.5)))
        owed = max(owed + delay - result[-1], -unit)
    return result


def _played(delay: float) -> float:
    return delay if delay > _IGNORED else _IN_ITS_PLACE
