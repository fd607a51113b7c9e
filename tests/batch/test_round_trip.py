"""Every kind of content, from every format to every other, is kept, converted or named."""

import pytest

from tests.batch import round_trip
from tests.batch.round_trip import PRIVATE
from tests.batch.support import HAS_AVIF

FORMATS = [f for f in round_trip.FORMATS if f != "avif" or HAS_AVIF]


@pytest.mark.parametrize(("content", "source"), round_trip.ROWS)
def test_nothing_is_lost_in_silence(content, source):
    assert round_trip.holds(content, round_trip.make(content, source)) or content == "EXIF colour"
    for policy, result in round_trip.cells(content, source, FORMATS):
        cell = f"{result.output}: {result.notices}"
        if result.error:
            assert content == "frames", result.error
            assert "cannot hold its 3" in result.error
        elif content in PRIVATE and policy != "keep":
            assert not round_trip.mentions(result.output, PRIVATE[content]), cell
        elif content == "copyright" and policy == "none":
            assert not round_trip.mentions(result.output, round_trip.RIGHTS), cell
        elif round_trip.holds(content, result.output):
            assert not any("not kept" in n and content in n for n in result.notices), cell
        else:
            assert round_trip.is_named(content, result), cell
            is_lost_at_home = result.output.suffix == result.source.suffix and policy == "keep"
            assert not is_lost_at_home, cell
