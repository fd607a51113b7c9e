import pytest

from imgops import _pillow_versions, pil


@pytest.fixture(autouse=True)
def stock_pillow_afterwards():
    if _pillow_versions.INSTALLED is None:
        pytest.skip("the drop-in leaves this version of Pillow alone")
    yield
    pil.uninstall()
