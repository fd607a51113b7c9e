#!/usr/bin/env bash
# Build and test with the newest Python for which the dependencies have wheels, and their newest
# versions. Needs micromamba, to get that Python from conda-forge.
source "$(dirname "$0")/common.sh"

# Cython is capped as in pyproject.toml, since views.h depends on its internals.
packages=("Cython>=3.3,<3.4" setuptools numpy pillow loky tqdm tifffile imagecodecs isal zlib-ng
    pillow-heif scipy "dask[distributed,array]" hypothesis pytest pytest-xdist)
interpreter=python
for wanted in python python=3.14 python=3.13 python=3.12; do
    if micromamba create --quiet --yes --prefix "$work/$wanted" -c conda-forge "$wanted" pip &&
        "$work/$wanted/bin/python" -m pip install --quiet --dry-run --only-binary :all: "${packages[@]}"; then
        interpreter=$work/$wanted/bin/python
        break
    fi
done
"$interpreter" -m venv "$work/environment"
source "$work/environment/bin/activate"
pip install --quiet "${packages[@]}"

copy_checkout
pip install --quiet --no-build-isolation -e .
python --version
pip list 2>/dev/null | grep -iE '^(numpy|pillow|scipy|tifffile|imagecodecs|dask)'
export IMGOPS_REQUIRE_KNOWN_PILLOW=1 # or a new Pillow would skip the drop-in's tests, and pass
python -m pytest -q -n auto --ignore tests/manual --ignore tests/test_peers.py \
    --ignore tests/ndimage/test_scikit_image.py "$@"
