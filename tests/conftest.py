import os

import numpy as np
import pytest
from hypothesis import HealthCheck, settings

import imgops
from imgops import _threads
from imgops._dispatch import ISAS, kernels

_UNHURRIED = {"deadline": None, "database": None, "suppress_health_check": list(HealthCheck)}
settings.register_profile("quick", max_examples=150, derandomize=True, **_UNHURRIED)
settings.register_profile("long", max_examples=20_000, derandomize=False, **_UNHURRIED)
settings.load_profile(os.environ.get("IMGOPS_SEARCH", "quick"))


@pytest.fixture
def rng():
    return np.random.default_rng(2026)


@pytest.fixture(params=ISAS)
def isa(request):
    before = kernels.isa
    kernels.use(request.param)
    yield request.param
    kernels.use(before)


@pytest.fixture(params=(1, 2, 3), ids="{}threads".format)
def every_build(request, isa, monkeypatch):
    """Each instruction set and thread count, with even the smallest job shared out."""
    monkeypatch.setattr(_threads, "SERIAL_NANOSECONDS", 0)
    monkeypatch.setattr(_threads, "_chosen", None)
    imgops.set_num_threads(request.param)
