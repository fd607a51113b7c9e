import pytest

from imgops import pil
from imgops._core import pillow_versions


@pytest.fixture(autouse=True)
def stock_pillow_afterwards():
    if pillow_versions.INSTALLED is None:
        pytest.skip("the drop-in leaves this version of Pillow alone")
    yield
    pil.uninstall()
