"""Certified fits and known determinants. These files are not part of the project."""

import re

import pytest

GAUSS = "b1*exp(-b2*x) + b3*exp(-(x-b4)**2/b5**2) + b6*exp(-(x-b7)**2/b8**2)"
LANCZOS = "b1*exp(-b2*x) + b3*exp(-b4*x) + b5*exp(-b6*x)"
MODELS = {
    "Chwirut1": "exp(-b1*x) / (b2 + b3*x)",
    "DanWood": "b1 * x**b2",
    "ENSO": "b1 + b2*cos(2*pi*x/12) + b3*sin(2*pi*x/12) + b5*cos(2*pi*x/b4) + b6*sin(2*pi*x/b4)"
            " + b8*cos(2*pi*x/b7) + b9*sin(2*pi*x/b7)",
    "Eckerle4": "(b1/b2) * exp(-0.5*((x-b3)/b2)**2)",
    "Gauss1": GAUSS,
    "Gauss2": GAUSS,
    "Hahn1": "(b1 + b2*x + b3*x**2 + b4*x**3) / (1 + b5*x + b6*x**2 + b7*x**3)",
    "Kirby2": "(b1 + b2*x + b3*x**2) / (1 + b4*x + b5*x**2)",
    "Lanczos1": LANCZOS,
    "Lanczos3": LANCZOS,
    "MGH09": "b1*(x**2 + x*b2) / (x**2 + x*b3 + b4)",
    "MGH10": "b1*exp(b2/(x + b3))",
    "MGH17": "b1 + b2*exp(-x*b4) + b3*exp(-x*b5)",
    "Misra1a": "b1*(1-exp(-b2*x))",
    "Misra1c": "b1*(1 - (1 + 2*b2*x)**(-0.5))",
    "Rat42": "b1 / (1 + exp(b2 - b3*x))",
    "Roszman1": "b1 - b2*x - arctan(b3/(x - b4))/pi",
}


def test_every_nist_set_with_one_predictor_has_a_model(reference):
    sets = {path.stem for path in (reference / "nist").glob("*.dat") if re.search(r"\b1 Predictor", path.read_text())}
    assert sets == set(MODELS)


@pytest.mark.parametrize("start", [0, 1])
@pytest.mark.parametrize("name", MODELS)
def test_nist_fit_reaches_the_certified_values(granary, reference, name, start):
    path = reference / "nist" / f"{name}.dat"
    rows = {key: rest.split() for key, rest in re.findall(r"^\s*(b\d) =(.*)$", path.read_text(), re.MULTILINE)}
    values = ",".join(f"{key}={row[start]}" for key, row in rows.items())
    answer = granary.answer("fit", "-i", path, "--skip", 60, "--columns", "2,1", "--model", MODELS[name],
                            "--start", values)
    for key, row in rows.items():
        assert answer["parameters"][key]["value"] == pytest.approx(float(row[2]), rel=5e-7, abs=0)
        if name != "Lanczos1":
            assert answer["parameters"][key]["error"] == pytest.approx(float(row[3]), rel=5e-5, abs=0)


def test_matrices_have_their_listed_determinants(granary, reference):
    table = (reference / "matrices/README.md").read_text()
    listed = re.findall(r"^\| (\S+\.mtx) \|.*\| ([+-]) \| (\S+) \|", table, re.MULTILINE)
    assert len(listed) == 9
    for name, sign, size in listed:
        answer = granary.answer("lu", "-i", reference / "matrices" / name)
        assert answer["sign"] == int(sign + "1"), name
        assert answer["log10_abs_det"] == pytest.approx(float(size), abs=1e-9, rel=0), name


def test_other_matrices_are_refused_by_name(granary, reference):
    assert "singular" in granary.run("lu", "-i", reference / "matrices/gent113.mtx", status=1).stderr
    assert "complex" in granary.refusal("lu", "-i", reference / "matrices/young1c.mtx")
    assert "square" in granary.refusal("lu", "-i", reference / "matrices/ash219.mtx")
