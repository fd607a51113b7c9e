import inspect
import pickle

import numpy as np
import scipy.ndimage
from scipy.ndimage import median_filter

from imgops import ndimage
from imgops.ndimage import _loops

from ..support.processes import run_python
from ..support.samples import noise


def test_it_has_every_name_with_scipys_signature():
    for name in scipy.ndimage.__all__:
        ours, theirs = getattr(ndimage, name), getattr(scipy.ndimage, name)
        if inspect.ismodule(theirs):
            assert ours is theirs
            continue
        assert inspect.signature(ours) == inspect.signature(theirs)
        assert pickle.loads(pickle.dumps(ours)) is ours


def test_only_install_changes_scipy_and_it_reaches_names_imported_before(kernels_run, rng):
    image = noise(rng, (40, 50), "u2")
    for change, is_ours in [
        (bool, False),
        *[(ndimage.install, True)] * 2,
        (ndimage.uninstall, False),
    ]:
        change()
        kernels_run.clear()
        median_filter(image, 3)
        assert bool(kernels_run) == is_ours


def test_a_failed_probe_leaves_only_its_own_loop_to_scipy(monkeypatch, kernels_run, rng):
    loop = _loops.EXTENSIONS["_nd_image"].loops["uniform_filter1d"]

    def rounds_otherwise(*arguments, stock=loop.stock):
        stock(*arguments)
        arguments[3][...] = np.nextafter(arguments[3], np.inf)

    monkeypatch.setattr(loop, "stock", rounds_otherwise)
    monkeypatch.setattr(loop, "_agrees", None)
    image = rng.random((40, 50))
    assert (ndimage.uniform_filter1d(image, 3) > scipy.ndimage.uniform_filter1d(image, 3)).all()
    kernels_run.clear()
    ndimage.gaussian_filter1d(image, 1)
    assert kernels_run == ["Correlation"]


def test_without_scipy_it_names_the_extra_and_the_rest_works():
    run_python(
        """
        import sys
        sys.modules["scipy"] = None
        import imgops, imgops.pil, imgops.batch, pytest
        assert imgops.opening([[1, 9, 1]]).tolist() == [[1, 1, 1]]
        with pytest.raises(ImportError, match=r"imgops\\[scipy\\]"):
            from imgops import ndimage
        """
    )
