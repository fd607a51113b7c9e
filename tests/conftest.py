import os

import numpy as np
import pytest
from hypothesis import HealthCheck, settings

import imgops
from imgops._core import dispatch, threads
from imgops._core.kernels import plans, tiles

from .support.marks import UNKNOWN_PILLOW

_UNHURRIED = {"deadline": None, "database": None, "suppress_health_check": list(HealthCheck)}
settings.register_profile("quick", max_examples=150, derandomize=True, **_UNHURRIED)
settings.register_profile("long", max_examples=20_000, derandomize=False, **_UNHURRIED)
settings.load_profile(os.environ.get("IMGOPS_SEARCH", "quick"))


def pytest_terminal_summary(terminalreporter):
    if UNKNOWN_PILLOW:
        terminalreporter.write_line(UNKNOWN_PILLOW, yellow=True)


@pytest.fixture(autouse=True)
def no_earlier_plans():
    """They may have been made under another test's patches."""
    plans.forget()


@pytest.fixture
def plans_afresh():
    """For a test that changes, between calls, how they are planned."""
    capacity = plans.keep_at_most(0)
    yield
    plans.keep_at_most(capacity)


@pytest.fixture
def rng():
    return np.random.default_rng(2026)


@pytest.fixture(params=dispatch.ISAS)
def isa(request):
    before = imgops.info()["isa"]
    dispatch.use(request.param)
    yield request.param
    dispatch.use(before)


@pytest.fixture(params=(1, 2, 3), ids="{}threads".format)
def every_build(request, isa, monkeypatch):
    """Each instruction set and thread count, with even the smallest job shared out."""
    monkeypatch.setattr(threads, "SERIAL_NANOSECONDS", 0)
    monkeypatch.setattr(threads, "_chosen", None)
    imgops.set_num_threads(request.param)


@pytest.fixture
def kernels_run(monkeypatch, plans_afresh):
    """The names of the kernels that have run since the test began."""
    names, run = [], tiles.run

    def recorded(threads, kernel, *arguments):
        names.append(kernel.__name__)
        run(threads, kernel, *arguments)

    monkeypatch.setattr(tiles, "run", recorded)
    return names
