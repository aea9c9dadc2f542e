"""User functions, beta-NMR, HDF4 and Fourier spectra, and musrfit's own examples of them."""

import re

import musr_files as files
import numpy as np
import pytest
from conftest import ROOT

COUNTS = files.simulated()
USERS = files.THEORY.replace("simplExpo 2", "userFcn libAny.so Decay 2 (rate)")
FUNCTIONS = ROOT / "examples/user-functions.txt"


@pytest.fixture
def write(granary):
    (granary.folder / "run.mdu").write_bytes(files.mdu(COUNTS))

    def with_parts(definitions=None, **parts):
        if definitions:
            (granary.folder / "user-functions.txt").write_text(definitions)
        (granary.folder / "in.msr").write_text(files.msr(**parts))
        return "in.msr"

    return with_parts


def test_a_user_function_gives_what_the_same_built_in_one_does(granary, write):
    wanted = granary.answer("fit", write())["statistic"]
    (granary.folder / "other.txt").write_text("decay(rate) = 1 - integral(rate * exp(-rate * t), t, 0, x)")
    assert granary.answer("fit", write(theory=USERS), "--functions", "other.txt")["statistic"] == pytest.approx(wanted)
    write("background = 1\nDecay(r) = background * exp(-r*x)", theory=USERS)
    assert granary.answer("fit", "in.msr", "-o", "out.h5", ranks=2)["statistic"] == pytest.approx(wanted)
    (granary.folder / "user-functions.txt").unlink()
    assert granary.answer("fit", "-i", "out.h5")["statistic"] == pytest.approx(wanted)
    granary.run("report", "out.h5", "-o", "page.html")
    assert "asymmetry" in (granary.folder / "page.html").read_text()


@pytest.mark.parametrize("definitions, complaint", [
    (None, "line 13: the userFcn Decay is not defined. Write its formula in the time x, "
           "as in `Decay(p1) = exp(-p1*x)`"),
    ("Decay(t, r) = exp(-r*t)", "is given 1 argument(s), but is defined with 2. The time is x"),
    ("Decay(r) = exp(-r*t)", "uses t, which is neither x nor"), ("Decay(r) exp(-r*x)", "it has no definition")])
def test_a_function_that_cannot_be_used_says_how_to_define_it(granary, write, definitions, complaint):
    assert complaint in granary.refusal("fit", write(definitions, theory=USERS))


def test_a_scale_that_a_user_function_has_too_is_held(granary, write):
    wanted = granary.answer("fit", write())["statistic"]
    record = granary.json("fit", write("Decay(r, a) = a*exp(-r*x)", theory=USERS.replace("Decay 2", "Decay 2 7"),
                                       parameters=files.PARAMETERS + "\n7 Scale 1 0.1 none"))
    assert record["answer"]["statistic"] == pytest.approx(wanted) and "Asy is held at 0.2" in record["warnings"][0]


@pytest.mark.parametrize("command", ["SECTOR", "CONTOURS 1 2 10", "SCAN 2 20", "MNPLOT"])
def test_commands_that_explore_a_minimum_get_a_warning(granary, write, command):
    record = granary.json("fit", write(commands=f"MINIMIZE\n{command}\nMINOS"))
    assert f"{command.split()[0]} is not supported" in record["warnings"][0]
    assert "minos_lower" in record["answer"]["parameters"]["Rate"]


def test_beta_nmr_fits_the_difference_of_two_helicities(granary, write):
    time = (np.arange(3000) - np.array(files.T0)[:, None]) * files.BIN_NS / 1000
    signs, efficiencies = np.array([[1], [-1], [-1], [1]]), np.array([[1], [1.5], [1], [1.5]])
    mean = np.where(time >= 0, 3e4 * efficiencies * (1 + signs * 0.1 * np.exp(-2 * time)), 0) + 50
    (granary.folder / "run.mdu").write_bytes(files.mdu(np.random.default_rng(1).poisson(mean)))
    run = "fittype 5\nalpha 3\nforward 1 3\nbackward 2 4\ndata 110 2900 114 2904\n" \
          "background 10 90 10 90\nfit 0.02 2\npacking 10"
    parts = {"parameters": "1 Asy 0.1 0.01\n2 Rate 1 0.1\n3 Alpha 1.5 0", "theory": "a 1\nse 2", "functions": ""}
    record = granary.json("fit", write(run=run, **parts))
    assert record["warnings"] == [] and record["answer"]["reduced_statistic"] == pytest.approx(1, abs=0.3)
    for name, wanted in [("Asy", 0.2), ("Rate", 2)]:
        found = record["answer"]["parameters"][name]
        assert found["value"] == pytest.approx(wanted, abs=4 * found["error"])
    assert "two forward and two backward" in granary.refusal("fit", write(run=run.replace("1 3", "1"), **parts))


def test_hdf4_gives_what_hdf5_does_and_a_damaged_file_a_message(granary, write):
    path = granary.folder / "run.nxs"
    if not files.hdf4_nexus(path, COUNTS):
        pytest.skip("there is no HDF4 library")
    wanted = granary.answer("fit", write())["parameters"]["Asy"]["value"]
    answer = granary.answer("fit", write(source="run EMU ISIS NEXUS"))
    assert answer["temperature"] == 12 and answer["parameters"]["Asy"]["value"] == pytest.approx(wanted, rel=1e-4)
    whole = path.read_bytes()
    for length in [4, 300, len(whole) // 2]:
        path.write_bytes(whole[:length])
        assert "run.nxs" in granary.refusal("fit", "in.msr")


@pytest.mark.parametrize("apodisation, window", [
    ("none", [1]), ("STRONG", [1, -2.708894, 2.953575, -1.599128, 0.399782])])
def test_the_spectrum_is_numpys_of_the_asymmetry(granary, write, apodisation, window):
    block = f"FOURIER\nunits Gauss\nfourier_power 13\napodization {apodisation}\nrange 100 500\nphase par4"
    record = granary.json("fit", write(commands=f"MINIMIZE\n\n{block}"), "-o", "out.h5")
    [peaks] = record["answer"]["fourier"]
    assert record["warnings"] == [] and peaks["units"] == "Gauss"
    assert [peaks["peak"], peaks["model_peak"]] == pytest.approx([files.FIELD] * 2, abs=3)
    norm, background = (record["answer"]["parameters"][name]["value"] for name in ["N0", "Bkg"])
    time = granary.read("out.h5", "sets/0/x")
    weights = np.polyval(window[::-1], (np.arange(len(time)) / len(time)) ** 2)
    frequency = np.fft.rfftfreq(2 ** 13, time[1] - time[0])
    stored = {name: granary.read("out.h5", f"sets/0/fourier/{name}")
              for name in ["frequency", "axis", "power", "model_power", "real", "imaginary"]}
    assert stored["frequency"] == pytest.approx(frequency)
    assert stored["axis"] == pytest.approx(frequency / 0.01355388094)
    for source, name in [("model", "model_power"), ("y", "power")]:
        asymmetry = (granary.read("out.h5", f"sets/0/{source}") / (4 * files.BIN_NS) - background) / norm * np.exp(
            time / files.LIFETIME) - 1
        wanted = np.fft.rfft(asymmetry * weights, 2 ** 13) * 2 / weights.sum()
        wanted *= np.exp(-2j * np.pi * frequency * time[0])
        assert stored[name] == pytest.approx(np.abs(wanted), abs=1e-9)
    assert stored["real"] + 1j * stored["imaginary"] == pytest.approx(wanted, abs=1e-9)
    granary.run("report", "out.h5", "-o", "page.html")
    assert "Fourier spectrum" in (granary.folder / "page.html").read_text()


def test_flags_ask_for_a_spectrum_and_a_bad_block_only_warns(granary, write):
    assert re.search(r"Fourier peak.*\n1 +4\.0\d+ +4\.0\d+ .* MHz", granary.run("fit", write(), "--fourier").stdout)
    record = granary.json("fit", write(commands="MINIMIZE\n\nFOURIER\nunits Oersted\nrange 3 5"),
                          "--fourier-units", "tesla")
    assert "found 'Oersted'" in record["warnings"][0]
    assert record["answer"]["fourier"][0]["peak"] == pytest.approx(0.03, abs=5e-4)


def stored_result(path):
    text = path.read_text()
    rows = re.findall(r"^ +\d+ (\w+) +(\S+) +(\S+)", text.split("THEORY")[0], re.MULTILINE)
    statistic, ndf = re.search(r"chisq = (\S+), NDF = (\d+)", text).groups()
    return float(statistic), int(ndf), {name: (float(value), abs(float(error))) for name, value, error in rows}


# What docs/musrfit-differences.md gives as the reason for another result is undone by the changes.
@pytest.mark.parametrize("name, changes", [
    ("ExpRlx", []), ("ExpRlx-hel", []), ("SExpRlx", [(r"(Alpha +0.9 +)1.0", r"\g<1>0")]),
    ("histo-PSI-BIN-UserFcn", [("packing +1", "packing 25")]),
    ("histo-NeXus", [(r"(11 relPhase.*)", r"\1\n12 tau 2.197019 0 none"), ("\nnorm", "\nlifetime 12\nnorm")])])
def test_musrfits_examples_give_their_stored_results(granary, reference, name, changes):
    path = reference / f"musr/examples/test-{name}.msr"
    statistic, ndf, parameters = stored_result(path)
    assert granary.answer("fit", path, "--functions", FUNCTIONS)["converged"]
    text = path.read_text()
    for old, new in changes:
        text = re.sub(old, new, text)
    (granary.folder / "in.msr").write_text(text)
    answer = granary.answer("fit", "in.msr", "--functions", FUNCTIONS, env={"MUSRFULLDATAPATH": str(path.parent)})
    assert answer["statistic"] == pytest.approx(statistic, abs=0.1) and answer["ndf"] - ndf == (name == "SExpRlx")
    for key, (value, error) in parameters.items():
        assert abs(answer["parameters"][key]["value"] - value) <= 0.15 * error, key


@pytest.mark.parametrize("name", ["asy-MUD", "libZFRelaxation-PSI-BIN"])
def test_musrfits_other_examples_differ_by_their_first_bin(granary, reference, name):
    path = reference / f"musr/examples/test-{name}.msr"
    answer = granary.answer("fit", path, "--functions", FUNCTIONS)
    assert [line[:2] for line in answer["differences"]] == ["Q6"]
    for key, (value, error) in stored_result(path)[2].items():
        assert abs(answer["parameters"][key]["value"] - value) <= 2 * error, key
