"""Telling from its headers whether AV1 or HEVC was coded without loss. No library says."""

from collections.abc import Iterator
from contextlib import suppress

_SEQUENCE_HEADER, _FRAME_HEADERS = 1, (3, 6)
_PER_FRAME = 2  # a setting that AV1's sequence header leaves to each frame
_PICTURE_PARAMETERS = 34


class _Bits:
    def __init__(self, data: bytes | memoryview) -> None:
        self._value, self._left = int.from_bytes(data[:256]), 8 * len(data[:256])

    def __call__(self, count: int = 1) -> int:
        if count > self._left:
            raise EOFError
        self._left -= count
        return self._value >> self._left & (1 << count) - 1

    def skip_golomb(self, count: int) -> None:
        for _ in range(count):
            zeros = 0
            while not self():
                zeros += 1
            self(zeros)


def is_hevc(configuration: memoryview) -> bool:
    """Read transquant_bypass_enabled_flag (ITU-T H.265, 7.3.2.3) from an hvcC box."""
    position = 23
    with suppress(EOFError):
        while position + 3 < len(configuration):
            kind, count = configuration[position] & 0x3F, configuration[position + 2]
            position += 3
            if kind == _PICTURE_PARAMETERS:
                read = _Bits(bytes(configuration[position + 4 :]).replace(b"\0\0\3", b"\0\0"))
                read.skip_golomb(2)  # its number, and its sequence's
                read(7)
                read.skip_golomb(3)  # reference counts and the quantiser
                read(2)
                read.skip_golomb(read() + 2)  # the quantiser's depth, if it varies, and offsets
                return bool(read(4) & 1)
            for _ in range(count):
                position += 2 + int.from_bytes(configuration[position : position + 2])
    return False


def is_av1(stream: memoryview) -> bool:
    """Tell whether the first frame's base_q_idx is 0 (AV1 specification, 5.5 and 5.9)."""
    units = dict(reversed([*_units(stream)]))
    frame = next((units[kind] for kind in _FRAME_HEADERS if kind in units), b"")
    with suppress(EOFError):
        return _quantiser(_Bits(units.get(_SEQUENCE_HEADER, b"")), _Bits(frame)) == 0
    return False


def _units(stream: memoryview) -> Iterator[tuple[int, memoryview]]:
    """Yield the type and the body of each unit, up to the first frame."""
    position = 0
    while position < len(stream):
        head, length = stream[position], 0
        position += 2 if head & 4 else 1
        for index, byte in enumerate(stream[position : position + 8] if head & 2 else b""):
            length, position = length | (byte & 0x7F) << 7 * index, position + 1
            if byte < 0x80:
                break
        end = position + length if head & 2 else len(stream)
        yield head >> 3 & 15, stream[position:end]
        position = len(stream) if head >> 3 & 15 in _FRAME_HEADERS else end


def _quantiser(sequence: _Bits, frame: _Bits) -> int | None:
    """Return None for headers with parts that encoders of pictures do not write."""
    is_reduced = sequence(5) & 1
    if is_reduced:
        sequence(5)
    elif sequence(2):  # timing or display delays
        return None
    else:
        for _ in range(sequence(5) + 1):  # operating points: a level over 7 has a tier
            sequence(sequence(17) & 31 > 7)
    lengths = sequence(4) + 1, sequence(4) + 1
    size = [sequence(length) + 1 for length in lengths]
    if not is_reduced and sequence():  # frame numbers
        return None
    block = 128 if sequence(3) & 4 else 64
    screen_tools, whole_vectors, order_bits = _PER_FRAME, _PER_FRAME, 0
    if not is_reduced:
        has_order = sequence(5) & 1
        sequence(2 * has_order)
        screen_tools = _PER_FRAME if sequence() else sequence()
        whole_vectors = _PER_FRAME if not screen_tools or sequence() else sequence()
        order_bits = has_order and sequence(3) + 1
        if frame(4) != 1:  # anything but a key frame that is shown
            return None
    keeps_probabilities = frame()
    screen_tools = frame() if screen_tools == _PER_FRAME else screen_tools
    frame(bool(screen_tools) and whole_vectors == _PER_FRAME)
    has_own_size = not is_reduced and frame()
    frame(order_bits)
    if has_own_size or (sequence() and frame()):  # or it is scaled up
        return None
    frame(32 * frame())  # the size to show it at
    frame(screen_tools + (not is_reduced and not keeps_probabilities))
    if not frame():  # tiles of uneven sizes
        return None
    _skip_tiles(frame, -(-size[0] // block), -(-size[1] // block), block)
    return frame(8)


def _skip_tiles(frame: _Bits, columns: int, rows: int, block: int) -> None:
    def doublings(start: int, target: int) -> int:
        return (-(-target // start) - 1).bit_length()

    def chosen(least: int, blocks: int) -> int:
        while least < doublings(1, min(blocks, 64)) and frame():
            least += 1
        return least

    across = chosen(fewest := doublings(4096 // block, columns), columns)
    fewest = max(fewest, doublings(4096 * 2304 // block**2, columns * rows))
    if total := across + chosen(max(fewest - across, 0), rows):
        frame(total + 2)
