#!/usr/bin/env bash
# Install a wheel, a source distribution and a git URL outside the checkout, with each interpreter
# named, and run the main job. Builds what is committed.
source "$(dirname "$0")/common.sh"
cd "$work"
git clone --quiet "$root" clone
python -m build --sdist --outdir dist clone >/dev/null

for interpreter in "${@:-python}"; do
    rm -rf environment wheels repaired
    "$interpreter" -m venv environment
    pip=(environment/bin/pip --no-cache-dir --quiet)
    started=$SECONDS
    "${pip[@]}" wheel --no-deps --wheel-dir wheels dist/*.tar.gz
    echo "$("$interpreter" --version): built in $((SECONDS - started)) s"
    auditwheel repair --wheel-dir repaired wheels/*.whl 2>/dev/null
    du -h repaired/*.whl
    contents=$(python -m zipfile --list repaired/*.whl)
    grep -q imgops/py.typed <<<"$contents"
    grep -q imgops.libs/libgomp <<<"$contents" # its own runtime, and so its own wait policy
    grep -q imgops/rank/kernels/network.pyi <<<"$contents"

    for source in repaired/*.whl dist/*.tar.gz "git+file://$work/clone"; do
        "${pip[@]}" install "$source"
        environment/bin/imgops clone/data -o out --median 3 --resize 400x400 --multiply 1.1 --overwrite
        "${pip[@]}" uninstall --yes imgops
    done
done
