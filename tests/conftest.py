import os
import subprocess
import sys

import pytest

# Test processes already fill the cores.
os.environ.setdefault("OMP_NUM_THREADS", "1")

WARM_UP = """
import sxcs
sxcs.SXCSClassifier(trials=300).fit(*sxcs.problems.make("light-sensors").table(200, 0))
sxcs.XCS.for_problem("multiplexer-6", preset="classic").train("multiplexer-6", 300)
"""


@pytest.hookimpl(tryfirst=True)
def pytest_sessionstart(session):
    """Compile the main kernels once, before xdist's workers all race to write them to the cache.

    A fault here is left for the tests to report.
    """
    if session.config.getoption("numprocesses", None):
        subprocess.run([sys.executable, "-c", WARM_UP], capture_output=True, check=False)
