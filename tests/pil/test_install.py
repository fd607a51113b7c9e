import inspect
import pickle
from functools import wraps

import numpy as np
import pytest
from PIL import Image, ImageChops, ImageFilter, ImageOps

import imgops
from imgops import pil
from imgops.pil import _calls, _resample

from ..support.processes import run_python
from ..support.samples import BYTE_MODES, noise_image


def pillow_functions():
    return [dict(vars(owner)) for owner in {call.owner: None for call in _calls.PILLOW.rows}]


def test_importing_patches_nothing():
    run_python(
        """
        from PIL import Image
        before = dict(vars(Image.Image))
        import imgops.pil
        assert vars(Image.Image) == before
        """
    )


def test_install_is_idempotent_and_reversible():
    before = pillow_functions()
    pil.install()
    pil.install()
    assert pillow_functions() != before
    pil.uninstall()
    assert pillow_functions() == before


@pytest.mark.parametrize("mode", BYTE_MODES)
@pytest.mark.parametrize(
    ("kernel", "call"),
    [
        ("Separable", lambda image: image.resize((450, 300))),
        ("Separable", lambda image: image.thumbnail((50, 50))),
        ("Separable", lambda image: ImageOps.fit(image, (100, 100))),
        ("Nearest", lambda image: image.resize((500, 400), Image.Resampling.NEAREST)),
        ("Reduce", lambda image: image.reduce(2)),
        ("Multiply", lambda image: ImageChops.multiply(image, image)),
        ("Network", lambda image: image.filter(ImageFilter.MedianFilter(5))),
        ("Extrema", lambda image: image.filter(ImageFilter.MinFilter(9))),
    ],
)
def test_our_kernel_does_the_work(kernels_run, rng, mode, kernel, call):
    pil.install()
    kernels_run.clear()
    call(noise_image(rng, mode, (600, 400)))
    assert kernels_run.count(kernel) == 1


def test_pillow_keeps_the_smallest_work(kernels_run):
    pil.install()
    kernels_run.clear()
    icon = Image.new("L", (32, 32))
    icon.resize((8, 8)), icon.resize((64, 64), 0), icon.reduce(2), ImageChops.multiply(icon, icon)
    assert not kernels_run


@pytest.mark.parametrize("mode", ["I;16", "I;16L", "I;16B", "I;16N"])
def test_only_our_classes_take_16_bits(rng, mode):
    image = noise_image(rng, mode, (20, 10))
    assert image.filter(pil.MedianFilter(5)) == imgops.median_filter(image, 5)
    pil.install()
    with pytest.raises(ValueError, match="wrong mode"):
        image.filter(ImageFilter.MedianFilter(5))


@pytest.mark.parametrize(
    "filter", [pil.MedianFilter(), pil.MinFilter(5), pil.MaxFilter(5), pil.RankFilter(3, 2)]
)
def test_filters_can_be_pickled(rng, filter):
    image = noise_image(rng, "RGB", (20, 10))
    assert image.filter(pickle.loads(pickle.dumps(filter))) == image.filter(filter)


def test_inputs_that_crash_some_versions_of_pillow():
    pil.install()
    for image in (Image.fromarray(np.full((2, 2), np.nan, "f4")), Image.new("RGB", (2, 2), "red")):
        assert image.filter(ImageFilter.MedianFilter(1)) == image
    assert Image.new("RGB", (0, 2)).filter(ImageFilter.MedianFilter(3)).size == (0, 2)


def test_an_untested_pillow_does_its_own_work_with_one_warning():
    done = run_python(
        """
        import warnings, PIL
        from PIL import Image, ImageFilter
        warnings.simplefilter("always")
        PIL.__version__ = "99.0.0"
        from imgops import pil
        from imgops._core.kernels import tiles
        tiles.run = None
        stock, image = Image.Image.resize, Image.effect_noise((400, 300), 50).convert("RGB")
        pil.install()
        assert Image.Image.resize is stock
        assert pil.resize(image, (9, 9)) == image.resize((9, 9))
        assert pil.reduce(image, 2) == image.reduce(2)
        assert image.filter(pil.MinFilter()) == image.filter(ImageFilter.MinFilter())
        """
    )
    assert done.stderr.count("RuntimeWarning") == 1
    assert "imgops does not support Pillow 99.0.0" in done.stderr


@pytest.mark.parametrize("is_vertical", [False, True])
def test_the_probe_notices_a_pillow_that_breaks_the_box_filters_ties_otherwise(is_vertical):
    done = run_python(
        f"""
        import numpy as np
        from PIL import Image
        stock = Image.Image.resize
        def nudged(image, size, filter=None, box=None, gap=None):
            if filter == Image.Resampling.BOX and box:
                box = np.add(box, np.roll([1e-4, 0, 0, 0], {is_vertical:d})).tolist()
            return stock(image, size, filter, box, gap)
        Image.Image.resize = nudged
        from imgops import pil
        image = Image.frombytes("L", (640, 640), np.random.default_rng(0).bytes(640 * 640))
        call = image, (300, 300), Image.Resampling.BOX, (55, 55, 585, 585)
        assert nudged(*call) != stock(*call)
        assert pil.resize(*call) == nudged(*call)
        """
    )
    assert "Image.resize in Pillow" in done.stderr


def test_the_probe_notices_a_wrong_guess_about_fused_arithmetic(monkeypatch):
    wrong = not _resample.pillow_fuses()
    monkeypatch.setattr(_resample, "pillow_fuses", lambda: wrong)
    assert not _calls.RESIZE.probe(_calls.RESIZE.ours, _calls.RESIZE.stock)


def test_every_probe_passes():
    assert all(call.probe(call.ours, call.stock) for call in _calls.PILLOW.rows)


@pytest.mark.parametrize("forked", _calls.PILLOW.rows, ids=lambda call: call.stock.__qualname__)
def test_a_fork_of_pillow_that_rounds_one_call_differently_keeps_that_call(monkeypatch, forked):
    def rounds_up(*args, stock=forked.stock):
        result = stock(*args)
        if result is None:
            return args[0].im.paste(
                args[0].point(lambda value: value | 1).im, (0, 0, *args[0].size)
            )
        is_image = isinstance(result, Image.Image)
        odd = (result if is_image else Image.Image()._new(result)).point(lambda value: value | 1)
        return odd if is_image else odd.im

    assert all(call.is_exact for call in _calls.PILLOW.rows)
    monkeypatch.setattr(forked, "stock", rounds_up)
    monkeypatch.setattr(forked, "_agrees", None)
    with pytest.warns(RuntimeWarning, match=f"{forked.title} in Pillow"):
        pil.install()
    for call in _calls.PILLOW.rows:
        assert (vars(call.owner)[call.name] is call.patch) == (call is not forked)


@pytest.mark.parametrize("call", _calls.PILLOW.rows, ids=lambda call: call.stock.__qualname__)
def test_a_replacement_looks_like_pillows_own(call):
    pil.install()
    patch = vars(call.owner)[call.name]
    assert patch is not call.stock
    for name in ("__name__", "__qualname__", "__module__", "__doc__"):
        assert getattr(patch, name) == getattr(call.stock, name)
    assert inspect.signature(patch) == inspect.signature(call.stock)
    assert pickle.loads(pickle.dumps(Image.blend)) is Image.blend
    if call.name in ("resize", "reduce", "multiply", "transpose", "convert", "blend", "paste"):
        ours, theirs = ([*inspect.signature(f).parameters] for f in (call.ours, call.stock))
        assert ours[1:] == theirs[1:]


@pytest.mark.parametrize("is_first", [False, True])
def test_another_librarys_patch_is_neither_bypassed_nor_undone(monkeypatch, kernels_run, is_first):
    image, calls, stock = Image.new("RGB", (400, 300)), [], Image.Image.resize
    if not is_first:
        pil.install()

    @wraps(inner := Image.Image.resize)
    def counted(*arguments):
        calls.append(arguments)
        return inner(*arguments)

    Image.Image.resize = counted
    try:
        for change, is_fast in [(pil.install, not is_first), (pil.uninstall, False)] * 2:
            change()
            kernels_run.clear(), calls.clear()
            assert image.resize((99, 99)).size == (99, 99)
            assert (len(calls), bool(kernels_run)) == (1, is_fast)
    finally:
        Image.Image.resize = inner
    pil.uninstall()
    assert Image.Image.resize is stock


def test_subclasses_keep_their_own_methods(rng):
    class Tagged(Image.Image):
        def _new(self, core):
            made = super()._new(core)
            made.info["tagged"] = True
            return made

    class Inverting(ImageFilter.GaussianBlur):
        def filter(self, image):
            return super().filter(image).chop_invert()

    class Copying(ImageFilter.MedianFilter):
        def filter(self, image):
            return image.copy()

    def results():
        filtered = image.filter(Inverting()), image.filter(Copying())
        return [image.rotate(9), image.transpose(2), image.convert("HSV"), *filtered]

    image = noise_image(rng, "RGB", (300, 200))
    image.__class__ = Tagged
    expected = results()
    pil.install()
    assert results() == expected
