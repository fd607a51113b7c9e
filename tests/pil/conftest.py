import pytest

from imgops import pil

from ..support.marks import UNKNOWN_PILLOW


@pytest.fixture(autouse=True)
def stock_pillow_afterwards():
    if UNKNOWN_PILLOW:
        pytest.skip(UNKNOWN_PILLOW)
    yield
    pil.uninstall()
