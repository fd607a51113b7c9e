#!/usr/bin/env bash
# Build the Windows wheel on Linux, install it into a Windows Python, and run the tests under Wine,
# or those named. The wheel stays in dist/. Needs micromamba, and Debian's wine, wine64 and
# gcc-mingw-w64-x86-64-posix. WINDOWS_HOME names a folder in which to keep the rest between runs.
source "$(dirname "$0")/common.sh"

home=${WINDOWS_HOME:-$work}
packages=$home/python/Lib/site-packages
install=(pip install --quiet --no-warn-conflicts --no-compile --upgrade --only-binary :all:
    --platform win_amd64 --target "$packages")

# Wine's own UCRT lacks functions that NumPy calls, so Microsoft's is taken from beside Python.
export WINEPREFIX=$home/wine WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml,winedbg.exe=;ucrtbase=n,b'
export WINEPATH="Z:$home/python;Z:$home/python/Library/bin" LANG=C.UTF-8
if [[ ! -e $home/ready ]]; then
    micromamba create --quiet --yes --platform win-64 -p "$home/python" -c conda-forge "python=$python_version"
    rm -f "$home/python/DLLs/_wmi.pyd" # it aborts under Wine
    "${install[@]}" numpy pillow loky tqdm colorama psutil tifffile imagecodecs isal zlib-ng \
        pillow-heif scipy scikit-image "dask[distributed,array]" hypothesis pytest pytest-xdist
    # Dask waits for Windows's coarse clock to repeat a time, which Wine's never does.
    sed -i 's/^if WINDOWS/if False/' "$packages/distributed/metrics.py"
    wine wineboot --init
    wine winecfg -v win10
    touch "$home/ready"
fi

cd "$root"
mkdir -p "$home/source"
git ls-files -z --cached --others --exclude-standard | tar --null --ignore-failed-read -cT - |
    tar -xC "$home/source"
cd "$home/source"
_PYTHON_HOST_PLATFORM=win-amd64 SETUPTOOLS_EXT_SUFFIX=".cp${python_version/./}-win_amd64.pyd" \
    CC=x86_64-w64-mingw32-gcc-posix CFLAGS="-I$home/python/include" \
    LDSHARED="x86_64-w64-mingw32-gcc-posix -shared $home/python/python${python_version/./}.dll" \
    pip wheel --quiet --no-deps --no-build-isolation --wheel-dir "$work/wheel" .
mkdir -p "$root/dist"
cp "$work"/wheel/*.whl "$root/dist"
"${install[@]}" --no-deps "$work"/wheel/*.whl

# Each C runtime has a heap of its own, so a module must allocate and free with only one.
find "$packages/imgops" -name '*.pyd' | while read -r module; do
    heaps=$(x86_64-w64-mingw32-objdump -p "$module" |
        awk '/DLL Name/ { dll = $3 } $NF ~ /^(malloc|calloc|realloc|free)$/ { print dll }' | sort -u)
    [[ $heaps != *$'\n'* ]] || { echo "$module uses two heaps"; exit 1; }
done

# Away from the source, so that it is the wheel that is tested.
rm -rf "$home/tests"
mkdir "$home/tests"
cp -r data docs scripts tests ./*.md LICENSE pyproject.toml "$home/tests"
cd "$home/tests"
on_windows() { wine "$home/python/python.exe" "$@" </dev/null 2>&1 | tr -d '\r'; }
same_bytes on_windows
(($#)) || set -- --ignore tests/test_peers.py --ignore tests/manual/test_types.py
on_windows -m pytest -q -n auto -rs "$@"
