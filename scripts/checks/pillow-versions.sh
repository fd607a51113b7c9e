#!/usr/bin/env bash
# Compare the drop-in with each of these versions of Pillow, or with those named.
source "$(dirname "$0")/common.sh"
cd "$root"

for version in ${*:-11.0 11.1 11.2 11.3 12.0 12.1 12.2 12.3 13.0}; do
    pip install --quiet --no-warn-conflicts --target "$work/$version" "pillow==$version.*"
    export PYTHONPATH="$work/$version"
    python -c "import PIL; print('Pillow', PIL.__version__)"
    python -m pytest -q -n auto tests/pil tests/core/test_images.py tests/test_known_traps.py
done
