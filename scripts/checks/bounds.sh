#!/usr/bin/env bash
# Run the tests, or those named, with every index in the kernels checked. Then show that the
# checks work: each planted off-by-one must fail its operation's tests with an IndexError.
source "$(dirname "$0")/common.sh"
export IMGOPS_DEBUG=1

build_copy
PYTHONPATH="$PWD" python -m pytest -q -n auto "$@"

plant() { # FILE OLD NEW TESTS
    cp "$1" "$work/sound"
    sed -i "s/$2/$3/" "$1"
    ! cmp --silent "$1" "$work/sound" || { echo "nothing to change in $1"; return 1; }
    build
    ! python -m pytest -q -x "$4" >planted.log 2>&1 || { echo "unnoticed in $1"; return 1; }
    grep -m1 -i "IndexError: .*out of bounds" planted.log
    cp "$work/sound" "$1"
}

# A sample past a picture's row, and a row past a list of them.
plant imgops/resample/kernels/reduce.pyx \
    "range(lines.shape\[1\])" "range(lines.shape[1] + 1)" tests/resample
plant imgops/rank/kernels/extrema.pyx \
    "range(1, terms.shape\[0\])" "range(1, terms.shape[0] + 1)" tests/rank
