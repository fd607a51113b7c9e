#!/usr/bin/env bash
# Build another commit. Require its bytes from every operation on every instruction set, and from
# the command on every format. With a second argument, "time", also run the benchmark beside it.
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

digests=$root/scripts/checks/batch_digests.py
PYTHONPATH=$PWD python "$digests" "$work/folder" >"$work/digests"
PYTHONPATH=$root python "$digests" "$work/folder" | diff "$work/digests" -
echo "same bytes: the command, in $(grep -c written "$work/digests") outputs"

if [[ ${2:-} == time ]]; then
    cd "$root"
    python -m scripts.benchmark --against "$work/other"
fi
