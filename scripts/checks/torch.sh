#!/usr/bin/env bash
# Test tensors, and a DataLoader with forked and spawned workers. PyTorch is installed for this alone.
source "$(dirname "$0")/common.sh"

python -c "import torch" 2>/dev/null || pip install --quiet --no-warn-conflicts --target "$work" torch
export PYTHONPATH="$work"
cd "$root"
python -c "import torch; print('PyTorch', torch.__version__)"
python -m pytest -q tests/core/test_tensors.py
