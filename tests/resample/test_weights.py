import pytest

from ..support.processes import run_python


def test_float_weights_do_not_depend_on_which_sine_libc_chooses():
    code = """
        import hashlib, math, numpy as np, imgops
        print(hash(tuple(math.sin(step / 7001 * 3 * math.pi) for step in range(7001))))
        row = np.random.default_rng(0).random((1, 5000))
        for filter in ("lanczos", "hamming"):
            print(hashlib.sha256(imgops.resize(row, (7001, 1), filter)).hexdigest())
    """
    sines, *resized = run_python(code).stdout.split()
    other_sines, *others = run_python(
        code, GLIBC_TUNABLES="glibc.cpu.hwcaps=-FMA,-FMA4"
    ).stdout.split()
    if other_sines == sines:
        pytest.skip("this libc has only one sine for this CPU")
    assert others == resized
