import pytest

from imgops import ndimage
from imgops.ndimage import _calls, _windows


@pytest.fixture(autouse=True)
def even_the_smallest_calls(monkeypatch):
    assert all(row.is_exact for row in _calls.SCIPY.rows)
    monkeypatch.setattr(_windows, "PLANNING_NANOSECONDS", 0)
    monkeypatch.setattr(_windows, "CALLING_NANOSECONDS", 0)
    yield
    ndimage.uninstall()
