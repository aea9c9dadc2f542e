"""One record of warnings and failures, which every form of output shows alike; progress; signals in the suite."""

import html
import json
import shutil
import signal
import subprocess

import h5py
import numpy as np
import pytest
from conftest import ROOT

PEAK = ["fit", "-i", "examples/spectrum.h5", "--model", "h*gauss(x,m,s)+b", "--start", "h=100,m=660,s=10,b=10"]


def problem(granary, kind):
    """A command, its exit code, and how many warnings and failures it has at least."""
    if kind == "sound":
        return ["lu", "-i", granary.write(A=np.eye(3), b=np.ones(3))], 0, 0, 0
    if kind == "warning":
        return [*PEAK, "--limit", "b=:12"], 0, 1, 0
    if kind == "singular":
        return ["lu", "-i", granary.write(A=np.ones((3, 3)), b=np.ones(3))], 1, 0, 1
    assert kind == "no minimum"
    return ["fit", "-i", "examples/spectrum.h5", "--model", "a*b+c*x", "--start", "a=1,b=2,c=0"], 1, 0, 1


def page_text(granary, *files):
    granary.run("report", *files, "-o", "page.html")
    return html.unescape((granary.folder / "page.html").read_text())


@pytest.mark.parametrize("kind", ["sound", "warning", "singular", "no minimum"])
def test_every_output_gives_the_same_warnings_and_failures(granary, kind):
    words, status, warnings, failures = problem(granary, kind)
    record = granary.json(*words, "-o", "out.h5", status=status)
    assert len(record["warnings"]) >= warnings and len(record["failures"]) >= failures
    assert bool(record["failures"]) == (status != 0)
    assert granary.json("show", "out.h5") == record
    with h5py.File(granary.folder / "out.h5") as file:
        assert all(file.attrs[key].splitlines() == record[key] for key in ["warnings", "failures", "advice"])

    done = granary.run(*words, status=status)
    assert [line for line in done.stderr.splitlines() if line.startswith("granary: ")] == [
        *(f"granary: warning: {text}" for text in record["warnings"]),
        *(f"granary: {text}" for text in record["failures"])]
    page = page_text(granary, "out.h5")
    for shown in [done.stdout, granary.run("show", "out.h5").stdout, granary.run("show", "out.h5", "--csv").stderr,
                  page]:
        assert all(text in shown for text in record["warnings"] + record["failures"])
    assert ("passed verification" in page) == (status == 0)

    # The answer comes first, and "verified" is not the last word under one that is of no use.
    lines = done.stdout.splitlines()
    assert lines[-1].startswith(record["results"][-1]["name"]) and "thread" not in lines[0] and lines[0]
    assert lines[-1].endswith("FAILED" if status else "yes")


def test_remarks_come_once_where_both_streams_go_to_one_place(granary):
    words, *_ = problem(granary, "warning")
    done = subprocess.run(granary.command(*words), cwd=granary.folder, env=granary.environment, text=True,
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT, check=True)
    assert done.stdout.count("ended on its limit") == 1


def test_a_new_output_does_not_inherit_the_remarks_of_its_input(granary):
    assert granary.json(*PEAK, "--limit", "b=:12", "-o", "out.h5")["warnings"]
    granary.run("fit", "-i", "out.h5", "-o", "out.h5", *PEAK[3:], "--limit", "b=:100")
    assert granary.json("show", "out.h5")["warnings"] == []


def test_advice_on_measuring_is_no_warning(granary):
    done = granary.run("stream", "-n", 1000, "--json")
    record = json.loads(done.stdout)
    assert record["warnings"] == record["failures"] == [] and "warning" not in done.stderr
    assert any("cache" in text and f"advice: {text}" in done.stderr for text in record["advice"])
    assert "advice" not in granary.run("stream", "-n", 1000, "-o", "out.h5").stdout
    assert all(f"advice: {text}" in granary.run("show", "out.h5").stdout for text in record["advice"])


def test_remarks_stay_text_in_the_report(granary):
    shutil.copy(ROOT / "examples/precession.nemu", granary.folder)
    text = (ROOT / "examples/precession.msr").read_text()
    (granary.folder / "<b>.msr").write_text(text.replace("MINIMIZE", "").replace("MINOS", ""))
    warning = granary.json("fit", "<b>.msr", "-o", "out.h5")["warnings"][-1]
    assert "<b>.msr" in warning and warning in page_text(granary, "out.h5")
    assert "<b>" not in (granary.folder / "page.html").read_text()


def test_format_1_gives_the_failures_that_its_answer_shows(granary):
    shutil.copy(ROOT / "tests/program/stored/1/jacobi.h5", granary.folder / "old.h5")
    assert granary.json("show", "old.h5")["failures"] == []
    with h5py.File(granary.folder / "old.h5", "r+") as file:
        file.attrs["answer"] = json.dumps({**json.loads(file.attrs["answer"]), "converged": False})
    (failure,) = granary.json("show", "old.h5")["failures"]
    page = page_text(granary, "old.h5")
    assert "did not converge" in failure and page.count(failure) == 1 and "passed verification" not in page


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_burn_in_logs_its_progress_and_a_signal_keeps_its_rounds(granary, number):
    record = granary.stopped("run", "--size", "small", "--only", "stream", "--duration", "10m", "--repeat", 1, "-o",
                             "out.h5", at=r"^\[ +\d+ s\] +\d+% burn-in, round 2.*; about (9|10) min left$", by=number)
    assert number.name in record["failures"][0]
    assert record["answer"]["burn_in"]["rounds"] >= 1 and granary.json("show", "out.h5") == record
