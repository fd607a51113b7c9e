import pytest

from imgops import ndimage
from imgops.ndimage import _loops, _windows


@pytest.fixture(autouse=True)
def even_the_smallest_calls(monkeypatch):
    for extension in _loops.EXTENSIONS.values():
        assert all(loop.is_exact for loop in extension.loops.values())
    monkeypatch.setattr(_windows, "FEWEST_STEPS", 0)
    yield
    ndimage.uninstall()
