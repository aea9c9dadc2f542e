"""What .msr files compute, against plain NumPy."""

import csv
import subprocess
import sys

import h5py
import musr_files as files
import numpy as np
import pytest

COUNTS = files.simulated()
DT = files.BIN_NS / 1000


@pytest.fixture
def fit(granary):
    (granary.folder / "run.mdu").write_bytes(files.mdu(COUNTS))

    def run(*words, status=0, **parts):
        (granary.folder / "in.msr").write_text(files.msr(**parts))
        return granary.answer("fit", "in.msr", *words, status=status)

    return run


def values(answer):
    return {name: parameter["value"] for name, parameter in answer["parameters"].items()}


def signal(p, t):
    return p["Asy"] * np.exp(-p["Rate"] * t) * np.cos(
        2 * np.pi * 0.01355388094 * p["Field"] * t + np.radians(p["Phase"]))


def packed(counts, first, end, t0, packing, begin, finish):
    """Times and raw bins, a row for each packed bin in the range."""
    count = (end - first - 1) // packing
    t = DT * (first - t0 + (packing - 1) / 2 + packing * np.arange(count))
    inside = (t >= begin) & (t <= finish)
    return t[inside], counts[first:first + count * packing].reshape(count, packing)[inside]


def histogram_statistic(p, counts=COUNTS[0], scale=4 * files.BIN_NS, likelihood=False, span=(0.02, 2.2)):
    t, raw = packed(counts, 110, 2990, 100, 4, *span)
    n = raw.sum(axis=1)
    mu = scale * (p["N0"] * np.exp(-t / p.get("Tau", files.LIFETIME)) * (1 + signal(p, t)) + p["Bkg"])
    return 2 * np.sum(mu - n + n * np.log(n / mu)) if likelihood else np.sum((n - mu) ** 2 / n)


def assert_is_minimum(answer, statistic):
    """Also that the errors are where the statistic has risen by 1, in its parabolic approximation."""
    best = values(answer)
    assert answer["converged"] and answer["statistic"] == pytest.approx(statistic(best), rel=1e-9)
    for k, (name, parameter) in enumerate(answer["parameters"].items()):
        if not parameter["error"]:
            continue
        path = dict(zip(best, 0.1 * np.array(answer["covariance"][k]) / parameter["error"]))
        low, high = (statistic({key: best[key] + side * path[key] for key in best}) - answer["statistic"]
                     for side in (-1, 1))
        assert (low, high) == pytest.approx((0.01, 0.01), rel=0.02), name


def test_histogram_by_chi_square_and_by_likelihood(fit):
    answer = fit()
    assert_is_minimum(answer, histogram_statistic)
    assert answer["ndf"] == 698 - 6 and answer["differences"] == []
    answer = fit(commands="CUDA\nMAX_LIKELIHOOD\nSTRATEGY 2\nSIMPLEX\nMIGRAD\nMINOS\nSAVE")
    assert_is_minimum(answer, lambda p: histogram_statistic(p, likelihood=True))
    assert [line[:2] for line in answer["differences"]] == ["Q3"]
    for parameter in answer["parameters"].values():
        assert (-parameter["minos_lower"], parameter["minos_upper"]) == pytest.approx([parameter["error"]] * 2,
                                                                                      rel=0.05)


def test_unscaled_norm_and_fitted_lifetime(fit):
    answer = fit(parameters=files.PARAMETERS.replace("6 Bkg 10 1", "6 Bkg 25 0") + "\n7 Tau 2 0.1",
                 run=files.HISTOGRAM + "\nlifetime 7", commands="SCALE_N0_BKG FALSE\nMINIMIZE")
    assert_is_minimum(answer, lambda p: histogram_statistic(p, scale=1))


def test_fixed_background_counts_once(fit):
    answer = fit(run=files.HISTOGRAM.replace("backgr.fit 6", "backgr.fix 8"))
    assert_is_minimum(answer, lambda p: histogram_statistic({**p, "Bkg": 8}))
    assert answer["parameters"]["Bkg"]["fixed"] and [line[:2] for line in answer["differences"]] == ["Q5"]


@pytest.mark.parametrize("institute, key, first, last", [
    ("JPARC", "background 10 90", 10, 90), ("JPARC", "", 10, 60), ("PSI", "background 10 90", 10, 85)])
def test_background_from_bins_is_musrfits(fit, institute, key, first, last):
    answer = fit(run=files.HISTOGRAM.replace("backgr.fit 6", key), source=f"run PIE3 {institute} PSI-MDU")
    level = COUNTS[0, first:last].sum() / (last - first + 1) / files.BIN_NS
    assert_is_minimum(answer, lambda p: histogram_statistic({**p, "Bkg": level}))


def test_added_runs_and_groups_are_aligned_at_t0(granary, fit):
    other = files.simulated(seed=2)
    (granary.folder / "other.bin").write_bytes(files.psi_bin(other))
    answer = fit(source="run A B PSI-MDU\nADDRUN other A B PSI-BIN", before_run="GLOBAL\nt0 7 97\npacking 9",
                 run=files.HISTOGRAM.replace("forward 1", "forward 1,3\nt0 100\naddt0 101"))
    total = COUNTS[0] + np.roll(COUNTS[2], 3) + np.roll(other[0], -1) + np.roll(other[2], 2)
    assert_is_minimum(answer, lambda p: histogram_statistic(p, total))


def test_asymmetry_has_no_leak_into_its_first_bin(fit):
    answer = fit(parameters=files.PARAMETERS.replace("5 N0 480 10", "5 Alpha 1.1 0.1").replace("6 Bkg 10 1",
                                                                                               "6 Beta 0.9 0"),
                 run="fittype 2\nalpha 5\nbeta 6\nforward 1\nbackward 2\nbackground 10 90 20 80\n"
                     "data 110 2990 106 2000\nfit fgb lgb-300\npacking 25")

    def side(counts, first, t0, quiet):
        t, raw = packed(counts, first, first + 2880, t0, 25, 10 * DT, 2590 * DT)
        return t, (raw - quiet.mean()).mean(axis=1), (raw + quiet.mean() / len(quiet)).sum(axis=1) / 625

    (t, f, f_variance), (_, b, b_variance) = side(COUNTS[0], 110, 100, COUNTS[0, 10:91]), side(COUNTS[1], 114, 104,
                                                                                               COUNTS[1, 20:81])

    def statistic(p):
        a, both = signal(p, t), p["Alpha"] * p["Beta"]
        model = ((both + 1) * a - (p["Alpha"] - 1)) / (p["Alpha"] + 1 - (both - 1) * a)
        return np.sum(((f - b) / (f + b) - model) ** 2 * (f + b) ** 4 / (4 * (b * b * f_variance + f * f * b_variance)))

    assert_is_minimum(answer, statistic)
    assert [line[:2] for line in answer["differences"]] == ["Q6"]


def test_negative_muon_fit_has_all_in_its_theory(fit):
    answer = fit(parameters=files.PARAMETERS.replace("6 Bkg 10 1", "6 Bkg 25 0") + "\n7 Tau 2 0.1",
                 theory="mmsetf 5 7 1 2 4 fun1\n+\nconst map2", commands="MAX_LIKELIHOOD\nMINIMIZE",
                 run="fittype 4\nmap 0 6\nforward 1\ndata 110 2990\nfit 0.02 2.2\npacking 4")
    assert_is_minimum(answer, lambda p: histogram_statistic(p, scale=1, likelihood=True))


def test_xy_range_is_musrfits_and_packing_adds(granary, fit):
    (granary.folder / "run.dat").write_text("DATA\n" + "".join(f"{x} {x * x} 2\n" for x in range(1, 11)))
    parts = dict(parameters="1 C 0 1", theory="const 1", functions="", source="run A B ASCII")
    answer = fit(run="fittype 8\nxy-data 1 2\nfit 3 6", **parts)
    assert (answer["ndf"], values(answer)["C"]) == pytest.approx((3, (4 + 9 + 16 + 25) / 4))
    answer = fit(run="fittype 8\nxy-data 1 2\nfit 0 99\npacking 4", **parts)
    assert list(answer["parameters"]["C"].values())[:2] == pytest.approx([(30 + 174) / 2, 4 / np.sqrt(2)])


def test_functions_take_maps_conditions_and_absolute_values(fit):
    answer = fit(functions="fun1 = gamma_mu*par3 + map1 + B - 3E+2\n"
                           "FUN2 = -par5 * pow(-1, 3) * pow(-4, 0.5) * log(-10) * ln(-exp(1)) / sqrt(-4) * T0 / 12.5",
                 run=files.HISTOGRAM.replace("norm 5", "norm fun2"))
    assert_is_minimum(answer, histogram_statistic)


def test_commands_fix_release_and_move_the_range(fit):
    held = fit(commands="FIX Rate, 4\nFIT_RANGE 0.1 1\nMINIMIZE\nRESTORE\nFIT_RANGE RESET")
    assert_is_minimum(held, lambda p: histogram_statistic(p, span=(0.1, 1)))
    assert [name for name, parameter in held["parameters"].items() if parameter["fixed"]] == ["Rate", "Phase"]
    best = fit()["statistic"]
    for freeing in ["RESTORE", "RELEASE 2 Phase"]:
        commands = f"FIX Rate, 4\nFIT_RANGE fgb+9 lgb-1000\nMINIMIZE\n{freeing}\nFIT_RANGE RESET\nMINIMIZE"
        assert fit(commands=commands)["statistic"] == pytest.approx(best, abs=1e-6)


def test_phases_lose_whole_turns_only_where_that_changes_nothing(fit):
    assert values(fit(parameters=files.PARAMETERS.replace("Phase 15", "Phase -705")))["Phase"] == pytest.approx(-340,
                                                                                                                abs=5)
    scaled = fit(parameters=files.PARAMETERS.replace("Phase 15", "Phase 1500"),
                 theory=files.THEORY.replace("4", "fun2"),
                 functions="fun1 = gamma_mu * par3\nfun2 = par4 / 100")
    assert values(scaled)["Phase"] == pytest.approx(2000, abs=500)


def test_likelihood_leaves_out_bins_without_a_positive_mean(granary, fit):
    start = files.PARAMETERS.replace("Bkg 10", "Bkg -200")
    skipping = fit(parameters=start, commands="MAX_LIKELIHOOD")
    t, raw = packed(COUNTS[0], 110, 2990, 100, 4, 0.02, 2.2)
    mu = 4 * files.BIN_NS * (480 * np.exp(-t / files.LIFETIME) * (1 + signal(values(skipping), t)) - 200)
    n, kept = raw.sum(axis=1)[mu > 0], mu[mu > 0]
    assert skipping["statistic"] == pytest.approx(2 * np.sum(kept - n + n * np.log(n / kept)))
    assert f"{np.sum(mu <= 0)} bins are left out" in granary.run("fit", "in.msr").stderr
    assert_is_minimum(fit(parameters=start, commands="MAX_LIKELIHOOD\nMINIMIZE"),
                      lambda p: histogram_statistic(p, likelihood=True))


def test_output_holds_the_curves_and_can_be_fitted_again(granary, fit):
    answer = fit("-o", "out.h5", commands="MINOS")
    with h5py.File(granary.folder / "out.h5") as file:
        run = file["sets/0"]
        assert np.sum(((run["y"][()] - run["model"]) / run["sigma"]) ** 2) == pytest.approx(answer["statistic"])
        assert file["fit/covariance"][()].tolist() == answer["covariance"]
        assert file["fit/minos"][2, 1] == answer["parameters"]["Field"]["minos_upper"]
    again = granary.answer("fit", "-i", "out.h5", "--start", "Rate=2")
    assert np.array(again["covariance"]) == pytest.approx(np.array(answer["covariance"]), rel=1e-3)
    assert granary.run("show", "out.h5", "--csv").stdout.splitlines()[1].startswith("in.msr,A title,12.5,300")


def test_scan_has_a_row_for_each_file_and_survives_a_bad_one(granary, fit):
    fit()
    (granary.folder / "lost.msr").write_text(files.msr(source="absent A B MUD"))
    (granary.folder / "wild.msr").write_text(files.msr().replace("A title", "=1+1").replace("Rate", "Lambda"))
    (granary.folder / "new").mkdir()
    done = granary.run("fit", "lost.msr", "in.msr", "wild.msr", "--csv", "--msr-out", "new", "-o", "scan.h5", status=2)
    lost, first, wild = csv.DictReader(done.stdout.splitlines())
    assert "absent.msr was not found" in lost["failure"] and "lost.msr: line" in done.stderr
    assert first["parameters.Rate.value"] == wild["parameters.Lambda.value"] != "" and wild["title"] == "'=1+1"
    assert sorted(path.name for path in (granary.folder / "new").iterdir()) == ["in.msr", "wild.msr"]
    assert granary.read("scan.h5", "files/2/fit/value")[1] == float(wild["parameters.Lambda.value"])


@pytest.mark.parametrize("ranks", [None, 2])
def test_generated_high_field_runs_give_back_their_truth(granary, ranks):
    subprocess.run([sys.executable, "examples/make_high_field_run.py", ".", "--runs", "3", "--bins", "40000"],
                   cwd=granary.folder, check=True)
    found = granary.answer("fit", "high-field.msr", ranks=ranks)["parameters"]
    assert len(found) == 104
    for name, truth in [("Asymmetry", 0.25), ("Field_2", 73000), ("N0_3_16", 1000), ("Phase_1_3", 55)]:
        assert abs(found[name]["value"] - truth) < 4 * found[name]["error"] < 0.1 * truth


def static_kubo_toyabe(name, nu, width, t):
    """By the formulas with an integral, for evenly spaced times from 0."""
    w, (nodes, weights) = 2 * np.pi * nu, np.polynomial.legendre.leggauss(6)

    def integral(f):
        return np.append(0, np.cumsum(f(t[:-1, None] + t[1] * (nodes + 1) / 2) @ weights) * t[1] / 2)

    if name == "dynGssKTLF":
        return (1 - 2 * (width / w) ** 2 * (1 - np.exp(-((width * t) ** 2) / 2) * np.cos(w * t))
                + 2 * width**4 / w**3 * integral(lambda u: np.exp(-((width * u) ** 2) / 2) * np.sin(w * u)))
    j0, ratio, decay = np.sinc(2 * nu * t), width / w, np.exp(-width * t)
    j1 = (j0 - np.cos(w * t)) / np.maximum(w * t, 1e-9)
    return (1 - ratio * j1 * decay - ratio**2 * (j0 * decay - 1)
            - width * (1 + ratio**2) * integral(lambda u: np.sinc(2 * nu * u) * np.exp(-width * u)))


def strong_collision(name, nu, width, hop, steps):
    """The trapezoid rule on the integral equation, at 32 times up to 8 microseconds."""
    t = np.linspace(0, 8, 32 * steps + 1)
    g, p, weight = static_kubo_toyabe(name, nu, width, t) * np.exp(-hop * t), np.ones(len(t)), hop * t[1]
    for k in range(1, len(t)):
        p[k] = (g[k] + weight * (g[k] / 2 + np.sum(g[k - 1:0:-1] * p[1:k]))) / (1 - weight / 2)
    return p[steps::steps]


@pytest.mark.parametrize("hop", [0.3, 5])
@pytest.mark.parametrize("name", ["dynGssKTLF", "dynExpKTLF"])
def test_dynamic_kubo_toyabe_fit_finds_the_converged_solution(granary, fit, name, hop):
    coarse, medium, fine = (strong_collision(name, 0.3, 0.5, hop, steps) for steps in (60, 120, 240))
    exact = (64 * fine - 20 * medium + coarse) / 45
    np.savetxt(granary.folder / "run.dat", np.column_stack([np.linspace(0.25, 8, 32), exact, np.full(32, 1e-4)]))
    answer = fit("-o", "out.h5", parameters="1 Nu 0.25 0.01\n2 Width 0.6 0.1\n3 Hop 1 0.1 none 0 none",
                 theory=f"{name} 1 2 3", functions="", source="run A B ASCII", run="fittype 8\nxy-data 1 2\nfit 0 9")
    assert list(values(answer).values()) == pytest.approx([0.3, 0.5, hop], rel=1e-6)
    assert granary.read("out.h5", "sets/0/model") == pytest.approx(exact, abs=1e-10)
    assert [line[:2] for line in answer["differences"]] == ["Q9"]
