"""A fit names what it has guessed or ignored, and says nothing of ordinary input."""

import musr_files as files
import numpy as np
import pytest

COUNTS = files.simulated()
NEXUS = "run HIFI ISIS NEXUS"
DECAY = ["--model", "N*exp(-x/tau)", "--start", "N=4000,tau=2"]


def assert_warns(record, *parts):
    """Of each part, in this order, and of nothing else."""
    assert len(record["warnings"]) == len(parts), record["warnings"]
    assert all(part in warning for part, warning in zip(parts, record["warnings"])), record["warnings"]


@pytest.fixture
def fit(granary):
    (granary.folder / "run.mdu").write_bytes(files.mdu(COUNTS))

    def run(*words, nexus=None, **parts):
        if nexus:
            (granary.folder / "run.nxs").write_bytes(nexus)
            parts["source"] = NEXUS
        (granary.folder / "in.msr").write_text(files.msr(**parts))
        return granary.json("fit", "in.msr", *words)

    return run


def test_ordinary_files_get_no_warning(granary, fit):
    record = fit(run=files.HISTOGRAM + "\nlifetimecorrection\nmap 0 0 0", before_run="GLOBAL\nfit 0 8\nt0 100 104",
                 commands="SET BATCH\nSTRATEGY 1\nMINIMIZE\nMINOS\nSAVE\nEND RETURN\n\nFOURIER\nplot POWER")
    assert_warns(record)
    assert record["answer"]["without_effect"] == "FOURIER SAVE STRATEGY"
    assert_warns(granary.json("fit", "examples/precession.msr"))


@pytest.mark.parametrize("layout", [
    {}, {"version": 1}, {"attributes": {"t0_bin": "100"}}, {"time_zero": [0.0]}, {"first_good_bin": "n/a"},
    {"attributes": {"t0_bin": 101}, "time_zero": np.float32([100 * files.BIN_NS / 1000])}], ids=str)
def test_t0_comes_from_wherever_isis_keeps_it(fit, layout):
    record = fit(nexus=files.isis_nexus(COUNTS, **layout))
    assert_warns(record)
    phase = record["answer"]["parameters"]["Phase"]
    assert phase == pytest.approx(fit(run=files.HISTOGRAM + "\nt0 100")["answer"]["parameters"]["Phase"])


def test_each_guessed_t0_is_named(granary, fit):
    (granary.folder / "run.nemu").write_bytes(files.wkm(COUNTS))
    guess = [f"bin {row.argmax()} for histogram {k + 1}" for k, row in enumerate(COUNTS)]
    run = files.HISTOGRAM.replace("forward 1", "forward 1 3")
    source = "run MUE4 JPARC WKM"
    assert_warns(fit(source=source, run=run), f"t0 is guessed as the fullest bin: {guess[0]}, {guess[2]}.")
    assert_warns(fit(source=source, run=run + "\nt0 100"), f"fullest bin: {guess[2]}.")
    assert_warns(fit(source=source, run=run + "\nt0 100 98"))
    assert_warns(fit(source=f"run A B PSI-MDU\nADDRUN {source}"), "an `addt0` line")
    assert_warns(fit(nexus=files.isis_nexus(COUNTS, time_zero=[0.075])), "t0_bin of 100, which disagree")


def test_good_bins_and_dead_times_of_the_data_file_are_named_where_they_matter(fit):
    nexus = files.isis_nexus(COUNTS, attributes={"t0_bin": 100, "first_good_bin": 200}, dead_time=np.full(4, 1e-4))
    run = files.HISTOGRAM.replace("data 110 2990\n", "")
    assert_warns(fit(nexus=nexus, run=run), "but is good from 0.07812")
    assert_warns(fit(nexus=nexus, run=run.replace("fit 0.02", "fit 0.1")))
    lost = COUNTS[0].max() * 10 / (files.BIN_NS * 100_000)
    assert_warns(fit(nexus=files.isis_nexus(COUNTS, dead_time=[0.01, 1, 1, 1])), f"up to {100 * lost:.1f}% of a bin's")


@pytest.mark.parametrize("good, bad, said", [
    ("backgr.fit 6", "lifetimecorrection", ["no background is given", "nothing refers to the parameter Bkg"]),
    ("data 110 2990\nfit 0.02", "fit 0", ["10 ns after"]),
    ("packing 4", "packing 2\npacking 4", ["`packing` is ignored, since a later line"]),
    ("packing 4", "packing 4\nbackward 2", ["`backward` is ignored, since fittype 0"]),
    ("packing 4", "packing 4\nbackground 10 90", ["`backgr.fit` takes its place"]),
    ("packing 4", "packing 4\nt0 100 104", ["all but the first 1 are ignored"]),
    ("HESSE", "SET LIMITS 2 0 1", ["'SET LIMITS 2 0 1' is ignored"]),
    ("HESSE", "FIX Rate", ["no MINIMIZE, HESSE or MINOS follows"]),
    ("MINIMIZE", "MAX_LIKELIHOOD\nCHI_SQUARE\nMINIMIZE", ["MAX_LIKELIHOOD is ignored"]),
    ("Asy 0.2 0.01 none 0 0.33\n2 Rate 1 0.1", "Asy 0.02 0\n2 Rate 1 0", ["does not describe the data"]),
], ids=lambda value: str(value)[:20])
def test_what_a_msr_file_leaves_open_or_says_in_vain_is_named(granary, fit, good, bad, said):
    (granary.folder / "in.msr").write_text(files.msr().replace(good, bad))
    assert_warns(granary.json("fit", "in.msr"), *said)


def test_missing_errors_of_xy_data_are_named(granary, fit):
    (granary.folder / "run.dat").write_text(files.ASCII)
    assert_warns(fit(parameters="1 Zero 0 0\n2 A 1 0.1\n3 B 1 0.1", theory="polynom 1 2 3", functions="",
                     source="run A B ASCII", run="fittype 8\nxy-data 1 2\nfit 0 9"), "no error for 1 of its points")


def test_where_minos_fails_the_parabolic_error_is_written(granary, fit):
    """The model cannot pass 1, where the statistic has risen by 0.16."""
    (granary.folder / "run.dat").write_text("DATA\n" + "".join(f"{x} 0.8 1\n" for x in range(4)))
    record = fit("--msr-out", "out.msr", parameters="1 P 1 0.1", theory="const fun1", functions="fun1 = tanh(par1)",
                 source="run A B ASCII", run="fittype 8\nxy-data 1 2\nfit 0 9", commands="MINIMIZE\nMINOS")
    assert_warns(record, "MINOS found no interval for P")
    found = record["answer"]["parameters"]["P"]
    assert found["minos_upper"] is None
    assert found["value"] + found["minos_lower"] == pytest.approx(np.arctanh(0.3), abs=0.01)
    _, _, value, error, upper = (granary.folder / "out.msr").read_text().splitlines()[3].split()
    assert (float(value), float(error)) == pytest.approx((np.arctanh(0.8), 0.5 / (1 - 0.8**2)), abs=0.01)
    assert upper == "none"


def decay(edges, prefix=""):
    counts = np.random.default_rng(1).poisson(-1e5 * np.diff(np.exp(-(edges - edges[0]).astype(float) / 2.2)))
    return {prefix + "counts": counts, prefix + "edges": edges}


def test_unequal_bin_widths_are_named(granary):
    fine, coarse = np.linspace(0, 4, 41), np.linspace(4, 10, 21)
    granary.write(**decay(np.append(fine, coarse[1:])))
    assert_warns(granary.json("fit", "-i", "in.h5", *DECAY), "unequal, from 0.1 to 0.3", "does not describe")
    granary.write(**decay(fine, "sets/0/"), **decay(coarse - 4, "sets/1/"))
    assert_warns(granary.json("fit", "-i", "in.h5", *DECAY), "unequal, from 0.1 to 0.3", "does not describe")
    assert_warns(granary.json("fit", "-i", "in.h5", *DECAY, "--each", "N"))
    granary.write(**decay(np.linspace(2000, 2010, 401, dtype="f4")))
    assert_warns(granary.json("fit", "-i", "in.h5", "--model", "N*exp((2000-x)/tau)", *DECAY[2:]))


def test_data_that_do_not_suit_the_statistic_are_named(granary):
    histogram = decay(np.linspace(0, 30, 101))
    granary.write(**histogram)
    assert_warns(granary.json("fit", "-i", "in.h5", *DECAY))
    assert_warns(granary.json("fit", "-i", "in.h5", *DECAY, "--statistic", "chi2"),
                 f"{np.sum(histogram['counts'] == 0)} bins are empty")
    granary.write(**{**histogram, "counts": 0.37 * histogram["counts"]})
    assert_warns(granary.json("fit", "-i", "in.h5", *DECAY), "not whole numbers")


def test_misnamed_errors_of_a_set_are_named(granary):
    points = {"x": [1, 2, 3], "y": [2.1, 3.9, 6.2]}
    granary.write(**{f"sets/{k}/{name}": values for k in range(2) for name, values in points.items()},
                  **{"sets/0/sigma": [0.1] * 3, "sets/1/error": [0.1] * 3})
    assert_warns(granary.json("fit", "-i", "in.h5", "--model", "a*x", "--start", "a=1"),
                 "1 of the 2 sets have no sigma", "/sets/1/error is not used")


def test_a_table_says_where_its_errors_come_from(granary):
    words = ["fit", "-i", "examples/cooling.csv", "--model", "room + d*exp(-x/tau)", "--start", "room=20,d=50,tau=10"]
    record = granary.json(*words)
    assert_warns(record, "column 3 is ignored")
    assert "scatter" in record["answer"]["errors_from"]
    assert_warns(granary.json(*words, "--columns", "1,2"))
    record = granary.json(*words, "--columns", "1,2,3")
    assert_warns(record)
    assert "errors_from" not in record["answer"]


def test_a_curve_that_misses_data_without_errors_is_named(granary):
    x = np.linspace(0, 20, 200)
    granary.write(x=x, y=np.sin(3 * x) + np.random.default_rng(1).normal(0, 0.1, 200))
    words = ["fit", "-i", "in.h5", "--model", "a*sin(w*x)", "--start"]
    assert_warns(granary.json(*words, "a=1,w=3.02"))
    assert_warns(granary.json(*words, "a=0.1,w=2.62"), "misses most of the variation")
