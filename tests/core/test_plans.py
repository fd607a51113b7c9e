"""Plans and kernels that are kept between calls."""

import gc
import pickle
import signal
import sys
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np
import pytest
from PIL import Image

import imgops
from imgops._core.kernels import plans, tiles

from ..support.buffers import assert_same_bits
from ..support.marks import measures_memory
from ..support.operations import OPERATIONS
from ..support.samples import awkward, noise, pick

BORDERS = "replicate", "reflect", "mirror", "wrap", "constant"


def random_call(rng):
    """A function of one HWC array, or with D of four axes, and the type of samples for it."""
    side, sigma = int(rng.integers(1, 22)), float(rng.integers(1, 12)) / 2
    size = tuple(rng.integers(1, 50, 2).tolist())
    edges = {"border": pick(rng, BORDERS), "fill": int(rng.integers(3))}
    nan = {"nan": pick(rng, ("propagate", "omit"))}
    window = {"footprint": pick(rng, ("box", "cross", "disk")), **edges, **nan}
    filter = pick(rng, ("nearest", "bilinear", "lanczos"))
    how = {"antialias": bool(rng.integers(2)), "like_pillow": bool(rng.integers(2))}
    weights, share = rng.random((3, side)), float(rng.integers(101))
    deep = {"layout": "DHW", **edges}
    calls = [
        lambda a: imgops.median_filter(a, side | 1, **window),
        lambda a: imgops.median_filter(a, 3, threshold=sigma, **nan),
        lambda a: imgops.percentile_filter(a, side | 1, share, **window),
        lambda a: imgops.max_filter(a, side | 1, **window),
        lambda a: imgops.white_tophat(a, side | 1, **window),
        lambda a: imgops.min_filter(a, 3, **deep),
        lambda a: imgops.median_filter(a, 3, **deep),
        lambda a: imgops.resize(a, size, filter, **how, **nan),
        lambda a: imgops.resize(a, size, filter, reducing_gap=1.0),
        lambda a: imgops.downsample(a, 1 + side % 2, **nan),
        lambda a: imgops.gaussian_filter(a, sigma, **edges, **nan),
        lambda a: imgops.gaussian_filter(a, 1, **deep),
        lambda a: imgops.mean_filter(a, side, **edges, **nan),
        lambda a: imgops.mean_filter(a, 3, **deep),
        lambda a: imgops.correlate(a, weights, **edges),
        lambda a: imgops.sharpen(a, sigma),
        lambda a: imgops.multiply(a, sigma),
        lambda a: imgops.multiply(a, a[::-1]),
        lambda a: imgops.multiply(a, a[0, 0]),
        lambda a: imgops.multiply(a, (a[0, 0, :1] != 0).astype("f4") + 0.5),
        lambda a: imgops.warp(a, [[1, sigma, 0], [-0.2, 1, side]], size, **edges),
        lambda a: imgops.normalize(a, sigma, side, to_layout="CHW"),
        lambda a: imgops.upsample(a, 2),
        lambda a: imgops.space_to_depth(a[:2, :2], 2),
    ]
    return pick(rng, calls), pick(rng, ("u1", "u1", "i1", "u2", "u4", "f2", "f4", "f4", ">f8"))


def random_pictures(rng, dtype, count):
    shape = *rng.integers(2, 40, 2), pick(rng, (1, 3, 4))
    view = pick(rng, (np.s_[:], np.s_[:], np.s_[::-1, :], np.s_[:, ::-1]))
    native = np.dtype(dtype).newbyteorder("=")
    return [
        pick(rng, (noise, awkward))(rng, shape, native).astype(dtype)[view] for _ in range(count)
    ]


@contextmanager
def nothing_kept():
    capacity = plans.keep_at_most(0)
    try:
        yield
    finally:
        plans.keep_at_most(capacity)


def cases(rng, count):
    """Calls, each with pictures that differ only in their pixels, and a fresh plan's results."""
    made = []
    with nothing_kept():
        for _ in range(count):
            call, dtype = random_call(rng)
            made.append((call, [(each, call(each)) for each in random_pictures(rng, dtype, 5)]))
    return made


def check(case):
    call, pairs = case
    for picture, expected in pairs:
        assert_same_bits(call(picture), expected)


def test_a_kept_plan_gives_what_a_fresh_one_does(isa, rng):
    for case in cases(rng, 600):
        check(case)


def test_eight_threads_with_changing_shapes_and_arguments(rng):
    drawn, interval = cases(rng, 300), sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(8) as pool:
            list(pool.map(check, [case for case in drawn for _ in range(8)]))
    finally:
        sys.setswitchinterval(interval)


def test_a_repeated_call_makes_no_more_kernels(monkeypatch, rng):
    picture, made, run = noise(rng, (20, 30, 3), "u1"), [], tiles.run
    monkeypatch.setattr(tiles, "run", lambda *arguments: (made.append(1), run(*arguments)))
    for operation in OPERATIONS.values():
        for _ in range(5):
            operation(picture)
    assert len(made) == len(OPERATIONS)


@pytest.mark.parametrize(
    ("good", "bad"),
    [
        ({"size": 3}, {"size": 3.0}),
        ({"size": 1}, {"size": True}),
        ({"size": (3, 3)}, {"size": (3, 3.0)}),
        ({"size": np.int64(3)}, {"size": np.int64(3).view("f8")}),
        ({"fill": 0}, {"fill": None}),
        ({"footprint": [[1, 1]]}, {"footprint": [1, [1]]}),
    ],
)
def test_an_argument_that_only_equals_a_good_one_is_still_refused(good, bad):
    picture = np.zeros((4, 4), "u1")
    imgops.median_filter(picture, **good)
    with pytest.raises((TypeError, ValueError)):
        imgops.median_filter(picture, **bad)


def test_a_result_has_the_very_type_of_its_own_picture():
    labels, fields = np.dtype("u1", metadata={"cat": 1}), np.dtype("u1,u1")
    copied = pickle.loads(pickle.dumps(np.dtype("q")))
    for dtype in map(np.dtype, ("l", "q", copied, "u1", labels, "u1", (np.record, fields), fields)):
        found = imgops.upsample(np.zeros((2, 2), dtype)).dtype
        assert (found, found.type, found.metadata) == (dtype, dtype.type, dtype.metadata)


def test_renaming_fields_leaves_no_plan_behind():
    picture = np.zeros((2, 2), [("x", "u1")])
    before = sys.getrefcount(picture.dtype)
    imgops.upsample(picture)
    after = sys.getrefcount(picture.dtype)
    assert after == before


def test_zero_and_minus_zero_are_two_factors():
    ones = np.ones((2, 2), "f4")
    assert [np.signbit(imgops.multiply(ones, zero)).all() for zero in (0.0, -0.0)] == [False, True]


def test_an_argument_may_change_in_place_between_calls():
    ones, image = np.ones((3, 3), "f4"), Image.new("L", (3, 3), 1)
    weights, gain, gains = np.ones((1, 1)), np.array(1), [1]
    for value in (1, 1, 2, 3, 1):
        weights[0, 0] = gain[()] = gains[0] = value
        assert (imgops.correlate(ones, weights) == value).all()
        assert (imgops.multiply(ones, gain) == value).all()
        assert (imgops.multiply(ones, gains) == value).all()
        assert imgops.multiply(image, weights).getpixel((0, 0)) == value


def test_out_is_looked_at_in_every_call(rng):
    memory = noise(rng, (3, 20, 30), "u1")
    for source, target in [(0, 1), (0, 1), (0, 1), (0, 0), (2, 1)]:
        expected = imgops.median_filter(memory[source].copy(), 5)
        assert_same_bits(imgops.median_filter(memory[source], 5, out=memory[target]), expected)
    memory.flags.writeable = False
    with pytest.raises(ValueError, match="read-only"):
        imgops.median_filter(memory[0], 5, out=memory[1])


def test_each_image_keeps_its_own_info_and_palette():
    for level in range(4):
        image = Image.new("P", (4, 4))
        image.putpalette([level] * 3)
        image.info["level"] = level
        result = imgops.upsample(image)
        assert (result.info, result.getpalette()) == ({"level": level}, [level] * 3)
        assert imgops.median_filter(image).getpixel((0, 0)) == (level,) * 3
    image.info["transparency"] = 0
    assert imgops.median_filter(image).mode == "RGBA"


def test_no_picture_is_kept_alive(rng):
    gc.disable()
    try:
        for _ in range(400):
            call, dtype = random_call(rng)
            pictures = random_pictures(rng, dtype, 3)
            pictures += [*map(call, pictures), *(each.base for each in pictures)]
            references = list(map(weakref.ref, pictures))
            del pictures
            assert not any(each() is not None for each in references)
    finally:
        gc.enable()


@pytest.mark.parametrize("name", OPERATIONS)
@pytest.mark.parametrize("mode", ["RGB", "P", "I;16B", "array"])
def test_nor_is_an_image_or_out(name, mode):
    for _ in range(3):
        picture = np.zeros((9, 9), "u1") if mode == "array" else Image.new(mode, (9, 9))
        result = OPERATIONS[name](picture)
        if mode == "array":
            OPERATIONS[name](picture, out=result)
        else:
            cores = picture.im, result.im, Image.new(mode, (9, 9)).im
            counts = list(map(sys.getrefcount, cores))
            assert counts[0] == counts[1] == counts[2] + 1
        references = weakref.ref(picture), weakref.ref(result)
        del picture, result
        assert [each() for each in references] == [None, None]


def resident_bytes():
    with open("/proc/self/statm") as file:  # noqa: PTH123
        return int(file.read().split()[1]) * 4096


@measures_memory
def test_memory_stays_flat_over_a_million_calls():
    picture, sizes = np.zeros((8, 8, 3), "u1"), []
    for turn in range(5):
        for number in range(2000):
            crop, gain = picture[: 1 + number % 8], 1 + turn + number / 2000
            for _ in range(25):
                imgops.median_filter(crop)
                imgops.resize(crop, (1 + number % 50, 5))
                imgops.gaussian_filter(crop, gain / 8)
                imgops.multiply(crop, gain)
        sizes.append(resident_bytes())
    assert sizes[-1] - sizes[0] < 2 << 20


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs an interval timer")
def test_a_signal_handler_may_make_the_call_that_it_interrupts(rng):
    assert threading.current_thread() is threading.main_thread()
    pictures = [noise(rng, (9, 9), "u4") for _ in range(2)]  # widened in Python, which sees signals
    expected, seen = [imgops.mean_filter(each) for each in pictures], []
    before = signal.signal(signal.SIGALRM, lambda *_: seen.append(imgops.mean_filter(pictures[1])))
    signal.setitimer(signal.ITIMER_REAL, 0.002, 0.002)
    try:
        while len(seen) < 50:
            assert_same_bits(imgops.mean_filter(pictures[0]), expected[0])
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)
    for result in seen:
        assert_same_bits(result, expected[1])
