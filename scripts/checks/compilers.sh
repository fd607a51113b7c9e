#!/usr/bin/env bash
# Test a build with clang (Debian: clang and libomp-dev), and a build without OpenMP.
source "$(dirname "$0")/common.sh"

check() {
    python -c "import imgops; print(imgops.info()); assert imgops.info()['openmp'] is $1"
    same_bytes python
    python -m pytest -q -n auto
}

CC=clang LDSHARED="clang -shared" build_copy
check True
IMGOPS_OPENMP=0 build_copy
check False
