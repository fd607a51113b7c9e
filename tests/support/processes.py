import multiprocessing
import os
import subprocess
import sys
import textwrap

# Since Python 3.15 the list also has those that loky registers.
START_METHODS = sorted({"fork", "forkserver", "spawn"} & {*multiprocessing.get_all_start_methods()})


def run_python(code, *, check=True, **environment):
    """Run code in a new interpreter, with no imgops settings but those given."""
    inherited = {k: v for k, v in os.environ.items() if not k.startswith(("IMGOPS_", "OMP_"))}
    done = subprocess.run(
        [sys.executable, "-c", textwrap.dedent(code)],
        env=inherited | environment,
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert not (check and done.returncode), done.stderr
    return done
