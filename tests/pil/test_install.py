import pickle

import numpy as np
import pytest
from PIL import Image, ImageChops, ImageFilter, ImageOps

import imgops
from imgops import _pillow_match, pil
from imgops._dispatch import kernels

from ..support.processes import run_python
from ..support.samples import BYTE_MODES, noise_image


def pillow_functions():
    return [dict(vars(owner)) for owner in (Image.Image, ImageFilter.RankFilter, ImageChops)]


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
        ("resample", lambda image: image.resize((450, 300))),
        ("resample", lambda image: image.thumbnail((50, 50))),
        ("resample", lambda image: ImageOps.fit(image, (100, 100))),
        ("nearest", lambda image: image.resize((500, 400), Image.Resampling.NEAREST)),
        ("reduce", lambda image: image.reduce(2)),
        ("multiply", lambda image: ImageChops.multiply(image, image)),
        ("network", lambda image: image.filter(ImageFilter.MedianFilter(5))),
        ("extrema", lambda image: image.filter(ImageFilter.MinFilter(7))),
    ],
)
def test_our_kernel_does_the_work(monkeypatch, rng, mode, kernel, call):
    pil.install()
    module, runs = getattr(kernels, kernel), []
    monkeypatch.setattr(module, "run", lambda *args, run=module.run: runs.append(run(*args)))
    call(noise_image(rng, mode, (600, 400)))
    assert len(runs) == 1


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
        from imgops._dispatch import kernels
        stock, image = Image.Image.resize, Image.effect_noise((40, 30), 50).convert("RGB")
        pil.install()
        assert Image.Image.resize is stock
        assert pil.resize(image, (9, 9)) == image.resize((9, 9))
        assert pil.reduce(image, 2) == image.reduce(2)
        assert image.filter(pil.MinFilter()) == image.filter(ImageFilter.MinFilter())
        assert list(vars(kernels)) == ["isa"]
        """
    )
    assert done.stderr.count("RuntimeWarning") == 1


def test_a_fork_of_pillow_that_rounds_differently_is_noticed(monkeypatch):
    assert _pillow_match.holds()
    stock = _pillow_match._stock_resize
    monkeypatch.setattr(
        _pillow_match, "_stock_resize", lambda *args: stock(*args).point(lambda v: v | 1)
    )
    assert not _pillow_match.holds()
