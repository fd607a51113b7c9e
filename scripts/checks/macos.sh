#!/usr/bin/env bash
# Cross-build the macOS wheels with Zig's clang, for each architecture or those named. Nothing is
# run: each must have its own kernels, and be linked to libomp. Needs micromamba.
source "$(dirname "$0")/common.sh"

pip install --quiet --target "$work/zig" ziglang
declare -A platforms=([arm64]=osx-arm64 [x86_64]=osx-64) cpus=([arm64]=aarch64 [x86_64]=x86_64)
declare -A levels=([arm64]=neon [x86_64]="avx2 avx512 avx512vnni baseline")

copy_checkout
for machine in ${*:-arm64 x86_64}; do
    export LIBOMP=$work/$machine
    micromamba create --quiet --yes --platform "${platforms[$machine]}" -p "$LIBOMP" -c conda-forge \
        "python=$python_version" llvm-openmp
    clang="$work/zig/ziglang/zig cc -target ${cpus[$machine]}-macos.11.0"
    _PYTHON_HOST_PLATFORM=macosx-11.0-$machine ARCHFLAGS="-arch $machine" \
        SETUPTOOLS_EXT_SUFFIX=".cpython-${python_version/./}-darwin.so" \
        CC=$clang CFLAGS="-I$LIBOMP/include/python$python_version" \
        LDSHARED="$clang -shared -undefined dynamic_lookup" \
        pip wheel --quiet --no-deps --no-build-isolation --wheel-dir "$LIBOMP/wheel" .

    python -m zipfile --extract "$LIBOMP"/wheel/*-macosx_11_0_"$machine".whl "$LIBOMP/files"
    kinds=$(find "$LIBOMP/files" -name '*.so' -exec file --brief {} + | cut -d ' ' -f 1-3 | sort -u)
    [[ $kinds == "Mach-O 64-bit $machine" ]]
    found=$(basename -a "$LIBOMP"/files/imgops/resample/kernels/*/ | xargs)
    [[ $found == "${levels[$machine]}" ]]
    for name in __kmpc_fork_call @rpath/libomp.dylib; do
        grep -q "$name" "$LIBOMP"/files/imgops/_core/kernels/tiles.*.so
    done
    echo "$machine: $(find "$LIBOMP/files" -name '*.so' | wc -l) modules, for $found, with libomp"
done
