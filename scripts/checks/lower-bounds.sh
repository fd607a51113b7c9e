#!/usr/bin/env bash
# Run the tests with the oldest version that pyproject.toml allows of each run-time dependency.
source "$(dirname "$0")/common.sh"
cd "$root"

mapfile -t oldest < <(python - <<'PYTHON'
import pathlib, tomllib
project = tomllib.loads(pathlib.Path("pyproject.toml").read_text())["project"]
extras = project["optional-dependencies"]
for requirement in project["dependencies"] + extras["dask"] + extras["heif"] + extras["scipy"]:
    print(requirement.replace(">=", "=="))
PYTHON
)
pip install --quiet --no-warn-conflicts --target "$work/oldest" "${oldest[@]}"
echo "${oldest[*]}"
PYTHONPATH="$work/oldest" python -m pytest -q -n auto --ignore tests/manual --ignore tests/test_peers.py \
    --ignore tests/ndimage/test_scikit_image.py "$@"
