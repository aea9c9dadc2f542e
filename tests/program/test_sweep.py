"""Real sweeps, and the histories that solvers keep for the report."""

import csv
import math
import re
import subprocess
import sys

import numpy as np
import pytest
from conftest import ROOT


def count(rate):
    return math.prod(int(extent) for extent in rate["size"].split("x"))


def test_sweep_has_ceilings_and_each_kernel_at_growing_sizes(granary, on_gpu):
    result = granary.json("sweep", "--budget", "7s", "--no-tune", "--repeat", 1, "-o", "out.h5")
    rates = result["results"]
    assert all(rate["verified"] and rate["value"] > 0 for rate in rates)
    assert {(rate["name"], rate["precision"]) for rate in rates} >= {
        ("ceiling.memory", "f64"), ("ceiling.arithmetic", "f32"), ("ceiling.arithmetic", "f64"),
        ("ceiling.product", "f32"), ("ceiling.product", "f64"), ("ceiling.launch", "f64"),
        ("ceiling.to_device_pageable", "bytes"), ("ceiling.from_device_pageable", "bytes")}
    curves = {}
    for rate in rates:
        if "job" in rate:
            curves.setdefault(rate["name"], []).append(rate)
            assert rate["end_to_end_seconds"] == rate["job_seconds"] + rate["transfer_seconds"]
            assert (rate["transfer_seconds"] > 0) == on_gpu
            assert not on_gpu or result["answer"]["pinned_transfer_seconds"][rate["name"]][rate["size"]] > 0
    assert set(curves) >= {"stream.triad", "nbody.interactions", "jacobi.updates", "fit.bins", "lu.factor",
                           "fft.forward", "wilson.dslash", "amplitude.events"}
    for curve in curves.values():
        assert all(1.3 < count(b) / count(a) <= 8 for a, b in zip(curve, curve[1:]))

    # Where a sample is one job, the two take equally long.
    for name in ["nbody.interactions", "jacobi.updates", "lu.factor"]:
        assert curves[name][-1]["job_seconds"] == pytest.approx(curves[name][-1]["seconds"][0])
    bodies, field, matrix = (curves[name][0] for name in ["nbody.interactions", "jacobi.updates", "lu.factor"])
    assert bodies["real_flops"] == 19 * 4 * count(bodies) ** 2 and bodies["input_bytes"] == 7 * 4 * count(bodies)
    assert field["real_flops"] == 4 * 100 * 14**2 and field["output_bytes"] == 8 * 16**2
    assert matrix["matrix_product"] and matrix["real_flops"] == pytest.approx(2 * count(matrix) ** 3 / 3)

    assert granary.json("show", "out.h5") == result
    rows = list(csv.DictReader(granary.run("show", "out.h5", "--csv").stdout.splitlines()))
    assert [float(row["end_to_end_seconds"] or 0) for row in rows] == [r.get("end_to_end_seconds", 0) for r in rates]
    assert re.search(r"Share of the roofline(.*\n)+lu.factor +[\d.]+%", granary.run("show", "out.h5").stdout)


def test_ranks_agree_on_the_sizes_when_the_budget_is_spent(granary):
    result = granary.json("sweep", "--only", "jacobi,lu", "--budget", "0.001", "--repeat", 1, "--precision", "f32",
                          ranks=2)
    swept = [(r["name"], r["size"], r["rank"], r["precision"]) for r in result["results"] if "job" in r]
    assert swept == [("jacobi.updates", "16x16", -1, "f32"), *(("lu.factor", "32", rank, "f32") for rank in [0, 1])]
    assert result["answer"]["ended_by"] == {"jacobi": "budget", "lu": "budget"}


def test_a_point_that_falls_off_its_curve_is_measured_again(planted, on_gpu):
    """The device becomes ten times slower a few sizes after the ceilings, which take 6 simulated seconds on a CPU."""
    if on_gpu:
        pytest.skip("the fault is timed for a CPU's ceilings")
    result = planted(fault="slow", clock=1e-2, after=6.6).stopped(
        "sweep", "--only", "stream", "--budget", "1h", "--repeat", 1, "--no-tune", at="of 21 again")
    curve = [rate for rate in result["results"] if "job" in rate]
    assert [count(rate) for rate in curve] == [2**(8 + k) for k in range(len(curve))]
    fallen = [b for a, b in zip(curve, curve[1:]) if b["value"] < 0.8 * a["value"]]
    again = {point["size"]: point for point in result["answer"]["measured_again"]}
    assert len(fallen) == 1 and len(again) == len(result["answer"]["measured_again"])
    point = again[fallen[0]["size"]]
    assert fallen[0]["value"] == pytest.approx(max(point["first"], point["second"]))


def test_sweep_refuses_what_it_cannot_do(granary):
    assert "granary pingpong" in granary.refusal("sweep", "--only", "pingpong")
    assert "there is no kernel 'lux'" in granary.refusal("sweep", "--only", "lux")
    assert "--budget" in granary.refusal("sweep", "--budget", "soon")


def test_sweeps_count_the_work_that_is_really_done(granary):
    """On a fresh sweep, which a signal ends once its grids are large enough for fused sweeps."""
    record = granary.stopped("sweep", "--only", "jacobi,nbody", "--budget", "1h", "--no-tune", "--repeat", 1, "-o",
                             "out.h5", at="jacobi, size 15 of")
    assert record["answer"]["ended_by"]["jacobi"] == "signal" and granary.json("show", "out.h5") == record
    depths = set()
    for rate in record["results"]:
        if rate["name"] == "jacobi.updates":
            fused = re.match(r"fused(\d+)", rate["shape"])
            depths.add(depth := int(fused[1]) if fused else 1)
            # Each pass reads and writes the grid once, and the last of the 100 sweeps has a pass of its own.
            points = math.prod(int(extent) - 2 for extent in rate["size"].split("x"))
            assert rate["real_bytes"] == pytest.approx(16 * points * (math.ceil(99 / depth) + 1))
        if rate["name"] == "nbody.interactions":
            flops_per_pair = 13.5 if "mutual" in rate["shape"] else 19
            assert rate["real_flops"] == pytest.approx(4 * count(rate) ** 2 * flops_per_pair)
    assert min(depths) == 1 < max(depths)


def test_histories_hold_what_shorter_runs_end_with(granary):
    plate = ["jacobi", "-i", "examples/heated-plate.h5"]
    final = granary.answer(*plate, "--iterations", 90, "-o", "plate.h5")["residual"]
    history = dict(granary.read("plate.h5", "residual_history"))
    assert history[90] == final and history[16] == granary.answer(*plate, "--iterations", 16)["residual"]
    granary.run("jacobi", "-i", "plate.h5", "--iterations", 4, "-o", "plate.h5")
    assert list(granary.read("plate.h5", "residual_history")[:, 0]) == [91, 94]

    orbit = ["nbody", "-i", "examples/figure-eight.h5", "--dt", 0.05]
    whole = granary.answer(*orbit, "--steps", 401, "-o", "orbit.h5")
    times, energies = granary.read("orbit.h5", "energy_history").T
    assert times == pytest.approx(0.05 * np.array([*range(0, 401, 3), 401]))
    assert [energies[0], energies[-1]] == [whole["energy_start"], whole["energy_end"]]
    assert energies[2] == pytest.approx(granary.answer(*orbit, "--steps", 6)["energy_end"], rel=1e-13)


def test_the_manuals_python_runs(granary):
    pytest.importorskip("pandas")
    code = "\n".join(re.findall(r"```python\n(.*?)```", (ROOT / "docs/h5py.md").read_text(), re.DOTALL))
    done = subprocess.run([sys.executable, "-c", code], cwd=granary.folder, capture_output=True, text=True)
    assert done.returncode == 0 and "nbody.interactions" in done.stdout, done.stderr
