"""MINOS errors, scans, the bootstrap, several cfgs at once, and the readers that pick events."""

import csv
import io

import h5py
import numpy as np
import pytest

import amplitude_models as models
from amplitude_models import mass, ylm
from test_amplitude import EXAMPLE, HEAD, UNIFORM, example_text, record_of, run_cfg

WAVES = HEAD + """amplitude r s S Uniform
amplitude r s P Ylm 1 1 1
amplitude r t P Ylm 1 -1 1
constrain r s P r t P
initialize r s S cartesian 20 0 real
initialize r s P cartesian 20 5
"""


def write_waves(granary, folder=".", low=0.75, high=1.8, strength=1):
    def within(p):
        return (low < mass(p[:, 2] + p[:, 3])) & (mass(p[:, 2] + p[:, 3]) < high)

    (granary.folder / folder).mkdir(exist_ok=True)
    flat = models.photoproduction(4000, 2)
    granary.write(f"{folder}/mc.h5", p4=flat[within(flat)])
    granary.write(f"{folder}/data.h5", p4=models.drawn(
        lambda p: within(p) * (abs(1 + strength * ylm(p, 1, 1))**2 + abs(strength * ylm(p, 1, -1))**2), 400, 1))


def page_of(granary, name):
    granary.run("report", name, "-o", "page.html")
    return (granary.folder / "page.html").read_text()


def test_minos_ends_are_where_the_scan_has_risen_by_one(granary):
    answer = granary.answer(*EXAMPLE, "--minos", "-o", "out.h5")
    assert granary.answer("amplitude", "-n", "-c", "examples/dalitz.cfg")["parameters"] == answer["parameters"]
    width = answer["parameters"]["w_light"]
    assert 0 < -width["minos_lower"] < width["error"] < width["minos_upper"]
    assert width["minos_upper"] in granary.read("out.h5", "fit/minos_upper")
    low, high = width["value"] + width["minos_lower"], width["value"] + width["minos_upper"]
    before = (granary.folder / "dalitz.fit").read_text()
    text = example_text(granary) + f"keyword parScan 4 4\nparScan w_light {low} {high} {(high - low) / 2}"
    record = record_of(granary, text, "-p", "w_light", "-s", "seed.cfg", "-o", "scan.h5", ranks=2)
    scan = record["answer"]["scan"]
    rises = [point["neg2lnL"] - answer["neg2lnL"] for point in scan["points"]]
    assert rises == pytest.approx([1, 0, 1], abs=0.02) and scan["best_point"] == 1 and record["warnings"] == []
    assert record["answer"]["parameters"]["w_light"]["value"] == pytest.approx((low + high) / 2)
    assert list(granary.read("scan.h5", "scan/value")) == pytest.approx([low, (low + high) / 2, high])
    assert len([*granary.folder.glob("dalitz_scan_?.fit"), *granary.folder.glob("seed_scan_?.cfg")]) == 6
    assert (granary.folder / "dalitz.fit").read_text() == before
    assert "Scan of w_light" in page_of(granary, "scan.h5")


def test_flags_that_contradict_each_other_are_refused(granary):
    for words, said in [(["-p", "w_light"], "parScan w_light FIRST LAST STEP"), (["-p", "m", "-r", 2], "-p scans one"),
                        (["-l", "--minos"], "-l fits nothing"), (["-n", 6000], "-n takes no number"),
                        (["-c", "examples/dalitz.cfg"], "its own folder")]:
        assert said in granary.refusal(*EXAMPLE, *words)
    assert "need a cfg file" in granary.refusal("amplitude", "-n")


def test_replicas_are_the_fits_of_the_bootstrap_reader(granary):
    write_waves(granary)
    plain = run_cfg(granary, WAVES)
    answer = run_cfg(granary, WAVES, "--bootstrap", 60, "-rs", 5, "-o", "out.h5", ranks=2)
    assert answer["neg2lnL"] == pytest.approx(plain["neg2lnL"], abs=1e-8) and answer["failed_replicas"] == 0
    values, fractions = granary.read("out.h5", "bootstrap/value"), granary.read("out.h5", "bootstrap/fraction")
    assert [p["bootstrap_error"] for p in answer["parameters"].values()] == pytest.approx(values.std(axis=0, ddof=1))
    assert [f["bootstrap_mean"] for f in answer["fit_fractions"].values()] == pytest.approx(fractions.mean(axis=0)[1:])
    for fraction in [*answer["fit_fractions"].values(), *answer["wave_fractions"].values()]:
        assert fraction["bootstrap_error"] == pytest.approx(fraction["error"], rel=0.35)

    resampled = WAVES.replace("HDF5DataReader data.h5", "ROOTDataReaderBootstrap data.root 7")
    one = run_cfg(granary, resampled)
    assert one["neg2lnL"] == pytest.approx(granary.read("out.h5", "bootstrap/neg2lnL")[2], abs=1e-7)
    assert [p["value"] for p in one["parameters"].values()] == pytest.approx(values[2], abs=1e-4)
    assert run_cfg(granary, resampled, "--bootstrap", 2)["neg2lnL"] == pytest.approx(plain["neg2lnL"], abs=1e-8)
    assert "their spread" in granary.run("show", "out.h5").stdout


def test_a_signal_keeps_the_fit_and_the_finished_replicas(granary):
    record = granary.stopped(*EXAMPLE, "--bootstrap", 100000, "-rs", 1, at="replica 3 ")
    assert 3 <= record["answer"]["finished_replicas"] < 100000 and "The fit is kept" in record["failures"][0]
    assert record["answer"]["parameters"]["m_light"]["bootstrap_error"] > 0
    assert (granary.folder / "dalitz.fit").exists()


def test_cuts_on_transfer_energy_and_mass(granary):
    p4, weights = models.photoproduction(500, 1), np.linspace(0.5, 1.5, 500)
    granary.write("data.h5", p4=p4, weight=weights)
    granary.write("mc.h5", p4=p4)
    transfer = -models.dot((p4[:, 1] - [0.938272, 0, 0, 0])**2, [1, -1, -1, -1])
    kept = (0.2 <= transfer) & (transfer < 1) & (p4[:, 0, 0] >= 8.3) & (mass(p4[:, 2] + p4[:, 3]) < 1.5)
    text = UNIFORM.replace("HDF5DataReader data.h5", "ROOTDataReaderTEM data.root 0.2 1 8.3 20 0 1.5")
    assert 20 < kept.sum() < 300
    assert run_cfg(granary, text, "-l", ranks=3)["neg2lnL"] == pytest.approx(
        models.neg2lnl(lambda p: 1, (p4[kept], weights[kept]), (p4, np.ones(500)), 500), rel=1e-12)


def test_events_are_the_same_however_they_are_stored(granary):
    """Plain datasets are read in pieces by several threads, and all others by HDF5."""
    p4 = models.photoproduction(50_000, 1).astype("f4")
    weights = np.linspace(0.5, 1.5, len(p4))
    granary.write("mc.h5", p4=p4[:10])
    granary.write("far.h5", p4=p4)
    text = UNIFORM.replace("Uniform", "Ylm 1 1 1")
    expected = models.neg2lnl(lambda p: abs(ylm(p.astype("f8"), 1, 1))**2, (p4, weights), (p4[:10], 1), 10)
    for options in [{"dtype": "f8"}, {"dtype": "f4"}, {"dtype": ">f8"}, {"chunks": True}, None]:
        with h5py.File(granary.folder / "data.h5", "w", userblock_size=1024) as file:
            file["weight"] = weights
            if options:
                file.create_dataset("p4", data=p4, **options)
            else:
                file["p4"] = h5py.ExternalLink("far.h5", "p4")
        assert run_cfg(granary, text, "-l")["neg2lnL"] == pytest.approx(expected, rel=1e-10), options
    p4[40_000, 1, 2] = np.inf
    granary.write("data.h5", p4=p4)
    assert "infinity at [40000, 1, 2]" in granary.refusal("amplitude", "-c", "model.cfg")


def test_bins_give_one_table_and_a_failed_one_takes_no_other_with_it(granary):
    cfgs = [f"<bin{k}>/model.cfg" for k in range(3)]
    write_waves(granary)  # a bin's own files come first
    for k, cfg in enumerate(cfgs):
        write_waves(granary, f"<bin{k}>", 0.8 + 0.3 * k, 1.1 + 0.3 * k, 1 + k)
        (granary.folder / cfg).write_text(WAVES)
    bins = granary.answer("amplitude", "-c", *cfgs, "-r", 2, "-rs", 1, "-o", "bins.h5")["cfgs"]
    assert [(one["mass_low"], one["mass_high"]) for one in bins] == [
        pytest.approx((0.8 + 0.3 * k, 1.1 + 0.3 * k), abs=0.01) for k in range(3)]
    alone = run_cfg(granary, WAVES.replace("data.h5", "<bin1>/data.h5").replace("mc.h5", "<bin1>/mc.h5"))
    assert bins[1]["neg2lnL"] == pytest.approx(alone["neg2lnL"], abs=1e-6)
    assert bins[1]["wave_intensities"]["P"]["value"] == pytest.approx(
        sum(alone["intensities"][f"r::{name}::P"]["value"] for name in "st"), rel=1e-5)
    assert granary.read("bins.h5", "waves/intensity")[:, 2].tolist() == [
        [one["wave_intensities"]["P"][key] for key in ["value", "error"]] for one in bins]
    assert all((granary.folder / f"<bin2>/{name}").exists() for name in ["model.fit", "model_ranking.txt"])
    page = page_of(granary, "bins.h5")
    assert all(text in page for text in ["Intensity: S", "Intensity: P", "mass (GeV)"]) and "<bin1>" not in page

    granary.write("<bin0>/data.h5", p4=np.empty((0, 4, 4)))
    done = granary.run("amplitude", "-c", cfgs[0], "-c", cfgs[1], "--csv", status=2, ranks=2)
    empty, full = csv.DictReader(io.StringIO(done.stdout))
    assert "<bin0>/model.cfg: reaction r has no data events" in done.stderr and empty["neg2lnL"] == ""
    assert float(full["neg2lnL"]) == pytest.approx(alone["neg2lnL"], abs=1e-6)


def test_reactions_may_name_one_file_for_their_integrals(granary):
    write_waves(granary)
    text = "loop r one two three\n" + WAVES + "normintfile r all.ni"
    warning, = record_of(granary, text)["warnings"]
    assert "several reactions name all.ni" in warning
    stored = (granary.folder / "all.ni").read_text()
    assert "three::s::P" in stored and "two::" not in stored


def test_report_draws_the_minima_and_the_intensities(granary):
    granary.answer(*EXAMPLE, "-r", 3, "-rs", 1, "-o", "out.h5")
    page = page_of(granary, "out.h5")
    assert "Minima from random starts" in page and "Intensities, corrected for the acceptance" in page
