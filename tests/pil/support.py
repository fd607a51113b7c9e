"""Make a call with stock Pillow and again after install(), and compare all that can be seen."""

import re
from functools import partial
from typing import NamedTuple
from unittest.mock import patch

from imgops import pil
from imgops.pil import _cores

from ..support.samples import DEEP_MODES, pick

SIXTEEN_BITS = [mode for mode in DEEP_MODES if mode.startswith("I;16")]


class Refusal(NamedTuple):
    type: type
    message: str


def outcome(call, *images):
    try:
        result = call(*(image() if callable(image) else image.copy() for image in images))
    except Exception as error:
        return Refusal(type(error), str(error))
    palette = result.palette and (result.palette.mode, bytes(result.palette.palette))
    return (
        type(result),
        result.mode,
        result.size,
        result.info,
        palette,
        result.getpalette(),
        result.tobytes(),
    )


def compare(call, *images, may_refuse=None):
    """Pillow must give a picture, or else an error whose message matches `may_refuse`."""
    expected = outcome(call, *images)
    if isinstance(expected, Refusal):
        assert may_refuse and re.search(may_refuse, expected.message), (call, images, expected)
    pil.install()
    actual = outcome(call, *images)
    with patch.dict(_cores.FEWEST_SAMPLES, dict.fromkeys(_cores.FEWEST_SAMPLES, 1)):
        by_our_kernels = outcome(call, *images)
    pil.uninstall()
    assert actual == by_our_kernels == expected, (call, images)


def method(name, *args):
    return partial(lambda *args: getattr(args[-1], name)(*args[:-1]), *args)


def random_size(rng):
    if rng.random() < 0.1:
        return int(rng.integers(1, 5)), int(rng.integers(200, 900))  # tall: some versions differ
    return tuple(rng.integers(1, pick(rng, (5, 40, 150)), 2).tolist())
