"""`--runs` and `--global`: one template, and a scan through a magnetic transition."""

import csv
import json
import runpy
import subprocess

import pytest
from conftest import ROOT

SCAN = runpy.run_path(str(ROOT / "examples/make_transition_scan.py"))
TEMPLATE = "scan/zf_4101.msr"


@pytest.fixture
def scan(granary):
    SCAN["write_scan"](granary.folder / "scan", 2)

    def change(*pairs):
        text = SCAN["TEMPLATE"]
        for old, new in pairs:
            assert old in text
            text = text.replace(old, new)
        (granary.folder / TEMPLATE).write_text(text)

    return change


def table(granary, folder="zf_4101-runs"):
    with open(granary.folder / folder / "parameters.csv") as file:
        return list(csv.DictReader(file))


def assert_right_frequencies(rows):
    assert sorted(float(row["temperature"]) for row in rows) == SCAN["TEMPERATURES"]
    for row in rows:
        wanted = SCAN["frequency"](float(row["temperature"]))
        assert float(row["Nu"]) == pytest.approx(wanted, abs=0.02 if wanted > 0 else 0.1), row
        assert float(row["reduced_statistic"]) < 1.25 and row["field"] == "0"


@pytest.mark.parametrize("runs", ["4101-4120", "4120-4111,4110-4101"])
def test_a_scan_comes_out_right_on_both_sides_of_its_transition(granary, scan, runs):
    answer = granary.answer("fit", TEMPLATE, "--runs", runs)
    assert answer["files_converged"] == 20
    assert_right_frequencies(table(granary))
    run = next(file for file in answer["files"] if file["run"] == 4113)
    again = granary.answer("fit", run["file"])
    assert again["title"] == "Fit of run 4113, 29 K, 0 G" and again["statistic"] == pytest.approx(run["statistic"])
    assert again["parameters"]["Nu_4113"]["value"] == pytest.approx(run["parameters"]["Nu_4113"]["value"])
    order = granary.answer("fit", "-i", answer["table"], "--columns", "temperature,Nu,Nu_error", "--range", ":29.7",
                           "--model", "nu0*(1-(x/Tc)^2)^beta", "--start", "nu0=8,Tc=31,beta=0.4")
    assert order["parameters"]["Tc"]["value"] == pytest.approx(30, abs=0.01)


def test_the_template_alone_would_end_in_false_minima(granary, scan):
    for run in range(4101, 4121):
        (granary.folder / f"scan/{run}.msr").write_text(SCAN["TEMPLATE"].replace("zf_4101", f"zf_{run}"))
    done = subprocess.run(granary.command("fit", *granary.folder.glob("scan/4*.msr"), "--json"),
                          env=granary.environment, capture_output=True, check=False)
    assert sum(file["reduced_statistic"] > 2 for file in json.loads(done.stdout)["answer"]["files"]) >= 1


@pytest.mark.parametrize("alias, is_warned_of", [(8, False), (1 / 0.012 - 8, True), (8 / 0.012 + 8, True)])
def test_a_frequency_beyond_the_bins_is_warned_of(granary, scan, alias, is_warned_of):
    scan((" 8 0.1", f" {alias} 0.1"), ("Phase 0 0", "Phase 0 1"))
    warnings = granary.json("fit", TEMPLATE)["warnings"]
    assert any("faster than the 41.67 MHz" in warning for warning in warnings) == is_warned_of


@pytest.mark.parametrize("ranks", [None, 2])
def test_a_global_fit_shares_the_names_without_the_run_number(granary, scan, ranks):
    scan(("MINIMIZE\nHESSE", "FIX RateT_4101\nMINIMIZE\nRESTORE\nMINIMIZE"))
    answer = granary.answer("fit", TEMPLATE, "--runs", "4101-4120", "--global", "--msr-out", "all", "-o", "out.h5",
                            ranks=ranks)
    free = [name for name, parameter in answer["parameters"].items() if not parameter["fixed"]]
    assert len(free) == 42 and answer["ndf"] == 20 * 582 - 42
    shared = answer["parameters"]["Asy"]
    assert shared["value"] == pytest.approx(0.24, abs=4 * shared["error"]) and shared["error"] < 6e-4
    assert sum(file["statistic"] for file in answer["files"]) == pytest.approx(answer["statistic"])
    rows = table(granary, "all")
    assert_right_frequencies(rows)
    assert {float(row["Asy"]) for row in rows} == {shared["value"]}
    assert len(list(granary.folder.glob("all/*.msr"))) == 20
    assert granary.answer("fit", "-i", "out.h5")["statistic"] == pytest.approx(answer["statistic"])
    granary.run("report", "out.h5", "-o", "page.html")
    assert "Nu across the scan" in (granary.folder / "page.html").read_text()


def test_a_missing_run_fails_alone_and_minos_reaches_the_table(granary, scan):
    scan(("HESSE", "MINOS"))
    done = granary.run("fit", TEMPLATE, "--runs", "4102,4199,4103", "--csv", status=2)
    assert "data/zf_4199.nemu was not found" in done.stderr
    rows = table(granary)
    assert [(row["run"], bool(row["Nu_minos_upper"])) for row in rows] == [
        ("4102", True), ("4199", False), ("4103", True)]
    assert [bool(row["parameters.Nu.value"]) for row in csv.DictReader(done.stdout.splitlines())] == [True, False, True]


@pytest.mark.parametrize("flags, complaint", [
    (["--runs", "4101-"], "numbers and ranges are wanted"), (["--runs", "4101-4103,4102"], "4102 is given twice"),
    (["--runs", "1-999999999"], "there may be 10000 runs"),
    (["--runs", "4101", "--msr-out", "scan"], "would replace the input"),
    (["--runs", "4101,4199", "--global"], "zf_4199.nemu was not found"), ([TEMPLATE, "--runs", "1"], "one .msr file")])
def test_bad_requests_are_named_and_the_template_stays(granary, scan, flags, complaint):
    assert complaint in granary.refusal("fit", TEMPLATE, *flags)
    assert (granary.folder / TEMPLATE).read_text() == SCAN["TEMPLATE"]


def test_what_does_not_change_from_run_to_run_gets_a_warning(granary, scan):
    scan(("Nu_4101", "Nu"), ("RateT_4101", "RateT"),
         ("fittype 2", "ADDRUN data/zf_4102 MUE4 PSI WKM\nfittype 2\naddt0 60 60"))
    warnings = granary.json("fit", TEMPLATE, "--runs", "4101,4103", "--global")["warnings"]
    assert "line 16: this is another run" in warnings[0] and "no parameter's name ends in 4101" in warnings[1]


def test_fitting_one_run_again_keeps_the_other_rows_and_each_file_finds_its_functions(granary, scan):
    scan(("asymmetry 2", "userFcn lib Scale 2"))
    (granary.folder / "scan/user-functions.txt").write_text("Scale(a) = a")
    granary.run("fit", TEMPLATE, "--runs", "4101-4103")
    before = table(granary)
    (granary.folder / "scan/user-functions.txt").write_text("Scale(a) = 2 * a")
    granary.run("fit", TEMPLATE, "--runs", "4102")
    after = table(granary)
    assert after[::2] == before[::2] and float(after[1]["Asy"]) == pytest.approx(float(before[1]["Asy"]) / 2, rel=1e-4)
    again = granary.answer("fit", "zf_4101-runs/zf_4102.msr")
    assert again["parameters"]["Asy"]["value"] == pytest.approx(float(after[1]["Asy"]), rel=1e-4)
