"""Scans that fail or are stopped, and ranks that see different files."""

import html
import json
import shutil

import h5py
import musr_files as files
import pytest
from conftest import ROOT


@pytest.fixture
def scan(granary):
    (granary.folder / "run.mdu").write_bytes(files.mdu(files.simulated()))
    (granary.folder / "good.msr").write_text(files.msr())
    (granary.folder / "failed.msr").write_text(files.msr().replace("Asy 0.2 0.01", "Asy 0 0"))
    (granary.folder / "lost.msr").write_text(files.msr(source="absent A B MUD"))
    (granary.folder / "unfitted.msr").write_text(files.msr(commands="HESSE"))


def shown_and_reported(granary, name):
    granary.run("report", name, "-o", "page.html")
    return granary.run("show", name).stdout, html.unescape((granary.folder / "page.html").read_text())


def test_a_scan_counts_only_its_sound_fits_as_converged(granary, scan):
    done = granary.run("fit", "good.msr", "failed.msr", "lost.msr", "unfitted.msr", "-o", "out.h5", status=1)
    sentence = "1 of the scan's 4 fits converged; 1 failed; 1 could not be read or did not run; 1 did not ask for a"
    for text in [done.stdout, *shown_and_reported(granary, "out.h5")]:
        assert sentence in text and "passed verification" not in text
    answer = granary.json("show", "out.h5")["answer"]
    assert [answer[f"files_{key}"] for key in ["given", "converged", "failed"]] == [4, 1, 2]


def test_a_fit_that_failed_after_its_minimum_does_not_count_as_converged(granary, scan):
    """Format 1 stored a failure of MINOS so."""
    files = granary.answer("fit", "good.msr", "good.msr")["files"]
    files[1]["failure"] = "line 30: MINOS found no interval for Rate"
    shutil.copy(ROOT / "tests/program/stored/1/fit.h5", granary.folder / "old.h5")
    with h5py.File(granary.folder / "old.h5", "r+") as file:
        file.attrs["answer"] = json.dumps({"files": files})
    for text in shown_and_reported(granary, "old.h5"):
        assert "1 of the scan's 2 fits converged; 1 failed" in text and "passed verification" not in text


def test_a_signal_keeps_the_finished_fits_of_a_scan(granary, scan):
    """The log is more than a pipe holds, so the scan cannot end before its signal is sent."""
    inputs = [f"{k}.msr" for k in range(300)]
    for name in inputs:
        (granary.folder / name).write_text(files.msr())
    (granary.folder / "new").mkdir()
    record = granary.stopped("fit", *inputs, "--msr-out", "new", "-o", "out.h5",
                             at="scan, file 3 of 300, 2.msr.* left$")
    finished = record["answer"]["files_converged"]
    assert 2 <= finished < 300 and f"go on from {finished}.msr" in record["failures"][0]
    assert [file["converged"] for file in record["answer"]["files"]] == [k < finished for k in range(300)]
    assert {path.name for path in (granary.folder / "new").iterdir()} == set(inputs[:finished])
    with h5py.File(granary.folder / "out.h5") as file:
        assert len(file["files"]) == finished
    assert f"{finished} of the scan's 300 fits converged" in granary.run("show", "out.h5").stdout


def other_event(path):
    with h5py.File(path, "r+") as file:
        file["gen/p4"][7, 0, 0] += 1e-3


def replacing(old, new):
    return lambda path: path.write_text(path.read_text().replace(old, new))


@pytest.mark.parametrize("words, name, change", [
    (["fit", "precession.msr"], "precession.msr", replacing("fit             0       8", "fit 0 4")),
    (["fit", "precession.msr"], "precession.nemu", replacing(" 12", " 13")),
    (["amplitude", "-c", "model.cfg"], "dalitz.cfg", replacing(" real", "")),
    (["amplitude", "-c", "model.cfg"], "dalitz-events.h5", other_event),
    (["amplitude", "-c", "model.cfg"], None, None)], ids=["msr", "run", "included cfg", "events", "copies"])
def test_ranks_must_read_the_same_files(granary, words, name, change):
    for folder in [granary.folder, granary.folder / "node"]:
        folder.mkdir(exist_ok=True)
        (folder / "model.cfg").write_text("include dalitz.cfg")
        for example in ["precession.msr", "precession.nemu", "dalitz.cfg", "dalitz-events.h5"]:
            shutil.copy(ROOT / "examples" / example, folder)
    both = [*words, ":", "-n", 1, "-wdir", granary.folder / "node", granary.program, *words]
    if change:
        change(granary.folder / "node" / name)
        without_waiting = {"OMPI_MCA_odls_base_sigkill_timeout": "0"}
        assert "not the same as for rank 0" in granary.refusal(*both, ranks=1, env=without_waiting)
    else:
        granary.run(*both, ranks=1)
