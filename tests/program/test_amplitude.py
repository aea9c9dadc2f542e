"""Amplitude fits against plain NumPy, and the files that they leave."""

import re

import h5py
import numpy as np
import pytest

import amplitude_models as models
from amplitude_models import breit_wigner, flatte, piecewise, simple_breit_wigner, two_ps_angles, ylm, zlm

HEAD = """reaction r beam proton eta pi
data r HDF5DataReader data.h5
accmc r HDF5DataReader mc.h5
genmc r HDF5DataReader mc.h5
sum r s t
"""
UNIFORM = HEAD + "amplitude r s a Uniform\ninitialize r s a cartesian 1 0 real\n"
KAONS = (0.494, 0.498)
EXAMPLE = ["amplitude", "-c", "examples/dalitz.cfg", "--repeat", 1]


def weighted(p4, seed):
    return p4, np.random.default_rng(seed).uniform(-0.1, 2, len(p4))


def run_cfg(granary, text, *words, **options):
    (granary.folder / "model.cfg").write_text(text)
    return granary.answer("amplitude", "-c", "model.cfg", "--repeat", 1, *words, **options)


def write_samples(granary, **samples):
    for name, (p4, weights) in samples.items():
        granary.write(f"{name}.h5", p4=p4, weight=weights)


CLASSES = {
    "BreitWigner 1.2 0.2 3 4": lambda p: simple_breit_wigner(p, 1.2, 0.2, 3, 4),
    **{f"BreitWigner 1.3 0.1 {k} 2 3": lambda p, k=k: breit_wigner(p, 1.3, 0.1, k, [2], [3]) for k in range(5)},
    "BreitWigner 3.5 0.4 1 1 32": lambda p: breit_wigner(p, 3.5, 0.4, 1, [1], [2, 3]),
    **{f"Flatte 0.98 0.3 0.5 2 3 0.548 0.135 0.494 0.498 {k}":
       lambda p, k=k: flatte(p, 0.98, 0.3, 0.5, [(0.548, 0.135), KAONS], k) for k in [1, 2]},
    "Flatte 1.1 0.3 0.5 2 3 0.494 0.498 0.45 0.45 1": lambda p: flatte(p, 1.1, 0.3, 0.5, [KAONS, (0.45, 0.45)], 1),
    **{f"Zlm {j} {m} {r:+} {s} 30 0.4": lambda p, a=(j, m, r, s): zlm(p, *a, 30, 0.4)
       for j, m, r, s in [(0, 0, 1, 1), (1, -1, -1, 1), (2, 1, 1, -1), (4, -3, -1, -1)]},
    "Zlm 2 2 1 -1 90 0 flux.h5 h": lambda p: zlm(p, 2, 2, 1, -1, 90, np.array([0, 0.3, 0.4, 0])[
        np.digitize(p[:, 0, 0], [8.2, 8.3, 8.8])]),
    **{f"Ylm {j} {m} {s}": lambda p, a=(j, m, s): ylm(p, *a) for j, m, s in [(3, 2, 1), (2, -1, 1), (5, 3, -1)]},
    **{f"TwoPSAngles {j} {m} {e}": lambda p, a=(j, m, e): two_ps_angles(p, *a)
       for j, m, e in [(2, 0, -1), (2, 0, 1), (2, 1, 1), (1, 1, -1), (3, 2, 1), (2, -1, 1)]},
    "Piecewise 0.9 1.5 3 23 _a ReIm 1 2 3 4 5 6": lambda p: piecewise(p, 0.9, 1.5, [1 + 2j, 3 + 4j, 5 + 6j]),
    "Piecewise 0.7 1.9 2 23 _b MagPhi 2 1 -3 2": lambda p: piecewise(p, 0.7, 1.9, [2 * np.exp(1j), 3 * np.exp(2j)]),
    "Uniform": lambda p: 1, "PhaseOffset 0.7": lambda p: np.exp(0.7j),
    "ComplexCoeff 1 -2 ReIm": lambda p: 1 - 2j, "ComplexCoeff -2 0.5 MagPhi": lambda p: 2 * np.exp(0.5j),
}


def test_every_class_agrees_with_its_definition(granary):
    """The integrals hold each one's size, and its interference with all the others."""
    data, mc = weighted(models.photoproduction(131, 1), 1), weighted(models.photoproduction(517, 2), 2)
    write_samples(granary, data=data, mc=mc)
    granary.write("flux.h5", **{"h/edges": [8.2, 8.3, 8.8], "h/contents": [0.3, 0.4]})
    lines = (f"amplitude r s a{k} {text}\ninitialize r s a{k} polar 1 {k} fixed\n" for k, text in enumerate(CLASSES))
    answer = run_cfg(granary, HEAD + "".join(lines), "-o", "out.h5")

    def amplitudes(p):
        return np.array([np.broadcast_to(function(p), len(p)) for function in CLASSES.values()])

    expected = mc[1] * amplitudes(mc[0]) @ amplitudes(mc[0]).conj().T / 517
    for text, found, row in zip(CLASSES, granary.read("out.h5", "integrals/0/accepted"), expected):
        np.testing.assert_allclose(found, row, rtol=1e-9, atol=1e-11, err_msg=text)
    coefficients = np.exp(1j * np.arange(len(CLASSES)))
    assert answer["neg2lnL"] == pytest.approx(
        models.neg2lnl(lambda p: abs(coefficients @ amplitudes(p))**2, data, mc, 517), rel=1e-10)


def test_polarisation_may_come_with_the_beam(granary):
    p4 = models.photoproduction(50, 1)
    degrees, fraction = np.linspace(0, 170, 50), np.linspace(0.1, 0.5, 50)
    marked = p4.copy()
    marked[:, 0, 1], marked[:, 0, 2] = fraction * np.cos(np.radians(degrees)), fraction * np.sin(np.radians(degrees))
    write_samples(granary, data=(marked, np.ones(50)), mc=(marked, np.ones(50)))
    answer = run_cfg(granary, HEAD + "amplitude r s a Zlm 2 1 -1 -1\ninitialize r s a cartesian 3 0 real", "-l")
    expected = models.neg2lnl(lambda p: 9 * zlm(p, 2, 1, -1, -1, degrees, fraction)**2, (p4, 1), (p4, 1), 50)
    assert answer["neg2lnL"] == pytest.approx(expected, rel=1e-10)
    assert not list(granary.folder.glob("*.fit"))


@pytest.mark.parametrize("particles, permute, orderings", [
    ("a b b b", "", ["0123", "0213", "0321", "0132"]),
    ("a b b b", "permute r s a 0 2 3 1\npermute r s a 0 2 1 3", ["0123", "0213", "0321", "0132", "0231"]),
    ("a a b b", "", ["0123", "1023", "0132", "1032"])])
def test_orderings_are_those_of_amptools(granary, particles, permute, orderings):
    data, mc = weighted(models.photoproduction(40, 1), 1), weighted(models.photoproduction(90, 2), 2)
    write_samples(granary, data=data, mc=mc)
    text = f"""{HEAD.replace('beam proton eta pi', particles)}
        parameter m 1.2
        amplitude r s a BreitWigner [m] 0.3 2 3
        amplitude r s a BreitWigner 2 0.5 1 4
        initialize r s a cartesian 2 1
        {permute}"""

    def intensity(p):
        terms = (simple_breit_wigner(q, 1.2, 0.3, 2, 3) * simple_breit_wigner(q, 2, 0.5, 1, 4)
                 for q in (p[:, [int(k) for k in ordering]] for ordering in orderings))
        return 5 * abs(sum(terms))**2 / len(orderings)

    assert run_cfg(granary, text, "-l")["neg2lnL"] == pytest.approx(models.neg2lnl(intensity, data, mc, 90), rel=1e-10)


FLOATING = HEAD + """
parameter m 1.3 bounded 1 1.6
parameter g 0.15 gaussian 0.12 0.02
parameter g1 0.4
parameter turn 0.4
parameter low 1
parameter twist 0
parameter ratio 0.8
amplitude r s S Flatte 0.98 [g1] 0.5 2 3 0.548 0.135 0.494 0.498 1
amplitude r s D Ylm 2 0 1
amplitude r s D BreitWigner [m] [g] 2 2 3
amplitude r s E Ylm 2 1 1
amplitude r s E BreitWigner [m] [g] 2 2 3
amplitude r s P Ylm 1 0 1
amplitude r s P Piecewise 0.7 1.9 2 23 x ReIm [low] [twist] 1 0
amplitude r s P PhaseOffset [turn]
amplitude r t F Ylm 1 1 1
constrain r s S r t F r s P
scale r t F [ratio]
initialize r s S cartesian 30 0 real
initialize r s D cartesian 40 10
initialize r s E cartesian 10 -30
"""
START = {"r::s::S_re": 30, "r::s::D_re": 40, "r::s::D_im": 10, "r::s::E_re": 10, "r::s::E_im": -30, "m": 1.3, "g": 0.15,
         "g1": 0.4, "low": 1, "twist": 0, "turn": 0.4, "ratio": 0.8}


def floating_terms(p, values):
    s, d_re, d_im, e_re, e_im, m, g, g1, low, twist, turn, ratio = values
    shape = breit_wigner(p, m, g, 2, [2], [3])
    return [s * flatte(p, 0.98, g1, 0.5, [(0.548, 0.135), KAONS], 1), (d_re + 1j * d_im) * ylm(p, 2, 0) * shape,
            (e_re + 1j * e_im) * ylm(p, 2, 1) * shape,
            s * ylm(p, 1, 0) * piecewise(p, 0.7, 1.9, [low + 1j * twist, 1]) * np.exp(1j * turn),
            s * ratio * ylm(p, 1, 1)]


def floating_intensity(p, values):
    terms = floating_terms(p, values)
    return abs(sum(terms[:4]))**2 + abs(terms[4])**2


@pytest.mark.parametrize("subtracts, ranks", [(False, None), (True, 3)])
def test_fit_ends_at_the_minimum_with_its_errors(granary, subtracts, ranks):
    signal = models.drawn(lambda p: floating_intensity(p, START.values()), 900, 3)
    flat = models.photoproduction(100, 4)
    data = (np.concatenate([signal, flat]), np.ones(1000)) if subtracts else weighted(signal, 3)
    side = (models.photoproduction(200, 5), np.linspace(0.25, 0.75, 200)) if subtracts else None
    mc = weighted(models.photoproduction(2000, 6), 6)
    write_samples(granary, data=data, mc=mc, **({"side": side} if subtracts else {}))
    answer = run_cfg(granary, FLOATING + subtracts * "bkgnd r HDF5DataReader side.h5", "-o", "out.h5", ranks=ranks)

    def objective(x):
        return models.neg2lnl(lambda p: floating_intensity(p, x), data, mc, 2000, side) + ((x[6] - 0.12) / 0.02)**2

    def fraction(x):
        return np.sum(mc[1] * abs(floating_terms(mc[0], x)[1])**2) / np.sum(mc[1] * floating_intensity(mc[0], x))

    best = np.array([answer["parameters"][name]["value"] for name in START])
    assert answer["neg2lnL_start"] == pytest.approx(objective(list(START.values())), rel=1e-10)
    assert answer["neg2lnL"] == pytest.approx(objective(best), abs=1e-7)
    # Along each column of the covariance's factor, -2 ln L must be level and rise as the square of the distance.
    places = [list(answer["parameters"]).index(name) for name in START]
    steps = 0.02 * np.linalg.cholesky(np.array(answer["covariance"])[np.ix_(places, places)]).T
    for step in steps:
        above, below = objective(best + step) - answer["neg2lnL"], objective(best - step) - answer["neg2lnL"]
        assert abs(above - below) < 0.04 * 2e-3 and above + below == pytest.approx(2 * 0.02**2, rel=2e-3)
    error = np.linalg.norm([fraction(best + step) - fraction(best - step) for step in steps]) / 0.04
    found = answer["fit_fractions"]["r::s::D"]
    assert (found["value"], found["error"]) == (pytest.approx(fraction(best)), pytest.approx(error, rel=1e-3))

    with h5py.File(granary.folder / "out.h5") as file:
        assert [group.attrs["title"] for group in file["projections"].values()] == [
            "r: mass of proton eta", "r: mass of proton pi", "r: mass of eta pi"]
        projection = {name: values[()] for name, values in file["projections/2"].items()}

    def histogram(p4, weights):
        return np.histogram(models.mass(p4[:, 2] + p4[:, 3]), projection["edges"], weights=weights)[0]

    assert projection["data"].sum() == pytest.approx(data[1].sum())
    assert projection["data"] == pytest.approx(histogram(*data))
    assert projection["data_error"]**2 == pytest.approx(histogram(data[0], data[1]**2))
    assert projection.get("background", 0) == pytest.approx(histogram(*side) if subtracts else 0)
    assert projection["fit"] - projection.get("background", 0) == pytest.approx(
        histogram(mc[0], mc[1] * floating_intensity(mc[0], best) / 2000))


def example_text(granary):
    return (granary.folder / "examples/dalitz.cfg").read_text().replace("dalitz-events", "examples/dalitz-events")


def test_fit_file_has_the_layout_that_amptools_reads(granary):
    answer = granary.answer(*EXAMPLE)
    text = (granary.folder / "dalitz.fit").read_text()
    first, *parts, cfg = re.split(r"(?m)^\+\+\+ .* \+\+\+\n", text)
    amplitudes, likelihood, fitter, parameters, integrals, between = (part.split() for part in parts)
    assert first == "*** DO NOT EDIT THIS FILE - IT IS FORMATTED FOR INPUT ***\n" and not between
    assert amplitudes == "1 decay 2 decay::all::light - 1 decay::all::heavy - 1".split()
    assert likelihood[1] == "decay" and float(likelihood[0]) == float(likelihood[2]) == pytest.approx(answer["neg2lnL"])
    assert fitter[1:6:2] == ["1", "0", "3"] and len(fitter) == 14 and 0 <= float(fitter[11]) < 1e-4
    assert parameters[0] == "8" and parameters[1:17:2] == list(answer["parameters"])
    assert [float(word) for word in parameters[2:17:2]] == [p["value"] for p in answer["parameters"].values()]
    assert [float(word) for word in parameters[17:]] == list(np.ravel(answer["covariance"]))
    accepted = len(granary.read("examples/dalitz-events.h5", "acc/p4"))
    assert integrals[:6] == f"decay 2500 {accepted} 2 decay::all::light decay::all::heavy".split()
    generated = np.reshape([complex(*map(float, word[1:-1].split(","))) for word in integrals[6:]], (2, 2, 2))[0]
    v = np.reshape([float(word) for word in parameters[2:9:2]], (2, 2)) @ [1, 1j]
    assert v @ generated @ v.conj() == pytest.approx(answer["intensities"]["total"]["value"])
    assert answer["detected_intensities"]["total"]["error"] == pytest.approx(np.sqrt(500), rel=1e-3)
    again = run_cfg(granary, cfg.replace("dalitz-events", "examples/dalitz-events"), "-l")
    assert again["neg2lnL_start"] == pytest.approx(answer["neg2lnL_start"], rel=1e-13)


def test_seed_file_starts_the_next_fit_at_the_minimum(granary):
    first = granary.answer(*EXAMPLE, "-s", "seed.cfg")
    assert re.search(r"heavy cartesian \S+ 0 real\n(.*\n)*parameter w_light \S+ bounded 0.01 1\n",
                     (granary.folder / "seed.cfg").read_text())
    second = run_cfg(granary, example_text(granary) + "include seed.cfg", "-l")
    assert second["neg2lnL_start"] == pytest.approx(first["neg2lnL"], rel=1e-12)


def test_shape_stays_put_until_its_coefficient_has_left_zero(granary):
    answer = run_cfg(granary, example_text(granary).replace("initialize decay::all::light", "#"))
    assert answer["neg2lnL"] == pytest.approx(granary.answer(*EXAMPLE)["neg2lnL"], abs=1e-3)


def test_integrals_are_written_and_then_replace_the_simulation(granary):
    fixed = re.sub(r"(parameter \S+ \S+).*", r"\1 fixed", example_text(granary))
    first = run_cfg(granary, fixed + "normintfile decay decay.ni")
    swapped = re.sub("(amplitude.*\n)(amplitude.*\n)", r"\2\1", re.sub("(accmc|genmc).*", "", fixed))
    second = run_cfg(granary, swapped + "normintfile decay decay.ni input", "-o", "out.h5")
    assert second["neg2lnL_start"] == pytest.approx(first["neg2lnL_start"], rel=1e-13)
    for name, fraction in first["fit_fractions"].items():
        assert second["fit_fractions"][name] == pytest.approx(fraction, rel=1e-4)


def test_random_starts_repeat_by_seed_and_are_ranked(granary):
    """A narrow resonance finds many bumps in the data. Random starts need no `initialize`."""
    narrow = example_text(granary).replace("0.15 bounded 0.01 1", "0.01 fixed")
    narrow = narrow.replace("initialize decay::all::light", "#")

    def starts(seed, **options):
        answer = run_cfg(granary, narrow, "-r", 8, "-rs", seed, "-m", 150, **options)
        return answer, [line.split() for line in (granary.folder / "fit_ranking.txt").read_text().splitlines()[1:]]

    answer, rows = starts(5)
    minima = answer["minima"]
    assert len(minima) > 1 and minima == sorted(minima, key=lambda m: m["neg2lnL"])
    assert sum(minimum["found"] for minimum in minima) + answer["failed_starts"] == 8
    assert answer["neg2lnL"] == pytest.approx(minima[0]["neg2lnL"], abs=1e-3)
    assert sorted(int(row[2]) for row in rows) == list(range(8)) and int(rows[0][1]) == minima[0]["found"]
    assert starts(5)[1] == rows != starts(6)[1]
    assert starts(5, ranks=2)[0]["minima"][0]["starts"] == minima[0]["starts"]
    assert len(list(granary.folder.glob("dalitz_?.fit"))) == 8
    best = granary.folder / f"dalitz_{answer['best_start']}.fit"
    assert (granary.folder / "dalitz.fit").read_text() == best.read_text()
    assert re.search(r"times found.*\n +1 .* 0.0000 +2 ", granary.run(*EXAMPLE, "-r", 2, "-rs=1").stdout)


def test_failed_fit_exits_1_and_spares_older_results(granary):
    granary.answer(*EXAMPLE, "-s", "seed.cfg")
    before = [(granary.folder / name).read_text() for name in ["dalitz.fit", "seed.cfg"]]
    for words in [[], ["-r", 2]]:
        assert "no minimum within" in granary.run(*EXAMPLE, "-m", 2, "-s", "seed.cfg", *words, status=1).stderr
    assert [(granary.folder / name).read_text() for name in ["dalitz.fit", "seed.cfg"]] == before
    failed = (granary.folder / "dalitz.failed.fit").read_text()
    assert "lastMinuitCommandStatus\t4" in failed and "nan" not in failed


def test_outputs_replace_no_input(granary):
    (granary.folder / "seed.cfg").write_text("")
    (granary.folder / "model.cfg").write_text(example_text(granary) + "include seed.cfg")
    for words in [["-s", "./seed.cfg"], ["-s", "model.cfg"], ["-o", "examples/dalitz-events.h5", "-l"]]:
        assert "is an input" in granary.refusal("amplitude", "-c", "model.cfg", *words)
    assert "two outputs" in granary.refusal(*EXAMPLE, "-s", "dalitz_1.fit", "-r", 2)
    assert "cannot be written" in granary.refusal(*EXAMPLE, "-s", "absent/seed.cfg", status=3)
    granary.write("other.h5", p4=models.photoproduction(2, 1))
    for flag in ["-o", "-s"]:
        assert "would replace" in granary.refusal(*EXAMPLE, flag, "other.h5")


def test_undefined_generated_events_fail_the_fit_and_any_weights_beside_a_background_warn(granary):
    p4 = models.photoproduction(8, 1)
    write_samples(granary, data=(p4, [0.5, 1.5] * 4), mc=(p4, np.ones(8)), gen=(0 * p4, np.ones(8)))
    granary.write("side.h5", p4=p4[:1])
    text = UNIFORM.replace("genmc r HDF5DataReader mc", "genmc r HDF5DataReader gen").replace("Uniform", "Ylm 2 1 1")
    (granary.folder / "model.cfg").write_text(text + "bkgnd r HDF5DataReader side.h5")
    said = granary.run("amplitude", "-c", "model.cfg", status=1).stderr
    assert "undefined for one of its generated events" in said and "weighted data and a background" in said


def record_of(granary, text, *words, **options):
    (granary.folder / "model.cfg").write_text(text)
    return granary.json("amplitude", "-c", "model.cfg", *words, **options)


def test_free_phase_is_held_and_changes_no_intensity(granary):
    usual = record_of(granary, example_text(granary))
    assert usual["warnings"] == []
    free = example_text(granary).replace("heavy cartesian 1 0 real", "heavy polar 1.5 1").replace(
        "light cartesian 1 0", "light polar 1 1.2")
    start = run_cfg(granary, free, "-l")["neg2lnL"]
    for words in [[], ["-r", 2, "-rs", 1]]:
        record = record_of(granary, free, *words)
        answer, (warning,) = record["answer"], record["warnings"]
        assert "the sum decay::all" in warning and "decay::all::heavy_im is held at 0" in warning
        assert answer["neg2lnL_start"] == pytest.approx(start, rel=1e-12)
        assert answer["neg2lnL"] == pytest.approx(usual["answer"]["neg2lnL"], abs=1e-4)
        for name, fraction in usual["answer"]["fit_fractions"].items():
            assert answer["fit_fractions"][name] == pytest.approx(fraction, rel=1e-2, abs=1e-9)
    stored_cfg = (granary.folder / "dalitz.fit").read_text().split("+++\n")[-1]
    assert record_of(granary, stored_cfg)["warnings"] == []


def test_sums_that_share_a_coefficient_lose_one_phase_between_them(granary):
    p4 = models.drawn(lambda p: abs(2 + 3 * ylm(p, 1, 1))**2 + 4, 300, 1)
    granary.write("data.h5", p4=p4)
    granary.write("mc.h5", p4=models.photoproduction(900, 2))
    record = record_of(granary, HEAD + """sum r u
        amplitude r s a Uniform\namplitude r s b Ylm 1 1 1\namplitude r t a Uniform\namplitude r u c Ylm 1 0 1
        constrain r s a r t a\ninitialize r s a polar 9 1\ninitialize r s b polar 8 1\ninitialize r u c polar 3 2""")
    assert [name for name, p in record["answer"]["parameters"].items() if p["fixed"]] == [
        "r::s::a_im", "r::t::a_im", "r::u::c_im"]
    assert [re.search("sum (.*?),", text)[1] for text in record["warnings"]] == ["r::s with r::t", "r::u"]


def test_what_a_cfg_says_in_vain_is_named(granary):
    text = example_text(granary)
    lines = ["parameter spare 1", "define N 1", "define N 2", "loop L a b", "loop L a c", "fit other",
             "keyword beam 1 1", "beam 8.5", "beam 9", "parameter unused_constant 2 fixed", "define N 1"]
    warnings = record_of(granary, text + "\n".join(lines), "-l")["warnings"]
    said = ["`define N` is given again", "`loop L` is given again", "`fit dalitz` is ignored", "uses [spare]",
            "`beam` lines are ignored"]
    assert len(warnings) == len(said) and all(part in warning for part, warning in zip(said, warnings))


def test_misnamed_weights_are_named(granary):
    granary.write("data.h5", p4=models.photoproduction(5, 1), weights=np.full(5, 0.5))
    granary.write("mc.h5", p4=models.photoproduction(9, 2))
    assert record_of(granary, UNIFORM)["warnings"] == ["data.h5: /weights is not used"]


@pytest.mark.parametrize("weight, accepted, generated, said", [
    (1, 40, 80, None), (4, 40, 80, "about 2 times as large"), (1, 80, 40, "swapped"),
    (1, 10, 80, "fewer than its data")])
def test_samples_that_spoil_the_errors_are_named(granary, weight, accepted, generated, said):
    p4 = models.photoproduction(80, 1)
    write_samples(granary, data=(p4[:20], np.full(20, weight)), mc=(p4[:accepted], np.ones(accepted)),
                  gen=(p4[:generated], np.ones(generated)))
    text = UNIFORM.replace("genmc r HDF5DataReader mc", "genmc r HDF5DataReader gen")
    assert [said in warning for warning in record_of(granary, text)["warnings"]] == ([True] if said else [])


def test_a_signal_keeps_the_finished_starts_and_spares_an_earlier_fit(granary):
    words = [*EXAMPLE, "-r", 2000, "-rs", 1]
    record = granary.stopped(*words, "-o", "out.h5", at=r"random starts, start 2 .*best -2 ln L so far.* left$")
    finished = record["answer"]["finished_starts"]
    assert 2 <= finished < 2000 and f"The {finished} starts that had finished" in record["failures"][0]
    assert len(list(granary.folder.glob("dalitz_*.fit"))) == finished
    assert len((granary.folder / "fit_ranking.txt").read_text().splitlines()) == 1 + finished
    best = granary.folder / f"dalitz_{record['answer']['best_start']}.fit"
    assert (granary.folder / "dalitz.fit").read_text() == best.read_text()
    assert granary.json("show", "out.h5") == record

    (granary.folder / "dalitz.fit").write_text("an earlier fit")
    assert "dalitz.failed.fit" in granary.stopped(*words, at="start 1 ")["failures"][0]
    assert (granary.folder / "dalitz.fit").read_text() == "an earlier fit"


def test_bad_events_are_refused_with_their_place(granary):
    p4 = models.photoproduction(9, 1)
    granary.write("mc.h5", p4=p4)
    granary.write("side.h5", p4=p4, weight=-np.ones(9))
    damaged = p4.copy()
    damaged[8, 2, 1] = np.nan
    for data, more, message, ranks in [
            ({"p4": damaged}, "", "NaN at [8, 2, 1]", 2), ({"p4": p4[:0]}, "", "no data events", None),
            ({"p4": p4}, "bkgnd r HDF5DataReader side.h5", "add up to -9", None),
            ({"p4": p4}, "initialize r s a cartesian 0 0", "not finite at the starting values", None)]:
        granary.write("data.h5", **data)
        (granary.folder / "model.cfg").write_text(UNIFORM + more)
        assert message in granary.refusal("amplitude", "-c", "model.cfg", ranks=ranks)
    with h5py.File(granary.folder / "data.h5", "w") as file:
        file.create_dataset("p4", (2**44, 4, 4), "f4", chunks=(1, 4, 4))
    assert "needs" in granary.refusal("amplitude", "-c", "model.cfg", status=3)


def test_ranks_may_outnumber_the_events(granary):
    write_samples(granary, data=(models.photoproduction(2, 1), [3, 1]), mc=(models.photoproduction(1, 2), [1]))
    answer = run_cfg(granary, UNIFORM, "-o", "out.h5", ranks=3)
    assert answer["parameters"]["r::s::a_re"]["value"] == pytest.approx(2)
    assert answer["parameters"]["r::s::a_re"]["error"] == pytest.approx(0.5, rel=1e-4)


def test_benchmark_is_the_same_on_any_ranks_and_writes_nothing(granary):
    one, three = (granary.answer("amplitude", "-n", 20001, "--repeat", 1, ranks=ranks) for ranks in [None, 3])
    assert three["neg2lnL"] == pytest.approx(one["neg2lnL"], abs=1e-6)
    assert not list(granary.folder.glob("*.fit"))
