import os
import subprocess
import sys
import textwrap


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
