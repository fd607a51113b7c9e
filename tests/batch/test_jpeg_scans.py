"""The search for markers, against one that looks at every byte."""

import numpy as np
import pytest

from imgops.batch import kernels

from ..support.buffers import fenced


def reference(data, start):
    restarts = []
    for at in range(start, len(data) - 1):
        if data[at] == 0xFF and 0xD0 <= data[at + 1] <= 0xD7:
            restarts.append(data[at + 1] - 0xD0)
        elif data[at] == 0xFF and data[at + 1] not in (0, 1, 0xFF):
            break
    else:
        at = -1
    return at, restarts == [number % 8 for number in range(len(restarts))]


def follow(data, start):
    return kernels.jpeg_scans.follow(fenced(np.frombuffer(data, np.uint8)), start)


@pytest.mark.parametrize("after", [0, 1, 200])
def test_a_marker_is_found_at_every_place(isa, after):
    for place in range(400):
        assert follow(b"\7" * place + b"\xff\xd9" + b"\7" * after, 0) == (place, True)


def test_a_cut_scan_has_no_end(isa):
    for length in range(400):
        assert follow(b"\7" * length + b"\xff", 0) == (-1, True)
    assert follow(b"\xff\xd9", 70000) == (-1, True)


def test_stuffed_bytes_padding_and_restarts(isa, rng):
    for _ in range(300):
        restarts = [n % 8 for n in range(rng.integers(20)) if rng.random() < 0.95]
        codes = [0xD0 + number for number in restarts] + [rng.integers(256), 0xD9]
        data = b"".join(
            rng.bytes(rng.integers(300)).replace(b"\xff", b"\xff\0")
            + b"\xff" * rng.integers(1, 4)
            + bytes([code])
            for code in codes
        )
        start = int(rng.integers(3))
        assert follow(data, start) == reference(data, start)
