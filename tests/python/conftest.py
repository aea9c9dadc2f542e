"""The module is found through PYTHONPATH, and the program that it is compared with through GRANARY."""

import json
import os
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np
import pytest

import granary

ROOT = Path(__file__).resolve().parents[2]
ON_GPU = granary._core.device_kind != 1
os.environ.setdefault("MPLBACKEND", "agg")
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")


class OnlyDlpack:
    """To a CPU build, this is what a GPU's array is to a GPU build."""

    def __init__(self, array):
        self.array = np.asarray(array)

    def __dlpack__(self, **options):
        return self.array.__dlpack__(**options)

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()


def to_device(array):
    return pytest.importorskip("cupy").asarray(array) if ON_GPU else OnlyDlpack(array)


def to_host(array):
    return array.get() if hasattr(array, "get") else array


def pytest_configure(config):
    config.addinivalue_line("filterwarnings", "error::granary.GranaryWarning")


@pytest.fixture(autouse=True)
def surroundings(tmp_path_factory, tmp_path, monkeypatch):
    """Each test has a folder of its own."""
    monkeypatch.setenv("GRANARY_TUNE_DIR", str(tmp_path_factory.getbasetemp() / "tuning"))
    monkeypatch.setenv("PYTHONPATH", str(Path(granary.__file__).resolve().parents[1]))
    monkeypatch.chdir(tmp_path)
    (tmp_path / "examples").symlink_to(ROOT / "examples")


@pytest.fixture
def random():
    return np.random.default_rng(21)


def program(*words):
    """The JSON of the program."""
    path = os.environ.get("GRANARY", ROOT / "build/openmp/bin/granary")
    if not os.path.exists(path):
        pytest.skip("the program is not built")
    return json.loads(subprocess.run([path, *map(str, words), "--json"], stdout=subprocess.PIPE).stdout)


def python(script, status=0):
    """Runs a script in a process of its own, which must be silent on standard error."""
    done = subprocess.run([sys.executable, "-c", "import numpy as np, granary\n" + textwrap.dedent(script)],
                          capture_output=True, text=True, timeout=60)
    assert (done.returncode, done.stderr) == (status, "")
    return done.stdout
