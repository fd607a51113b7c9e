#!/usr/bin/env bash
# Run Pillow's own tests, from its source distribution, after imgops.pil.install().
source "$(dirname "$0")/common.sh"
cd "$work"

version=$(python -c "import PIL; print(PIL.__version__)")
pip download --quiet --no-deps --no-binary pillow "pillow==$version"
tar -xf pillow-*.tar.gz --strip-components 1
echo "import imgops.pil; imgops.pil.install()" >install_imgops.py

# These tests count the images that Pillow allocates on its way.
python -m pytest -q -p install_imgops Tests/test_image_{resize,resample,reduce,thumbnail,filter}.py \
    Tests/test_image_{transform,rotate,transpose,convert,paste}.py Tests/test_image.py \
    Tests/test_{imageops,imageops_usm,imagechops,imageenhance,box_blur,color_lut}.py \
    -k "not TestCoreResamplePasses"
