#!/usr/bin/env bash
# Run SciPy's own tests after imgops.ndimage.install(), and our comparison with it, on the oldest
# SciPy and the newest, or on those named. Even the smallest calls are taken.
source "$(dirname "$0")/common.sh"

cat >"$work/install_imgops.py" <<'END'
import collections
from imgops import ndimage
from imgops.ndimage import _calls, _windows

def counted(ours):
    def call(*arguments):
        result = ours(*arguments)
        calls[result is not None] += 1
        return result
    return call

calls = collections.Counter()
for row in _calls.SCIPY.rows:
    assert row.is_exact
    row.ours = counted(row.ours)
_windows.PLANNING_NANOSECONDS = _windows.CALLING_NANOSECONDS = 0
ndimage.install()

def pytest_terminal_summary(terminalreporter):
    terminalreporter.write_line(f"{calls[True]} of {calls.total()} loops ran on our kernels")
END

(($#)) || set -- "scipy==1.13.*" scipy
for wanted in "$@"; do
    rm -rf "$work/packages"
    pip install --quiet --no-warn-conflicts --target "$work/packages" "$wanted" scikit-image
    export PYTHONPATH="$work/packages:$work:$root"
    python -c "import scipy; print('SciPy', scipy.__version__)"
    suite=(python -m pytest -q -p install_imgops -W ignore)
    (cd "$work" && "${suite[@]}" packages/scipy/ndimage/tests/test_{filters,morphology}.py)
    (cd "$work" && "${suite[@]}" packages/scipy/ndimage/tests/test_{interpolation,splines}.py)
    (cd "$root" && python -m pytest -q -n auto tests/ndimage)
done
