import os

import pytest

from ..support.marks import UNKNOWN_PILLOW


def test_the_drop_in_knows_the_installed_pillow():
    """A user may have a newer Pillow, but the check of the newest versions must not pass on one."""
    if UNKNOWN_PILLOW:
        stop = pytest.fail if os.environ.get("IMGOPS_REQUIRE_KNOWN_PILLOW") == "1" else pytest.skip
        stop(UNKNOWN_PILLOW)
