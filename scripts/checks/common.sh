# Sourced by the checks. They need an environment with `pip install -e ".[test,checks]"`.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# Build a copy of the checkout with the caller's CC and flags, and move into it.
build_copy() {
    local copy
    copy=$(mktemp -d -p "$work")
    git -C "$root" ls-files -z --cached --others --exclude-standard |
        tar -C "$root" --null --ignore-failed-read -cT - | tar -xC "$copy"
    cd "$copy"
    python setup.py build_ext --inplace >build.log 2>&1 || { tail -40 build.log; return 1; }
}

# Fail unless the command, an interpreter in the current copy, gives the checkout's bytes.
same_bytes() {
    diff <(cd "$root" && python -m scripts.checks.digests) <("$@" -m scripts.checks.digests)
    echo "same bytes: $*"
}
