#!/usr/bin/env bash
# Build another commit. Require its bytes on every instruction set, and run the compatibility test
# on it. With a second argument, "time", also run the benchmark beside it.
source "$(dirname "$0")/common.sh"

git clone --quiet --no-checkout "$root" "$work/other"
cd "$work/other"
git checkout --quiet "$(git -C "$root" rev-parse "${1:?name a commit}")"
build
# By the other commit's list of results, since it may lack functions that the checkout has.
digests=$PWD/scripts/checks/digests.py
for isa in $(python -c "import imgops; print(*imgops.info()['isas'])"); do
    IMGOPS_ISA=$isa PYTHONPATH=$PWD python "$digests" >"$work/digests"
    IMGOPS_ISA=$isa PYTHONPATH=$root python "$digests" | diff "$work/digests" -
    echo "same bytes: $isa"
done

if [[ -f $root/tests/compatibility/releases/$1.json ]]; then
    cp -r "$root/tests/compatibility" tests
    python -m pytest -q tests/compatibility -k "$1"
fi

if [[ ${2:-} == time ]]; then
    cd "$root"
    python -m scripts.benchmark --against "$work/other"
fi
