import inspect
import pickle

import numpy as np
import pytest
import scipy.ndimage
from scipy.ndimage import median_filter

from imgops import ndimage
from imgops.ndimage import _calls

from ..support.processes import run_python
from ..support.samples import noise

ROWS = _calls.SCIPY.rows
NAMED = {row.name: row for row in ROWS}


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
    loop = NAMED["uniform_filter1d"]

    def rounds_otherwise(*arguments, stock=loop.stock):
        stock(*arguments)
        arguments[3][...] = np.nextafter(arguments[3], np.inf)

    monkeypatch.setattr(loop, "stock", rounds_otherwise)
    monkeypatch.setattr(loop, "_agrees", None)
    image = rng.random((40, 50))
    with pytest.warns(RuntimeWarning, match="_nd_image.uniform_filter1d in SciPy"):
        ours = ndimage.uniform_filter1d(image, 3)
    assert (ours > scipy.ndimage.uniform_filter1d(image, 3)).all()
    kernels_run.clear()
    ndimage.gaussian_filter1d(image, 1)
    assert kernels_run == ["Correlation"]


def test_uninstall_restores_every_loop():
    before = [vars(row.owner)[row.name] for row in ROWS]
    ndimage.install()
    assert all(row.is_patched for row in ROWS)
    ndimage.uninstall()
    assert [vars(row.owner)[row.name] for row in ROWS] == before


@pytest.mark.parametrize("fault", ["values", "arguments"])
@pytest.mark.parametrize("changed", ROWS, ids=lambda row: row.ours.__name__)
def test_a_scipy_that_changes_one_loop_keeps_that_loop(monkeypatch, changed, fault):
    def differs(*arguments, stock=changed.stock):
        if fault == "arguments":
            return stock(*arguments, "one more")
        returned = stock(*arguments)
        for each in arguments:
            if isinstance(each, np.ndarray) and each.size > 1000:
                each.flat[0] = not each.flat[0]
        return returned

    kept = [row for row in ROWS if changed in (row, row.needs)]
    monkeypatch.setattr(changed, "stock", differs)
    for row in kept:
        monkeypatch.setattr(row, "_agrees", None)
    with pytest.warns(RuntimeWarning, match=f"{changed.name} in SciPy") as caught:
        ndimage.install()
    assert len(caught) == 1
    assert [row for row in ROWS if not row.is_patched] == kept


def test_another_librarys_repeated_erosion_gets_scipys_first_one(monkeypatch, rng):
    mask, row = rng.random((40, 50)) < 0.95, NAMED["binary_erosion2"]
    expected = scipy.ndimage.binary_erosion(mask, iterations=3)
    monkeypatch.setattr(row.owner, row.name, lambda *arguments: row.stock(*arguments))
    ndimage.install()
    assert (scipy.ndimage.binary_erosion(mask, iterations=3) == expected).all()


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
