"""Runs the program that the variable GRANARY names, in a temporary folder."""

import copy
import json
import os
import re
import shlex
import shutil
import signal
import subprocess
from pathlib import Path

import h5py
import pytest
from browser import Browser

ROOT = Path(__file__).resolve().parents[2]


class Granary:
    def __init__(self, folder):
        self.folder = folder
        self.program = os.path.abspath(os.environ.get("GRANARY", ROOT / "build/openmp/bin/granary"))
        self.faults = Path(os.environ.get("GRANARY_FAULTS", ROOT / "build/openmp/tests/faults")).resolve()
        self.environment = {**os.environ, "GRANARY_TUNE_DIR": str(folder / "tuning"), "GRANARY_TELEMETRY": "off"}

    def stand_in(self, library="nvml", **settings):
        """The `env` for a stand-in for "nvml" or "rocm". tests/faults/stand_in_gpu.hpp lists the settings."""
        path = os.pathsep.join(filter(None, [str(self.faults), os.environ.get("LD_LIBRARY_PATH")]))
        return {"GRANARY_TELEMETRY": library, "LD_LIBRARY_PATH": path,
                **{f"STAND_IN_{name.upper()}": str(value) for name, value in settings.items()}}

    def command(self, *words, ranks=None):
        launcher = [os.environ.get("GRANARY_MPIEXEC", "mpiexec"), "-n", ranks] if ranks else []
        return [str(word) for word in [*launcher, self.program, *words]]

    def run(self, *words, status=0, ranks=None, env=None, **options):
        done = subprocess.run(
            self.command(*words, ranks=ranks), cwd=self.folder, env={**self.environment, **(env or {})},
            stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace", timeout=600, **options)
        assert done.returncode == status, done.stdout + done.stderr
        return done

    def json(self, *words, **options):
        return json.loads(self.run(*words, "--json", **options).stdout)

    def answer(self, *words, **options):
        result = self.json(*words, **options)
        assert options.get("status") or all(rate["verified"] for rate in result["results"])
        return result["answer"]

    def refusal(self, *words, status=2, **options):
        """The message, which comes once and without a result."""
        done = self.run(*words, status=status, **options)
        lines = [line for line in done.stderr.splitlines() if line.startswith("granary: ") and "warning: " not in line]
        assert len(lines) == 1 and "verified" not in done.stdout, done.stdout + done.stderr
        return lines[0]

    def stopped(self, *words, at, by=signal.SIGTERM):
        """The JSON of a job that gets a signal once a line of its progress matches the pattern `at`."""
        with subprocess.Popen(self.command(*words, "--json"), cwd=self.folder, text=True, stdout=subprocess.PIPE,
                              stderr=subprocess.PIPE, env={**self.environment, "GRANARY_PROGRESS_SECONDS": "0"}) as job:
            assert any(re.search(at, line) for line in job.stderr), f"no line matches {at}"
            job.send_signal(by)
            output, errors = job.communicate()
        assert job.returncode == 128 + by, errors
        return json.loads(output)

    def write(self, name="in.h5", **datasets):
        with h5py.File(self.folder / name, "w") as file:
            file.update(datasets)
        return name

    def read(self, name, dataset):
        with h5py.File(self.folder / name) as file:
            return file[dataset][()]


@pytest.fixture
def granary(tmp_path):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    return Granary(tmp_path)


@pytest.fixture
def on_gpu(granary):
    return "OpenMP" not in granary.run("--version").stdout


@pytest.fixture
def planted(granary, on_gpu):
    """planted(fault="slow", rank=2) is a `granary` whose runs have that fault, on a simulated clock.

    tests/faults/planted.hpp lists the settings."""
    library = shlex.quote(str(granary.faults / "libplanted_faults.so"))
    script = granary.folder / "planted"
    script.write_text(f'#!/bin/sh\nLD_PRELOAD={library} exec {shlex.quote(granary.program)} "$@" '
                      f'--kokkos-tools-libs {library}\n')
    script.chmod(0o755)

    def with_settings(**settings):
        faulty = copy.copy(granary)
        faulty.program = str(script)
        # A GPU is held against the speed of its own memory, so its kernels must seem quick.
        settings = {"clock": 1e-5 if on_gpu else 5e-3, **settings}
        faulty.environment = {
            **granary.environment, **{f"PLANT_{name.upper()}": str(value) for name, value in settings.items()},
            "OMP_NUM_THREADS": "1", "CUDA_VISIBLE_DEVICES": "0", "ROCR_VISIBLE_DEVICES": "0",
            "ASAN_OPTIONS": granary.environment.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"}
        return faulty

    return with_settings


@pytest.fixture(scope="session")
def browser(tmp_path_factory):
    program = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not program:
        pytest.skip("Chromium is not installed")
    started = Browser(program, tmp_path_factory.mktemp("profile"))
    yield started
    started.close()


@pytest.fixture
def report(granary, browser):
    """Opens the report of some files, and returns its verdict. Its script must raise no error by the test's end."""
    def opened(*words, width=1280, scheme="light"):
        granary.run("report", *words, "-o", "page.html")
        browser.emulate(width, scheme)
        browser.open(granary.folder / "page.html")
        assert browser.complaints() == []
        assert not re.search(r"NaN|Infinity|undefined", browser.evaluate(
            "[...document.querySelectorAll('.plot')].map(plot => plot.innerHTML).join()"))
        return " ".join(browser.texts("#verdict p"))
    yield opened
    assert browser.of("Runtime.exceptionThrown") == []


@pytest.fixture
def reference():
    folder = Path(os.environ.get("GRANARY_REFERENCE_DATA", ROOT.parent / "shared/data"))
    if not folder.is_dir():
        pytest.skip("the reference data are absent; GRANARY_REFERENCE_DATA names their folder")
    return folder
