# Sourced by the checks. They need an environment with `pip install -e ".[test,checks]"`.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
work=$(mktemp -d)
python_version=$(python -c "import sys; print('%d.%d' % sys.version_info[:2])")
trap 'rm -rf "$work"' EXIT

# A folder with kernels is an operation, unless it is in a higher layer. Each has a folder of tests.
mapfile -t operation_tests < <(
    cd "$root" && printf '%s\n' imgops/[!_]*/kernels | grep -vE '/(batch|ndimage|pil)/' |
        sed 's|imgops|tests|; s|/kernels||'
)

build() {
    python setup.py build_ext --inplace >build.log 2>&1 || { tail -40 build.log; return 1; }
}

# Move into a new copy of the checkout.
copy_checkout() {
    local copy
    copy=$(mktemp -d -p "$work")
    git -C "$root" ls-files -z --cached --others --exclude-standard |
        tar -C "$root" --null --ignore-failed-read -cT - | tar -xC "$copy"
    cd "$copy"
}

# Build one, with the caller's CC and flags.
build_copy() {
    copy_checkout
    build
}

# Fail unless the command, an interpreter in the current copy, gives the checkout's bytes.
same_bytes() {
    (cd "$root" && python -m scripts.checks.digests) >"$work/digests"
    "$@" -m scripts.checks.digests | diff "$work/digests" -
    echo "same bytes: $* ${IMGOPS_ISA:-}"
}
