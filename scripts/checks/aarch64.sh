#!/usr/bin/env bash
# Cross-build for aarch64 and test under emulation. Needs Debian with qemu-user and
# gcc-aarch64-linux-gnu, and the same version of Python as Debian's.
source "$(dirname "$0")/common.sh"

version=$(python -c "import sys; print('%d.%d' % sys.version_info[:2])")
system=$work/system

# Unpack Debian's arm64 Python into a folder, leaving this machine's packages alone.
mkdir -p "$work"/apt/{lists,archives}/partial
touch "$work/apt/status"
apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures::=arm64 -o Debug::NoLocking=1
    -o APT::Sandbox::User="$(id -un)" -o Dir::State="$work/apt" -o Dir::Cache="$work/apt"
    -o Dir::State::status="$work/apt/status" -o Dir::Etc::Parts="$work/apt")
"${apt[@]}" update
"${apt[@]}" install --download-only --no-install-recommends -y \
    "python$version" "libpython$version-dev" libgomp1 libstdc++6
for package in "$work"/apt/archives/*.deb; do dpkg -x "$package" "$system"; done
pip install --quiet --target "$work/packages" --only-binary :all: \
    --platform manylinux_2_28_aarch64 --platform manylinux2014_aarch64 \
    numpy pillow loky pytest hypothesis

_PYTHON_HOST_PLATFORM=linux-aarch64 SETUPTOOLS_EXT_SUFFIX=.so \
    CC=aarch64-linux-gnu-gcc LDSHARED="aarch64-linux-gnu-gcc -shared" \
    CFLAGS="-I$system/usr/include/python$version -idirafter $system/usr/include" build_copy

emulated=(qemu-aarch64 -L "$system" -E PYTHONPATH="$work/packages" "$system/usr/bin/python$version")
"${emulated[@]}" -c "import imgops; assert imgops.info()['isa'] == 'neon'"
same_bytes "${emulated[@]}"
# Tests that start another interpreter cannot run here.
"${emulated[@]}" -m pytest -q "${operation_tests[@]}" tests/core tests/pil/test_same_as_stock.py \
    --ignore tests/core/test_runtime.py --ignore tests/resample/test_weights.py
