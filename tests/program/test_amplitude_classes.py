"""The classes for vector mesons, and those that a cfg defines by formulas, against plain NumPy."""

import numpy as np
import pytest

import amplitude_models as models
import vector_models as vectors
from amplitude_models import breit_wigner, mass, two_ps_angles, ylm, zlm
from test_amplitude import HEAD, example_text, record_of, run_cfg
from vector_models import omega_dalitz, omegapi_amplitude, three_pi_angles, two_pi_angles, vec_ps_refl

WAVES = [(0, 0, 1), (1, 1, 0), (1, -1, 2), (2, 0, 1), (3, 2, 2), (4, -3, 4)]
DALITZ = [0.12, 0.03, 0.02, 0.01]
RHO = [0.1, 0.02, -0.03, 0.04, -0.05, 0.06, 0.45, 0.07, -0.4]
TRUE_RHO = [0.3, *RHO[1:]]
RHO_NAMES = [f"rho{k}" for k in range(9)]


def words(numbers):
    return " ".join(map(str, numbers))


def by_energy(p):
    return np.where(p[:, 0, 0] < 8.5, 0.2, 0.4)


def assert_classes_agree(granary, p4, classes, more=""):
    """The integrals hold each one's size, and its interference with all the others and with a constant."""
    classes = {"Uniform": lambda p: np.ones(len(p)), **classes}
    for name in ["data", "mc"]:
        granary.write(f"{name}.h5", p4=p4)
    granary.write("flux.h5", **{"h/edges": [7, 8.5, 10], "h/contents": [0.2, 0.4]})
    lines = (f"amplitude r s a{k} {text}\ninitialize r s a{k} polar 1 {k} fixed\n" for k, text in enumerate(classes))
    head = HEAD.replace("beam proton eta pi", words(range(p4.shape[1])))
    record = record_of(granary, head + "".join(lines) + more, "-o", "out.h5")
    amplitudes = np.array([function(p4) for function in classes.values()])
    expected = amplitudes @ amplitudes.conj().T / len(p4)
    for text, found, row in zip(list(classes)[1:], granary.read("out.h5", "integrals/0/accepted")[1:], expected[1:]):
        assert abs(row).max() > 1e-6, text
        np.testing.assert_allclose(found, row, rtol=1e-9, atol=1e-11, err_msg=text)
    return record["warnings"]


def test_omega_to_three_pions(granary):
    assert assert_classes_agree(granary, models.vector_production(37, 1, 3), {
        **{f"Vec_ps_refl {words(wave)} {r} {s} 30 0.35 omega3pi":
           lambda p, a=(*wave, r, s): vec_ps_refl(p, *a, 30, 0.35, True)
           for wave in WAVES for r, s in [(1, -1), (-1, 1)]},
        "Vec_ps_refl 2 1 2 1 1 nobarrier polFraction=0.3 omega3pi polAngle=+45":
            lambda p: vec_ps_refl(p, 2, 1, 2, 1, 1, 45, 0.3, True, barrier=False),
        **{f"Vec_ps_refl 1 1 2 -1 1 {text} omega3pi": lambda p: vec_ps_refl(p, 1, 1, 2, -1, 1, 90, by_energy(p), True)
           for text in ["90 flux.h5 h", "polHist=h polAngle=90 polFile=flux.h5"]},
        f"Vec_ps_refl 1 0 0 1 1 0 0.35 {words(DALITZ)}":
            lambda p: vec_ps_refl(p, 1, 0, 0, 1, 1, 0, 0.35, True) * omega_dalitz(p, DALITZ),
        f"OmegaDalitz {words(DALITZ)} 5 3 4": lambda p: omega_dalitz(p[:, [0, 1, 2, 5, 3, 4]], DALITZ),
        **{f"omegapi_amplitude {a} {b} {j} 1 {m} {orbit} {-a} {words(DALITZ)} 135 0.35":
           lambda p, x=(a, b, j, m, orbit, -a): omegapi_amplitude(p, *x, DALITZ, 135, 0.35)
           for (j, m, orbit), (a, b) in zip(WAVES, [(1, 1), (1, -1), (-1, 1), (-1, -1)])},
        f"omegapi_amplitude 1 1 1 1 0 0 1 {words(DALITZ)} -1 0.35":
            lambda p: omegapi_amplitude(p, 1, 1, 1, 0, 0, 1, DALITZ, -1, 0)}) == []


def test_isobars_with_two_daughters(granary):
    def three_pions(p, charges=(1, -1, 1)):
        return three_pi_angles(p, 0, 0.4, 2, -1, 1, 1, 1, 1, charges)

    classes = {
        "ThreePiAngles 0 0.4 2 -1 1 1 1 1 0 1 0":
            lambda p: (three_pions(p, (0, 1, 0)) + three_pions(p[:, [0, 1, 3, 2, 4]], (1, 0, 0))
                       + three_pions(p[:, [0, 1, 4, 3, 2]], (0, 1, 0))) / np.sqrt(3),
        "ThreePiAngles 0 0.4 2 -1 1 1 1 1 1 -1 1": three_pions,
        "ThreePiAngles 1 0.4 1 1 1 2 2 0 1 -1 1": lambda p: three_pi_angles(p, 1, 0.4, 1, 1, 1, 2, 2, 0, (1, -1, 1)),
        "Vec_ps_refl 1 0 0 1 1 gHelicity=-1 polAngle=0 omegagpi0 polFraction=0.3":
            lambda p: vec_ps_refl(p, 1, 0, 0, 1, 1, 0, 0.3, False, -1),
        "Cascade 2 1 1": lambda p: vectors.vector_wave(p, 2, 1, 1, 0, False)[0],
    }
    for wave in WAVES[:4]:
        for r, text, h in [(1, "", 0), (-1, "rad", 0), (1, "omegagpi0 1", 1), (-1, "omegagpi0 -1", -1)]:
            classes[f"Vec_ps_refl {words(wave)} {r} 1 30 0.35 {text}"] = (
                lambda p, a=(*wave, r), h=h: vec_ps_refl(p, *a, 1, 30, 0.35, False, h))
    warning, = assert_classes_agree(granary, models.vector_production(37, 2, 2), classes, """permute r s a1 0 1 3 2 4
        permute r s a1 0 1 4 3 2
        formula Cascade(J, M, L) = term(J, M, L, -1) + term(J, M, L, 0) + term(J, M, L, 1)
        formula term(J, M, L, h) = clebsch(L, 0, 1, h, J, h) * conj(first(J, M, h) * second(h))
        formula first(J, M, h) = wigner(J, M, h, theta(34, 234, 1), phi(34, 234, 1))
        formula second(h) = wigner(1, h, 0, theta(3, 34, 2), phi_cascade(3, 34, 2, 1))""")
    assert "`rad` has no effect" in warning


def test_polarisation_of_a_vector_wave_may_come_with_the_beam(granary):
    p4 = models.vector_production(20, 1, 3)
    degrees = np.linspace(-170, 170, 20)
    marked = p4.copy()
    marked[:, 0, 1], marked[:, 0, 2] = 0.3 * np.cos(np.radians(degrees)), 0.3 * np.sin(np.radians(degrees))
    expected = vec_ps_refl(p4, 2, 1, 1, -1, -1, degrees, 0.3, True)
    assert_classes_agree(granary, marked, {"Vec_ps_refl 2 1 1 -1 -1 omega3pi": lambda _: expected})


def test_formulas_and_density_matrices(granary):
    def z(p):
        return mass(p[:, 2] + p[:, 3]) - 1.2 + 0.3j

    def cosine(p):
        return ylm(p, 1, 0).real / np.sqrt(0.75 / np.pi)

    def pair(p):
        return p[:, 2] + p[:, 3]

    assert_classes_agree(granary, models.photoproduction(141, 1), {
        f"TwoPiAngles {words(RHO)} 45 0.35": lambda p: two_pi_angles(p, RHO, 45, 0.35),
        f"TwoPiAngles {words(RHO)} [angle] flux.h5 h": lambda p: two_pi_angles(p, RHO, 100, by_energy(p)),
        **{f"Resonance [1m+] 0.1 {k} 2 3 23": lambda p, k=k: breit_wigner(p, 1.3, 0.1, k, [2], [3]) for k in range(5)},
        "Formula ylm(3, -2, theta(2, 23, 1), phi(2, 23, 1))": lambda p: ylm(p, 3, -2),
        "Polarised 2 1 30": lambda p: zlm(p, 2, 1, -1, 1, 30, 0.4),
        "Formula sqrt(5/2/3.1416) * i * im(wigner(2, 1, 0, acos(costheta_gj(2,23,1)), phi_gj(2,23,1)))":
            lambda p: two_ps_angles(p, 2, 1, 1),
        "Formula wigner_d(1.5, 0.5, -0.5, 2*mass(23))":
            lambda p: -(3 * np.cos(2 * mass(pair(p))) + 1) / 2 * np.sin(mass(pair(p))),
        "Formula exp(transfer(0, 23)) * energy(0) + px(2) + i*py(23) - pz(10)/mass2(123)":
            lambda p: np.exp(models.dot((p[:, 0] - pair(p))**2, [1, -1, -1, -1])) * p[:, 0, 0] + p[:, 2, 1]
            + 1j * pair(p)[:, 2] - (p[:, 0, 3] + p[:, 1, 3]) / mass(p[:, 1:].sum(axis=1))**2,
        "Formula csqrt(breakup2(mass(23), 0.6, 0.5))":
            lambda p: np.sqrt(models.breakup_squared(mass(pair(p)), 0.6, 0.5) + 0j),
        "Formula sqrt(z()) + log(z())*sin(z()) - cos(z())/tanh(z()) + z()^-3 + z()^z() + arg(z())*abs(z())":
            lambda p: np.sqrt(z(p)) + np.log(z(p)) * np.sin(z(p)) - np.cos(z(p)) / np.tanh(z(p)) + z(p)**-3
            + z(p)**z(p) + np.angle(z(p)) * abs(z(p)),
        "Formula gauss(mass(23), [1m+], 0.2) * max(costheta(2, 23, 1), 0) + floor(4*mass(23)) + atan(mass(2))":
            lambda p: np.exp(-((mass(pair(p)) - 1.3) / 0.2)**2 / 2) * np.maximum(cosine(p), 0)
            + np.floor(4 * mass(pair(p))) + np.arctan(0.548),
        "Formula 2 - [angle]/100*i": lambda p: np.full(len(p), 2 - 1j),
    }, """parameter angle 100 fixed
        parameter 1m+ 1.3 fixed
        formula z() = mass(23) - 1.2 + 0.3*i
        formula Polarised(l, m, angle) = sqrt(1.4) * im(ylm(l, m, theta(2,23,1), phi(2,23,1)) * turn(angle))
        formula turn(angle) = exp(-i*(phi_production(1) + angle*pi/180))
        formula Resonance(M, G, L, a, b, ab) = shape(M, G, L, mass(ab), q(mass(ab), a, b), q(M, a, b))
        formula q(m, a, b) = breakup(m, mass(a), mass(b))
        formula shape(M, G, L, m, q, q0) = barrier(L, q)*sqrt(M*G/3.1416)/(M^2 - m^2 - i*M*G*M/m*growth(L, q, q0))
        formula growth(L, q, q0) = q/q0 * (barrier(L, q)/barrier(L, q0))^2""")


def test_formula_and_penalty_fit_as_the_built_in_class_and_prior_do(granary):
    text = example_text(granary)
    usual = run_cfg(granary, text + "parameter m_light 1 gaussian 1.02 0.01")
    text = text.replace("BreitWigner", "Pole") + """
        formula Pole(M, G, a, b) = 1/(mass2(10*b - 10 + a - 1) - M^2 + i*M*G)
        parameter m_light 1
        formula Near(x, mean, sigma) = ((x - mean)/sigma)^2
        parameter spare 0"""
    for penalty in ["Near [m_light] 1.02 0.01", "Formula (([m_light] - 1.02)/0.01)^2"]:
        answer = run_cfg(granary, f"{text}\nneg2LnLikContrib {penalty}\nneg2LnLikContrib Formula ([spare] - 3)^2/4")
        assert answer["neg2lnL"] == pytest.approx(usual["neg2lnL"], abs=1e-6)
        for name, found in answer["parameters"].items():
            expected = usual["parameters"].get(name, {"value": 3, "error": 2})
            assert [found["value"], found["error"]] == pytest.approx([expected["value"], expected["error"]], rel=1e-4)
    stored = (granary.folder / "dalitz.fit").read_text().split("+++\n")[-1]
    assert "keyword formula" in stored
    assert run_cfg(granary, stored, "-l")["neg2lnL"] == pytest.approx(answer["neg2lnL_start"], rel=1e-13)


def write_vector_mesons(granary):
    granary.write("data.h5", p4=models.drawn(lambda p: two_pi_angles(p, TRUE_RHO, 45, 0.6)**2, 3000, 1))
    granary.write("mc.h5", p4=models.photoproduction(20000, 2))


def density_matrix_cfg(rho000):
    return (HEAD + "".join(f"parameter {name} {rho000 * (name == 'rho0')}\n" for name in RHO_NAMES)
            + f"amplitude r s a TwoPiAngles {words(f'[{name}]' for name in RHO_NAMES)} 45 0.6\n"
            "initialize r s a cartesian 1 0 real\n")


def assert_density_matrix_is_found(answer):
    for name, true in zip(RHO_NAMES, TRUE_RHO):
        found = answer["parameters"][name]
        assert abs(found["value"] - true) < 4 * found["error"] < 0.4


def test_density_matrix_is_fitted(granary):
    """The first steps from an isotropic start would make the density negative, and end in a false minimum."""
    write_vector_mesons(granary)
    assert_density_matrix_is_found(run_cfg(granary, density_matrix_cfg(0.3)))


def test_density_matrix_leaves_a_zero_at_a_background_event(granary):
    """With all elements 0 the density vanishes along the helicity axis, where the background has its events."""
    write_vector_mesons(granary)
    flat = models.photoproduction(20000, 3)
    granary.write("side.h5", p4=flat[np.argsort(abs(ylm(flat, 1, 1)))[:20]], weight=np.full(20, 0.25))
    assert_density_matrix_is_found(run_cfg(granary, density_matrix_cfg(0) + "bkgnd r HDF5DataReader side.h5"))


def test_random_starts_draw_density_matrices_that_are_nowhere_negative(granary):
    write_vector_mesons(granary)
    text = density_matrix_cfg(0) + "keyword parSDME 1 1\n" + "".join(f"parSDME {name}\n" for name in RHO_NAMES)
    record = record_of(granary, text, "-r", 20, "-rs", 1)
    assert record["warnings"] == [] and [minimum["found"] for minimum in record["answer"]["minima"]] == [20]
    assert_density_matrix_is_found(record["answer"])

    # After a single call a fit is still at its start.
    record_of(granary, text, "-r", 8, "-rs", 1, "-m", 1, status=1)
    p4 = models.photoproduction(20000, 4)
    isotropic = [1 / 3, *[0] * 8]
    starts = set()
    for k in range(8):
        rows = [line.split() for line in (granary.folder / f"model_{k}.fit").read_text().splitlines()]
        rho = np.array([float(row[1]) for row in rows if len(row) == 2 and row[0] in RHO_NAMES])
        starts.add(tuple(rho))
        # W is linear in the elements, and the class takes its size. So only a positive W is linear on the way there.
        w, halfway = (two_pi_angles(p4, x, 0, 1)**2 for x in [rho, (rho + isotropic) / 2])
        np.testing.assert_allclose(w, 2 * halfway - 1 / (4 * np.pi), atol=1e-12)
    assert len(starts) == 8
    warning, = record_of(granary, text + "parSDME rho0", "-l")["warnings"]
    assert "there must be nine" in warning


def test_all_that_is_unsupported_is_named_at_once(granary):
    (granary.folder / "model.cfg").write_text(HEAD + """bkgnd r ROOTDataReaderHist a.root
        amplitude r s a KMatrix 1\namplitude r s b KMatrix 2\namplitude r s c Regge
        neg2LnLikContrib Constraint 1\nlowerVertex 1 2""")
    said = granary.run("amplitude", "-c", "model.cfg", status=2).stderr
    assert "5 things" in said and said.count("KMatrix") == 1
    things = {6: "ROOTDataReaderHist", 7: "KMatrix", 9: "Regge", 10: "Constraint", 11: "lowerVertex"}
    for line, name in things.items():
        assert any(f"line {line}: " in text and f"'{name}'" in text for text in said.splitlines())
