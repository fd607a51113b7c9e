#!/usr/bin/env bash
# Test the checkout's x86-64 build on a CPU without AVX, and on one with only AVX2 (qemu-user).
source "$(dirname "$0")/common.sh"
cd "$root"
unset OPENBLAS_CORETYPE # NumPy must also choose its code by the emulated CPU
# NumPy's argsort for AVX2 goes wrong under QEMU 7.2, so the references get only its baseline.
NPY_DISABLE_CPU_FEATURES=$(python -c "import numpy
print(*numpy.show_config('dicts')['SIMD Extensions'].get('found', ()))")
export NPY_DISABLE_CPU_FEATURES

for cpu_and_isa in Nehalem:baseline Haswell,check=off:avx2; do
    isa=${cpu_and_isa#*:}
    emulated=(qemu-x86_64 -cpu "${cpu_and_isa%:*}" "$(command -v python)")
    "${emulated[@]}" -c "import imgops; assert imgops.info()['isas'][-1] == '$isa'"
    same_bytes "${emulated[@]}"
    "${emulated[@]}" -m pytest -q "${operation_tests[@]}" \
        -k "$isa and not (1threads or 3threads) or properties"
done
