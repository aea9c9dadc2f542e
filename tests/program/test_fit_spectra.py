"""One peak of a saved spectrum: ranges, integrals over bins, constraints, profiles, variables and two dimensions."""

import re

import numpy as np
import pytest

special = pytest.importorskip("scipy.special")
optimize = pytest.importorskip("scipy.optimize")
stats = pytest.importorskip("scipy.stats")

EDGES = np.linspace(0, 100, 101)
X = (EDGES[1:] + EDGES[:-1]) / 2
COUNTS = np.random.default_rng(1).poisson(
    200 * np.exp(-((X - 30) / 3) ** 2 / 2) + 900 * np.exp(-((X - 75) / 4) ** 2 / 2) + 20)
PEAK = ["--model", "h*gauss(x,m,s)+b", "--start", "h=150,m=29,s=2,b=15"]


def values(answer, key="value"):
    return [parameter[key] for parameter in answer["parameters"].values()]


def deviance(mean, counts):
    return 2 * np.sum(mean - counts + special.xlogy(counts, counts / mean))


def test_ranges_fit_what_a_file_of_those_bins_would_and_the_output_keeps_all(granary):
    granary.write(counts=COUNTS, edges=EDGES)
    kept = (X <= 45.5) | (X >= 95)
    found = granary.json("fit", "-i", "in.h5", *PEAK, "--range", "-5:45.5", "--range", "95:", "-o", "in.h5", ranks=2)
    cut = granary.answer("fit", "-i", granary.write("cut.h5", x=X[kept], y=COUNTS[kept]), *PEAK,
                         "--statistic", "poisson")
    assert found["warnings"] == [] and found["answer"]["ndf"] == cut["ndf"] == 47
    assert values(found["answer"]) == pytest.approx(values(cut), rel=1e-7)
    assert (granary.read("in.h5", "counts") == COUNTS).all()
    assert (np.isfinite(granary.read("in.h5", "model")) == kept).all()
    assert granary.answer("fit", "-i", "in.h5")["statistic"] == pytest.approx(cut["statistic"])
    assert granary.answer("fit", "-i", "in.h5", "--range", "60:90", "--start", "m=74")["ndf"] == 26
    granary.run("report", "in.h5", "-o", "page.html")
    assert "nan" not in re.findall(r"\w+", (granary.folder / "page.html").read_text().lower())


@pytest.mark.parametrize("flags, complaint", [
    (["--range", "200:300"], "keeps no point; x runs from 0.5 to 99.5"), (["--range", "9:1"], "ends before it begins"),
    (["--range", "10-20"], "FROM:TO is wanted"), (["--range", "y=1:2"], "no variable y"),
    (["--range", "30:32"], "2 points for 4 free"), (["--constrain", "m=30"], "NAME=MEAN:SIGMA"),
    (["--constrain", "m=30:0"], "use --fix"), (["--constrain", "q=1:1"], "no parameter 'q'"),
    (["--variable", "u=counts"], "neither the formula nor"), (["--variable", "x=counts"], "other than x"),
    (["--calibrated"], "this is none"), (["--fourier"], "needs a .msr file"), (["--global"], "needs --runs")])
def test_bad_requests_are_named(granary, flags, complaint):
    assert complaint in granary.refusal("fit", "-i", granary.write(counts=COUNTS, edges=EDGES), *PEAK, *flags)


@pytest.mark.parametrize("sigma", [4, 0.7])
def test_a_density_is_integrated_over_bins_of_any_width(granary, sigma):
    edges = np.append(0, np.geomspace(3, 100, 40))

    def mean(n, m, s, b):
        return n * np.diff(stats.norm.cdf(edges, m, s)) + b * np.diff(edges)

    counts = np.random.default_rng(2).poisson(mean(1e6, 30, sigma, 50))
    record = granary.json("fit", "-i", granary.write(counts=counts, edges=edges), "--integrate", "-o", "out.h5",
                          "--model", "n*normal(x,m,s)+b", "--start", "n=9e5,m=30.5,s=2,b=40")
    assert record["warnings"] == [] and record["results"][0]["verified"]
    found = values(record["answer"])
    assert record["answer"]["statistic"] == pytest.approx(deviance(mean(*found), counts), abs=2e-3)
    assert (np.abs(np.array(found) - [1e6, 30, sigma, 50]) < 4 * np.array(values(record["answer"], "error"))).all()
    assert values(granary.answer("fit", "-i", "out.h5")) == pytest.approx(found, rel=1e-6)


def test_points_are_integrated_only_if_evenly_spaced(granary):
    flags = ["--model", "a*x^2", "--start", "a=1", "--integrate"]
    x = np.array([1.0, 3, 5, 7])
    even = granary.write(x=x, y=(x + 1) ** 3 - (x - 1) ** 3)
    assert values(granary.answer("fit", "-i", even, *flags)) == pytest.approx([3])
    assert "evenly spaced" in granary.refusal("fit", "-i", granary.write(x=x ** 2, y=x), *flags)


def test_an_integral_gets_the_points_that_it_needs_or_a_warning(granary):
    x = np.linspace(0.01, 4, 80)
    granary.write(x=x, y=np.sin(25 * x) / (25 * x), sigma=np.full(80, 1e-5))
    powder = granary.json("fit", "-i", "in.h5", "--model", "integral(cos(w*x*u), u, 0, 1)", "--start", "w=24.9")
    assert powder["warnings"] == [] and values(powder["answer"]) == pytest.approx([25], abs=1e-7)
    granary.write(x=x, y=x / 5, sigma=np.full(80, 1e-5))
    jump = granary.json("fit", "-i", "in.h5", "--model", "a*integral(step(x/5-u), u, 0, 1)", "--start", "a=0.9")
    assert "have not settled" in jump["warnings"][0]


def test_constraints_and_profiles_agree_with_scipy(granary):
    x, counts = X[15:45], COUNTS[15:45] // 40

    def statistic(h, m, s, b):
        return deviance(h * np.exp(-((x - m) / s) ** 2 / 2) + b, counts) + ((s - 3.5) / 0.3) ** 2

    granary.write(counts=counts, edges=EDGES[15:46])
    answer = granary.answer("fit", "-i", "in.h5", "--model", "h*gauss(x,m,s)+b", "--start", "h=5,m=29",
                            "--fix", "b=0.1", "--constrain", "s=3.5:0.3", "--minos", "-o", "out.h5")
    best = optimize.minimize(lambda p: statistic(*p, 0.1), [5, 29, 3], method="Nelder-Mead", tol=1e-10)
    assert answer["ndf"] == 30 + 1 - 3 and answer["statistic"] == pytest.approx(best.fun, abs=1e-7)
    height = answer["parameters"]["h"]
    assert height["minos_upper"] > -1.05 * height["minos_lower"]
    for end in ["minos_lower", "minos_upper"]:
        profile = optimize.minimize(lambda p: statistic(height["value"] + height[end], *p, 0.1), best.x[1:])
        assert profile.fun - best.fun == pytest.approx(1, abs=0.005)
    assert granary.read("out.h5", "fit/minos")[0].tolist() == [height["minos_lower"], height["minos_upper"]]
    assert granary.answer("fit", "-i", "out.h5")["statistic"] == pytest.approx(best.fun, abs=1e-7)


@pytest.mark.parametrize("separator, gap", [(",", ""), (";", "n/a"), ("\t", "#N/A"), (" ", "NaN"), (" ", "NA")])
def test_missing_values_are_refused_or_left_out(granary, separator, gap):
    rows = [["x", "y", "e"], [0, gap, 1], [1, 2, 1], [2, 4.5, 1], [3, 99, gap], [4, 8, 2], [5, gap, gap]]
    (granary.folder / "a.txt").write_text("".join(separator.join(map(str, row)) + "\n" for row in rows))
    flags = ["fit", "-i", "a.txt", "--columns", "x,y,e", "--model", "a*x", "--start", "a=1"]
    assert "line " in granary.refusal(*flags)
    answer = granary.answer(*flags, "--skip-missing", "-o", "out.h5")
    assert (answer["ndf"], answer["missing_points"]) == (2, 3) and values(answer) == pytest.approx([19 / 9])
    assert granary.answer("fit", "-i", "out.h5")["statistic"] == pytest.approx(answer["statistic"])


def test_columns_and_datasets_serve_as_variables(granary):
    random = np.random.default_rng(3)
    x, u, v = random.random((3, 50))
    y = 1 + 2 * x + 3 * u - v * x + random.normal(0, 0.1, 50)
    wanted = np.linalg.lstsq(np.c_[np.ones(50), x, u, v * x], y, rcond=None)[0]
    np.savetxt(granary.folder / "a.csv", np.c_[x, y, u, v], delimiter=",", header="x,y,Signal,v", comments="")
    np.save(granary.folder / "a.npy", np.array([x, y, u, v]))
    granary.write(x=x, y=y, **{"templates/u": u, "v": v})
    for source, variables in [("a.csv", "u=signal,v=4"), ("a.npy", "u=3,v=4"), ("in.h5", "u=/templates/u,v")]:
        record = granary.json("fit", "-i", source, "--variable", variables, "--model", "a + b*x + c*u + d*v*x",
                              "--start", "a=0,b=0,c=0,d=0", "-o", "out.h5", ranks=2)
        assert record["warnings"] == [] and values(record["answer"]) == pytest.approx(wanted)
        assert values(granary.answer("fit", "-i", "out.h5")) == pytest.approx(wanted)


@pytest.mark.parametrize("x_first", [False, True])
def test_a_histogram_in_two_dimensions(granary, x_first):
    edges, edges_y = np.linspace(-4, 6, 21), np.append(0, np.geomspace(0.5, 9, 12))

    def mean(n, m, s, tau):
        return n * np.outer(-np.diff(np.exp(-edges_y / tau)), np.diff(stats.norm.cdf(edges, m, s)))

    counts = np.random.default_rng(4).poisson(mean(1e5, 1, 1.2, 2))
    granary.write(counts=counts.T if x_first else counts, edges=edges, edges_y=edges_y)
    flags = ["fit", "-i", "in.h5", "--model", "n*normal(x,m,s)*exp(-y/tau)/tau", "--start", "n=9e4,m=0,s=1,tau=1"]
    assert "bin widths are unequal" in granary.json(*flags)["warnings"][0]
    answer = granary.answer(*flags, "--integrate", "-o", "out.h5")
    assert answer["statistic"] == pytest.approx(deviance(mean(*values(answer)), counts), abs=2e-3)
    assert answer["ndf"] == 236 and values(answer) == pytest.approx([1e5, 1, 1.2, 2], rel=0.02)
    assert granary.read("out.h5", "model").shape == granary.read("in.h5", "counts").shape
    assert granary.answer("fit", "-i", "out.h5", "--range", "-1:3,y=:0.6")["ndf"] == 8 * 2 - 4
    granary.run("report", "out.h5", "-o", "page.html")
    assert "summed for each y" in (granary.folder / "page.html").read_text()


def test_rows_take_ranges_integrals_and_constraints(granary):
    flags = [*PEAK, "--range", ":50", "--integrate", "--constrain", "b=21:0.5"]
    one = granary.answer("fit", "-i", granary.write(counts=COUNTS, edges=EDGES), *flags)
    granary.answer("fit", "-i", granary.write(counts=[COUNTS + 1, COUNTS], edges=EDGES), *flags, "-o", "out.h5",
                   ranks=2)
    assert granary.read("out.h5", "fit/value")[1] == pytest.approx(values(one))
    assert granary.read("out.h5", "counts").shape == (2, 100)
    assert granary.answer("fit", "-i", "out.h5")["ndf"] == one["ndf"] == 47


@pytest.mark.parametrize("formula, function", [
    ("erfcx(x/10)", lambda x: special.erfcx(x / 10)),
    ("voigt(x,1,2,0.5)", lambda x: special.voigt_profile(x - 1, 2, 0.5)),
    ("voigt(x,1,0,0.5)", lambda x: stats.cauchy.pdf(x, 1, 0.5)),
    ("voigt(x,1,9,0)", lambda x: stats.norm.pdf(x, 1, 9)),
    ("expgauss(x,1,3,5)", lambda x: stats.exponnorm.pdf(x, 5 / 3, 1, 3)),
    ("expgauss(x,1,3,-5)", lambda x: stats.exponnorm.pdf(2 - x, 5 / 3, 1, 3)),
    ("expgauss(x,1,9,1e-12)", lambda x: stats.norm.pdf(x, 1, 9))])
def test_peak_shapes_have_scipys_values(granary, formula, function):
    x = np.linspace(-50, 90, 281)
    granary.write(x=x, y=function(x), sigma=1e-10 * function(x) + 1e-150)
    answer = granary.answer("fit", "-i", "in.h5", "--model", "a*" + formula, "--fix", "a=1")
    assert answer["statistic"] < 1


@pytest.mark.parametrize("value, error, shown", [
    (661.78796, 0.1997, "661.79 0.20"), (5258.6, 832, "5260 830"), (0.123456, 0.09996, "0.12 0.10"),
    (-0.0004, 0.5, "0.00 0.50"), (1.23456789e-9, 2.5e-13, "1.23457e-09 2.5e-13"),
    (6.02214e23, 3e20, "6.0221e+23 3.0e+20")])
def test_a_value_is_printed_to_the_digits_of_its_error(granary, value, error, shown):
    flags = ["fit", "-i", granary.write(x=[0, 1], y=[value, value], sigma=[error * 2 ** 0.5] * 2), "--model", "a",
             "--start", f"a={value + error}"]
    assert re.search(r"^a +(.*)$", granary.run(*flags).stdout, re.MULTILINE)[1].split() == shown.split()
    assert values(granary.answer(*flags)) == pytest.approx([value], abs=1e-5 * error)


def test_nists_nelson_reaches_the_certified_values(granary, reference):
    text = (reference / "nist/Nelson.dat").read_text()
    certified = np.array([row.split() for row in re.findall(r"^\s*b\d =(.*)$", text, re.MULTILINE)], float)
    y, time, heat = np.loadtxt(reference / "nist/Nelson.dat", skiprows=60).T
    np.savetxt(granary.folder / "a.txt", np.c_[time, np.log(y), heat])
    for start in certified.T[:2]:
        answer = granary.answer("fit", "-i", "a.txt", "--variable", "T=3", "--model", "b1 - b2*x*exp(-b3*T)", "--start",
                                "b1={},b2={},b3={}".format(*start))
        assert values(answer) == pytest.approx(certified[:, 2], rel=5e-7, abs=0)
        assert values(answer, "error") == pytest.approx(certified[:, 3], rel=5e-5, abs=0)


@pytest.mark.parametrize("ends", ["0,1000", "0,inf"])
def test_an_integral_finds_a_peak_that_coarse_rules_miss(granary, ends):
    granary.write(x=[1, 2, 3], y=[5, 5, 5], sigma=[0.01] * 3)
    answer = granary.answer("fit", "-i", "in.h5", "--model", f"b+integral(normal(t,660,9),t,{ends})", "--start", "b=1")
    assert answer["parameters"]["b"]["value"] == pytest.approx(4, abs=1e-3)


def test_a_voigt_profile_fits_gaussian_peaks(granary):
    counts = np.random.default_rng(3).poisson(10 + 2500 * stats.norm.pdf(X, 50, 5), (30, X.size))
    granary.answer("fit", "-i", granary.write(counts=counts, edges=EDGES), "--model", "a*voigt(x,m,s,w)+b",
                   "--start", "a=2000,m=49,s=4,w=1,b=10", "-o", "out.h5")
    assert granary.read("out.h5", "fit/value")[:, 3].min() == 0


def test_a_new_model_keeps_an_outputs_integration_and_constraints(granary):
    name = granary.write(counts=COUNTS, edges=2 * EDGES)
    first = granary.answer("fit", "-i", name, "--model", "a+b*x", "--start", "a=9", "--constrain", "b=0:0.01",
                           "--integrate", "-o", "out.h5")
    assert values(granary.answer("fit", "-i", "out.h5", "--model", "a+x*b")) == pytest.approx(values(first))
