#!/usr/bin/env bash
# Cross-build for aarch64 and test under emulation. Needs Debian with qemu-user and
# gcc-aarch64-linux-gnu, and the same version of Python as Debian's.
source "$(dirname "$0")/common.sh"

system=$work/system

# Unpack Debian's arm64 Python into a folder, leaving this machine's packages alone.
mkdir -p "$work"/apt/{lists,archives}/partial
touch "$work/apt/status"
apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures::=arm64 -o Debug::NoLocking=1
    -o APT::Sandbox::User="$(id -un)" -o Dir::State="$work/apt" -o Dir::Cache="$work/apt"
    -o Dir::State::status="$work/apt/status" -o Dir::Etc::Parts="$work/apt")
"${apt[@]}" update
"${apt[@]}" install --download-only --no-install-recommends -y \
    "python$python_version" "libpython$python_version-dev" libgomp1 libstdc++6
for package in "$work"/apt/archives/*.deb; do dpkg -x "$package" "$system"; done
install=(pip install --quiet --no-warn-conflicts --only-binary :all:
    --platform manylinux_2_28_aarch64 --platform manylinux2014_aarch64 --target)
"${install[@]}" "$work/packages" numpy pillow scipy loky imagecodecs pytest hypothesis
"${install[@]}" "$work/oldest" "pillow==11.0.*"

_PYTHON_HOST_PLATFORM=linux-aarch64 SETUPTOOLS_EXT_SUFFIX=.so \
    CC=aarch64-linux-gnu-gcc LDSHARED="aarch64-linux-gnu-gcc -shared" \
    CFLAGS="-I$system/usr/include/python$python_version -idirafter $system/usr/include" build_copy

emulate() {
    qemu-aarch64 -L "$system" -E PYTHONPATH="${pillow:+$pillow:}$work/packages" \
        "$system/usr/bin/python$python_version" "$@"
}
emulate -c "import imgops; assert imgops.info()['isa'] == 'neon'"
same_bytes emulate

# The drop-in, on random boxes and sizes. A probe that hands a call to Pillow fails here.
for pillow in "$work/oldest" ""; do
    emulate -m pytest -q -W error::RuntimeWarning:imgops._core.replacements \
        tests/pil --ignore tests/pil/test_install.py --ignore tests/pil/test_launcher.py
    emulate -m pytest -q \
        tests/pil/test_install.py::test_the_probe_notices_a_wrong_guess_about_fused_arithmetic
done

# Tests that start another interpreter cannot run here.
emulate -m pytest -q "${operation_tests[@]}" tests/core tests/ndimage tests/batch/test_kernels.py \
    --ignore tests/core/test_runtime.py --ignore tests/core/test_forks.py \
    --ignore tests/core/test_threads.py --ignore tests/core/test_build.py \
    --ignore tests/resample/test_weights.py --ignore tests/ndimage/test_install.py \
    --ignore tests/ndimage/test_scikit_image.py
