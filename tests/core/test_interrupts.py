"""Each call here would take seconds. None is timed: it must only be left unfinished."""

import ctypes
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from itertools import count

import numpy as np
import pytest
from numpy.lib.stride_tricks import as_strided

import imgops
from imgops._core import borders, system, threads
from imgops._core.kernels import tiles
from imgops.convolve._plan import ConvolveJob
from imgops.pil.kernels.colour import Conversion

from ..support.buffers import raster_of
from ..support.marks import needs_openmp

TALL, SIDE = 1 << 24, 1 << 17


@pytest.fixture(params=(1, 2), ids="{}threads".format)
def team(request, monkeypatch):
    monkeypatch.setattr(threads, "_chosen", request.param)


@contextmanager
def posix_timer(tick, counts_page_faults):
    """It counts only the time spent computing, however busy the machine is."""
    timer = signal.ITIMER_PROF if counts_page_faults else signal.ITIMER_VIRTUAL
    number = signal.SIGPROF if counts_page_faults else signal.SIGVTALRM
    before = signal.signal(number, tick)
    signal.setitimer(timer, 0.05, 0.05)
    try:
        yield
    finally:
        signal.setitimer(timer, 0)
        signal.signal(number, before)


@contextmanager
def windows_timer(tick):
    """As with Ctrl-C, a thread of the system's own tells Python, without the GIL."""
    before, timer = signal.signal(signal.SIGINT, tick), ctypes.c_void_p()
    windows, interrupt = ctypes.windll.kernel32, ctypes.pythonapi.PyErr_SetInterruptEx
    assert windows.CreateTimerQueueTimer(
        ctypes.byref(timer), None, interrupt, signal.SIGINT, 50, 50, 0
    )
    try:
        yield
    finally:
        windows.DeleteTimerQueueTimer(None, timer, ctypes.c_void_p(-1))  # -1 waits for the last
        signal.signal(signal.SIGINT, before)


def signals(handler, *, counts_page_faults=False):
    """One for each 50 ms, until the handler raises."""
    has_raised = False

    def tick(*_):
        nonlocal has_raised
        try:
            has_raised or handler()
        except KeyboardInterrupt:
            has_raised = True
            raise

    return windows_timer(tick) if system.IS_WINDOWS else posix_timer(tick, counts_page_faults)


def ctrl_c():
    raise KeyboardInterrupt


def ones(shape, dtype="u1"):
    return np.broadcast_to(np.ones(shape[1:], dtype), shape)


def overlapping_zeros(shape, dtype="u1", step=1):
    """Each row starts `step` samples after the last, so a huge result takes little memory."""
    row = np.zeros(shape[1:], dtype)
    memory = np.zeros(step * shape[0] + row.size, dtype)
    return as_strided(memory, shape, (step * row.itemsize, *row.strides))


def is_unfinished(out):
    return not out[-1].flat[-1]


def same_size(function, *arguments, rows=TALL, width=4096, dtype="u1", **options):
    def make():
        call = partial(function, ones((rows, width), dtype), *arguments, **options)
        return call, overlapping_zeros((rows, width), dtype)

    return make


def new_size(function, source, target, *arguments, dtype="u1", **options):
    def make():
        call = partial(function, ones(source, dtype), *arguments, **options)
        return call, overlapping_zeros(target, dtype)

    return make


def resize(source, target, *arguments, **options):
    return new_size(imgops.resize, source, target, target[::-1], *arguments, **options)


def median(*arguments, **options):
    return same_size(imgops.median_filter, *arguments, **options)


SIEVE = np.random.default_rng(0).random((1501, 1501)) < 0.5

# Most of these are a single tile, on one thread.
LONG_CALLS = {
    "Identity": median(1, width=16384),
    "Network3x3": median(3),
    "Network": median(7, rows=1 << 22),
    "Extrema": same_size(imgops.min_filter, 9),
    "Selection": same_size(imgops.rank_filter, 4, 5, rows=1 << 21),
    "Histogram": median(41, rows=1 << 21, width=512),
    "ThresholdDecomposition": median(footprint=SIEVE, rows=1200, width=16),
    "Bitset": median(999, rows=30000, width=200, dtype="f8"),
    "Pivot": median(footprint=SIEVE, rows=1000, width=256, dtype="f4"),
    "Correlation": same_size(imgops.gaussian_filter, 4, rows=1 << 22, width=512),
    "WideGaussian": same_size(imgops.gaussian_filter, 30, rows=1 << 22, width=512),
    "IntegerMean": same_size(imgops.mean_filter, 9, width=2048),
    "RealMean": same_size(imgops.mean_filter, 9, width=1024, dtype="f4"),
    "Upsample": new_size(imgops.upsample, (1, 1), (TALL, 16384), (16384, TALL)),
    "DepthMove": new_size(imgops.depth_to_space, (TALL // 2, 2048, 4), (TALL, 4096, 1), 2),
    "Nearest": resize((1 << 21, 9), (1 << 21, 1 << 17), "nearest"),
    "Bilinear": resize((1 << 21, 9), (1 << 21, 1 << 13), "bilinear", dtype="u2"),
    "Warp": same_size(imgops.warp, np.eye(3), rows=1 << 22),
    "NearestWarp": same_size(imgops.warp, np.eye(3), None, "nearest", rows=1 << 22),
    "Normalize": same_size(imgops.normalize, dtype="f4"),
    "Bins": new_size(imgops.downsample, (TALL, 8192), (TALL // 2, 4096), 2),
    "Reduce": resize((1 << 26, 8192), (1 << 15, 4), "box", reducing_gap=1),
    "Separable, across first": resize((1 << 17, 1 << 19), (1 << 17, 64), "box"),
    "Separable, down first": resize((1 << 16, 1 << 18), (1, 1 << 18), "box", dtype="f4"),
}


@pytest.mark.parametrize("name", LONG_CALLS)
def test_ctrl_c_stops_a_kernel(team, kernels_run, name):
    call, out = LONG_CALLS[name]()
    with (
        pytest.raises(KeyboardInterrupt),
        signals(lambda: kernels_run and ctrl_c()),
    ):
        call(out=out)
    assert is_unfinished(out)
    assert kernels_run == [name.partition(",")[0]]


def running_mean(source, target):
    job = ConvolveJob(source, target, borders.REPLICATE)
    return job, 9, 4, False


IDENTITY = [1.0, 0.0, 0.0, 0.0, 1.0, 0.0]
WHITE_CUBE = np.full(8 * 4 * 2, 1 << 13, "i2").view("u1")

# No public call keeps these busy without gigabytes of memory. Each has the types of its source and
# target, their channels, and its arguments.
LONG_KERNELS = {
    "pointwise.half.Half": ("f4", "f2", 1, lambda *rasters: rasters),
    "pil.colour.Convert": ("u1", "u1", 4, lambda a, b: (a, b, Conversion.TO_HSV)),
    "pil.colour_cube.ColourCube": (
        "u1",
        "u1",
        4,
        lambda a, b: (a, b, WHITE_CUBE, [2] * 3, 3),
    ),
    "pil.composite.Blend": ("u1", "u1", 4, lambda a, b: (a, a, b, 0.5)),
    "pil.composite.Paste": ("u1", "u1", 1, lambda a, b: (a, a, b, 0, 0, True)),
    "rank.outliers.Outliers": ("f4", "f4", 1, lambda a, b: (a, b, 5)),
    "pil.mode.Mode": ("u1", "u1", 1, lambda a, b: (a, b, 2)),
    "rank.residue.Residue": ("f4", "f4", 1, lambda a, b: (a, b, False, True)),
    "pil.box_blur.BoxBlur": ("u1", "u1", 1, lambda a, b: (a, b, 2.5, False, True, None)),
    "ndimage.running_mean.RunningMean": ("f4", "f4", 1, running_mean),
    "rearrange.turn.Mirror": ("u1", "u1", 4, lambda a, b: (a, b, False)),
    "rearrange.turn.Turn": ("u1", "u1", 1, lambda a, b: (a, b, False, False)),
    "pil.warp.Warp": ("u1", "u1", 4, lambda a, b: (a, b, IDENTITY, 2)),
    "pil.warp.SteppedWarp": ("u1", "u1", 4, lambda a, b: (a, b, [0] * 6)),
}


@pytest.mark.parametrize("name", LONG_KERNELS)
def test_ctrl_c_stops_a_kernel_that_is_run_directly(team, name):
    operation, module, kernel = name.split(".")
    source_type, target_type, channels, arguments = LONG_KERNELS[name]
    kernel = getattr(getattr(getattr(imgops, operation).kernels, module), kernel)
    shape = SIDE, SIDE * channels
    out = overlapping_zeros(shape, target_type, channels)
    source = raster_of(ones(shape, source_type)[None], channels)
    target = raster_of(out[None], channels)
    with pytest.raises(KeyboardInterrupt), signals(ctrl_c):
        tiles.run(imgops.get_num_threads(), kernel, *arguments(source, target))
    assert is_unfinished(out)


def test_ctrl_c_stops_a_product(team):
    a, out = ones((1 << 20, 4096)), overlapping_zeros((1 << 20, 4096), "f8")
    with pytest.raises(KeyboardInterrupt), signals(ctrl_c):
        imgops.multiply(a, np.ones((1, 4096)), overflow="wrap", out=out)
    assert is_unfinished(out)


def test_ctrl_c_stops_a_product_of_one_long_row(team):
    a, out = np.zeros((2, 1 << 31), "u1")  # only the pages that are written take memory
    a[-1] = 100
    with pytest.raises(KeyboardInterrupt), signals(ctrl_c, counts_page_faults=True):
        imgops.multiply(a, 0.37, overflow="wrap", out=out)
    assert not out[-1]


@needs_openmp
@pytest.mark.parametrize("by_event", [False, True])
def test_a_stop_arrives_after_the_calling_thread_has_done_its_share(monkeypatch, by_event):
    monkeypatch.setattr(threads, "_chosen", 2)
    rows = np.ones((2, 1, 1024), "f8")
    rows[1, :, ::2] = np.nan  # which makes the second plane far slower
    planes = np.broadcast_to(rows, (2, 100_000, 1024))
    out = as_strided(np.zeros((2, 200_000)), planes.shape, (8 * 200_000, 8, 8))
    finished = out[:, -1, -1]
    call = partial(imgops.median_filter, planes, 5, nan="omit", layout="NHW", out=out)
    if by_event:
        stop = threading.Event()
        with ThreadPoolExecutor(1, initializer=threads.confine, initargs=(lambda: 2, stop)) as pool:
            future = pool.submit(call)
            while not (finished[0] or future.done()):
                time.sleep(0.001)
            stop.set()
            assert isinstance(future.exception(), KeyboardInterrupt)
    else:
        with pytest.raises(KeyboardInterrupt), signals(lambda: finished[0] and ctrl_c()):
            call()
    assert not finished[1]


@pytest.mark.parametrize(("length", "outputs"), [(15_000_000, 40), (9, 15_000_000)])
def test_ctrl_c_stops_the_making_of_weights(kernels_run, length, outputs):
    handled = count(1)  # signals that wait for the end of a call count as one
    with pytest.raises(KeyboardInterrupt), signals(lambda: next(handled) == 4 and ctrl_c()):
        imgops.resize(np.zeros((1, length), "f4"), (outputs, 1), "lanczos")
    assert not kernels_run


def test_a_handler_that_does_not_raise_changes_nothing(team, rng, monkeypatch):
    monkeypatch.setattr(threads, "SERIAL_NANOSECONDS", 0)  # so the handler asks for a team too
    image, handled = rng.random((300, 300), "f4"), []
    call = partial(imgops.median_filter, image, footprint=SIEVE[:301, :301])
    expected = call()
    with signals(lambda: handled.append(imgops.median_filter(image, 7))):
        assert np.array_equal(call(), expected)
    assert all(np.array_equal(inner, imgops.median_filter(image, 7)) for inner in handled)


@pytest.mark.parametrize("share", [1, 2])
def test_an_event_stops_a_worker_thread(share):
    call, out = LONG_CALLS["Network"]()
    stop = threading.Event()
    with ThreadPoolExecutor(1, initializer=threads.confine, initargs=(lambda: share, stop)) as pool:
        future = pool.submit(call, out=out)
        while not (out[0].any() or out[:, 0].any() or future.done()):
            pass
        stop.set()
        assert isinstance(future.exception(), KeyboardInterrupt)
    assert is_unfinished(out)


def test_the_copy_of_a_large_scattered_array_can_be_stopped(kernels_run, rng):
    image, stop = rng.random((1500, 1600)).T, threading.Event()
    with ThreadPoolExecutor(1, initializer=threads.confine, initargs=(lambda: 1, stop)) as pool:
        out = np.empty_like(image)
        assert np.array_equal(pool.submit(imgops.upsample, image, 1, out=out).result(), image)
        kernels_run.clear()
        stop.set()
        assert isinstance(pool.submit(imgops.upsample, image).exception(), KeyboardInterrupt)
    assert not kernels_run


# These spend their time in NumPy, before any kernel or instead of one.
NUMPY_CALLS = {
    "a median of few lanes": lambda: imgops.stack_median(ones((1 << 18, 9))),
    "a median of scattered frames": lambda: imgops.stack_median(ones((3, 3000, 3000))[..., ::-1]),
    "bools": lambda: imgops.white_tophat(ones((5000, 5000), "?")),
    "widening": lambda: imgops.mean_filter(ones((2000, 2000), "i8")),
    "factors": lambda: imgops.multiply(ones((2000, 2000)), ones((2000, 2000), "i8")),
}


@pytest.mark.parametrize("name", NUMPY_CALLS)
def test_long_work_in_numpy_can_be_stopped(kernels_run, name):
    stop = threading.Event()
    stop.set()
    with ThreadPoolExecutor(1, initializer=threads.confine, initargs=(lambda: 1, stop)) as pool:
        assert isinstance(pool.submit(NUMPY_CALLS[name]).exception(), KeyboardInterrupt)
    assert not kernels_run
