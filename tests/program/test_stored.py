"""Files that earlier releases wrote. They must go on opening, whole."""

import json
import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest

STORED = Path(__file__).parent / "stored"
QUICK = ["--no-tune", "--repeat", 1]


def stored(pattern):
    paths = sorted(STORED.glob("*/" + pattern))
    assert paths, pattern
    return [pytest.param(path, id=f"{path.parent.name}-{path.stem}") for path in paths]


def test_the_current_format_has_stored_files(granary):
    granary.run("lu", "-n", 2, "-o", "out.h5")
    with h5py.File(granary.folder / "out.h5") as file:
        assert (STORED / str(file.attrs["format_version"]) / "lu.h5").exists()


@pytest.mark.parametrize("path", stored("*.h5"))
def test_results_are_shown_whole(granary, path):
    shown = granary.json("show", path)
    with h5py.File(path) as file:
        runs = [(name, run) for name, group in file.get("runs", {}).items() for run in group.values()]
        assert len(shown["results"]) == len(runs)
        for name, run in runs:
            rate, = (rate for rate in shown["results"] if rate["seconds"] == list(run["seconds"]))
            written = {key: value for key, value in run.attrs.items() if key != "order"}
            assert rate is shown["results"][run.attrs["order"]]
            assert rate["name"] == name and {key: rate[key] for key in written} == written
        assert shown["answer"] == json.loads(file.attrs["answer"])
        assert shown["provenance"] == {**file["provenance"].attrs, "ranks": [dict(file["provenance/ranks/0"].attrs)]}
    if runs:
        granary.run("report", path, "-o", "page.html")
        assert runs[0][0].split(".")[0] in (granary.folder / "page.html").read_text()


@pytest.mark.parametrize("path", stored("lu.h5"))
def test_a_system_is_solved_again(granary, path):
    granary.answer("lu", "-i", path, "-o", "out.h5", *QUICK)
    assert granary.read("out.h5", "x") == pytest.approx(granary.read(path, "x"), rel=1e-10)


@pytest.mark.parametrize("path", stored("fft.h5"))
def test_a_transform_is_undone(granary, path):
    granary.answer("fft", "-i", path, "--inverse", "-o", "out.h5", *QUICK)
    assert granary.read("out.h5", "data") == pytest.approx(np.fft.ifftn(granary.read(path, "data")), abs=1e-12)


@pytest.mark.parametrize("path", stored("fit.h5"))
def test_data_are_fitted_again(granary, path):
    again = granary.answer("fit", "-i", path, "--model", "a*exp(-x/t)+b", "--start", "a=50,t=10,b=20", *QUICK)
    assert again["statistic"] == pytest.approx(granary.json("show", path)["answer"]["statistic"], rel=1e-9)


@pytest.mark.parametrize("path", stored("*-checkpoint.h5"))
def test_a_checkpoint_ends_as_the_unbroken_run_did(granary, path):
    command = path.name.split("-")[0]
    shutil.copyfile(path, granary.folder / "out.h5")
    granary.answer(command, "--resume", "out.h5", *QUICK)
    dataset = {"nbody": "position", "jacobi": "u"}[command]
    whole = granary.read(path.with_name(command + ".h5"), dataset)
    assert granary.read(path, dataset) != pytest.approx(whole, abs=1e-6)
    assert granary.read("out.h5", dataset) == pytest.approx(whole, abs=1e-9)
