import pickle
import warnings

import h5py
import numpy as np
import pytest
import scipy.optimize
from conftest import program, to_device, to_host

import granary

PEAK = "h*gauss(x,m,s) + b"
START = {"h": 100, "m": 660, "s": 10, "b": 10}


def peak(x, h, m, s, b):
    return h * np.exp(-((x - m) / s)**2 / 2) + b


@pytest.fixture
def spectrum():
    with h5py.File("examples/spectrum.h5") as file:
        return {"counts": file["counts"][:], "edges": file["edges"][:]}


def histogram(random, bins, rows=()):
    edges = np.linspace(600, 720, bins + 1)
    return {"counts": random.poisson(peak((edges[1:] + edges[:-1]) / 2, 50, 662, 9, 4), (*rows, bins)), "edges": edges}


@pytest.mark.parametrize("options, flags", [
    ({}, ""), ({"minos": True, "integrate": True}, "--minos --integrate"), ({"statistic": "chi2"}, "--statistic chi2"),
    ({"range": (600, 720.5), "fix": {"s": 12}}, "--range 600:720.5 --fix s=12"),
    ({"range": [(None, 640), (650, None)], "limit": {"b": (0, None)}}, "--range :640,650: --limit b=0:"),
    ({"constrain": {"m": (661.5, 0.1)}, "fix": ["b", "s"], "range": "630:690"},
     "--constrain m=661.5:0.1 --fix b,s --range 630:690")])
def test_the_answer_is_the_programs(spectrum, options, flags):
    expected = program("fit", "-i", "examples/spectrum.h5", "--model", PEAK, "--start", "h=100,m=660,s=10,b=10",
                       *flags.split())
    for data in spectrum, {"input": "examples/spectrum.h5"}:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            found = granary.fit(PEAK, **data, start=START, **options)
        assert [str(warning.message) for warning in caught] == found.warnings
        assert {**found.answer, "seconds": 0} == {**expected["answer"], "seconds": 0}
        assert found.warnings == expected["warnings"] and found.covariance.tolist() == expected["answer"]["covariance"]
        assert bool(found.minos) == ("minos" in options)


def test_points_agree_with_scipy(random):
    x = random.uniform(600, 720, 300)
    y = peak(x, 50, 662, 9, 4) + random.normal(size=300)
    for sigma in None, 1.0, np.full(300, 1.1, np.float32):
        found = granary.fit(PEAK, x=x, y=list(y), sigma=sigma, start=START)
        each = None if sigma is None else np.broadcast_to(sigma, 300)
        values, covariance = scipy.optimize.curve_fit(peak, x, y, list(START.values()), each, sigma is not None)
        assert list(found.values.values()) == pytest.approx(values, rel=1e-4)
        assert list(found.errors.values()) == pytest.approx(np.sqrt(np.diag(covariance)), rel=1e-3)


def test_counts_without_edges(spectrum):
    centres = (spectrum["edges"][1:] + spectrum["edges"][:-1]) / 2
    expected = granary.fit(PEAK, **spectrum, start=START)
    assert granary.fit(PEAK, counts=spectrum["counts"], x=centres, start=START).values == expected.values
    by_channel = granary.fit(PEAK, counts=spectrum["counts"], start={**START, "m": 100})
    assert by_channel.values["m"] == pytest.approx(np.interp(expected.values["m"], centres, np.arange(200)), abs=0.01)


def large_cases(random):
    """Each has more points than the host gets of an array on the device."""
    plain = histogram(random, 9001)
    x = np.linspace(600, 720, 9001)
    y = peak(x, 50, 662, 9, 4) + random.normal(size=9001)
    gaps = np.where(random.uniform(size=9001) < 0.1, np.nan, y)
    uneven = {**plain, "edges": 600 + 120 * np.linspace(0, 1, 9002)**1.01}
    image = {"counts": random.poisson(peak(np.linspace(600.5, 719.5, 120), 50, 662, 9, 4), (70, 120)),
             "edges": np.linspace(600, 720, 121), "edges_y": np.arange(71)}
    return [(plain, {}), (plain, {"range": [(610, 650), (655, None)], "statistic": "chi2"}), (uneven, {}),
            (uneven, {"range": (640, 690)}), (plain, {"integrate": True, "start": {**START, "h": 4000, "b": 300}}),
            ({**plain, "counts": plain["counts"] * 1.5}, {}),
            ({"x": x, "y": y}, {"model": "h*x + m + 0*(s + b)", "fix": ["s", "b"]}),
            ({"x": x, "y": gaps, "sigma": np.ones(9001)}, {"skip_missing": True, "range": (None, 700)}),
            ({"x": x, "y": y}, {"integrate": True, "start": {**START, "h": 4000, "b": 300}}),
            (image, {"model": PEAK + "*(1 + t*y)", "start": {**START, "t": 0}, "range": {"y": (5, 60)}}),
            ({**image, "counts": image["counts"].T}, {"model": PEAK + " + 0*y"})]


@pytest.mark.filterwarnings("ignore::granary.GranaryWarning")
def test_points_on_the_device_give_what_those_on_the_host_do(random):
    warned = 0
    for data, options in large_cases(random):
        options = {"model": PEAK, "start": START, **options}
        expected = granary.fit(**data, **options, output="o.h5")  # which keeps the points on the host
        found = granary.fit(**{name: to_device(array) for name, array in data.items()}, **options)
        assert found.converged and found.warnings == expected.warnings
        assert found.values == pytest.approx(expected.values, 1e-9) and found.errors == pytest.approx(expected.errors)
        for key in "ndf", "missing_points", "x_axis", "statistic_type":
            assert found.answer.get(key) == expected.answer.get(key)
        np.testing.assert_array_equal(found.sets[0].x, expected.sets[0].x)
        warned += bool(found.warnings)
    assert warned >= 5


@pytest.mark.parametrize("place", [np.asarray, to_device])
@pytest.mark.parametrize("name, value, message", [
    ("counts", -1, r"element \[7000\] has the count -1"), ("counts", np.nan, r"counts holds NaN at \[7000\]"),
    ("edges", 0, "edges must increase"), ("sigma", 0, r"element \[7000\] has the sigma 0")])
def test_bad_points_are_named(random, place, name, value, message):
    data = {key: array.astype(float) for key, array in histogram(random, 9001).items()}
    data.setdefault(name, np.ones(9001))[7000] = value
    with pytest.raises(ValueError, match=message):
        granary.fit(PEAK, **{key: place(array) for key, array in data.items()}, start=START)


@pytest.mark.parametrize("options, message", [
    ({"start": {"h": 1}}, "m has no starting value; add `start`"), ({"start": [1, 2]}, "start must be a dict"),
    ({"model": "h*("}, "formula"), ({"edges": np.arange(200)}, r"edges has shape \(200\), but \(201\)"),
    ({"y": np.ones(200)}, "or x and y"), ({"limit": {"q": (0, 1)}}, "no parameter 'q'"),
    ({"range": (0, 1)}, "keeps no point"),
    ({"start": {**START, "h": [1, 2]}}, "is for many fits"), ({"columns": [1, 2]}, "are for files"),
    ({"counts": None, "edges": None}, "no data"), ({"counts": None, "edges": None, "y": [1, 2]}, "x is wanted"),
    ({"counts": [], "edges": None}, "at least one value"), ({"fix": {"h": object()}}, "fix: "),
    ({"input": "examples/spectrum.h5"}, "give either")])
def test_bad_requests(spectrum, options, message):
    with pytest.raises(ValueError, match=message):
        granary.fit(**{"model": PEAK, **spectrum, "start": START, **options})


def test_variables_and_sets(random):
    x, t = random.uniform(size=(2, 5000))
    for place in np.asarray, to_device:
        sets = [{"x": place(x), "y": place(a * x + 3 * t), "sigma": place(np.ones(5000)), "variable": {"t": place(t)}}
                for a in (1, 2)]
        found = granary.fit("a*x + c*t", sets=sets, each="a", start={"a": 0, "c": 0})
        assert found.values == pytest.approx({"a_0": 1, "a_1": 2, "c": 3})
        assert found([1, 2], t=10, dataset=1) == pytest.approx([32, 34])
    with pytest.raises(ValueError, match="the formula takes t"):
        found(1)


def test_a_fit_that_fails_says_so(spectrum):
    with pytest.warns(granary.FailureWarning, match="did not converge"):
        found = granary.fit("a + b", **spectrum, start={"a": 5, "b": 5})
    assert not found.converged and "Not converged" in found._repr_html_() and found.failures[0] in repr(found)


def test_the_result_shows_and_evaluates(spectrum):
    found = granary.fit(PEAK, **spectrum, start=START)
    spectrum["counts"][:] = 0
    x = np.array([[0, 650], [661.5, 1e6]])
    for copy in found, pickle.loads(pickle.dumps(found)):
        np.testing.assert_allclose(copy(x), peak(x, **found.values))
        np.testing.assert_allclose(to_host(copy.model(to_device(x.T))), peak(x.T, **found.values))
        np.testing.assert_allclose(copy.sets[0].model, peak(copy.sets[0].x, **found.values))
        assert isinstance(copy(660), float) and copy([]).shape == (0,) and copy.sets[0].y.max() > 100
        assert "661.79   0.20" in repr(copy) and "<td>661.79</td><td>0.20</td>" in copy._repr_html_()


def test_users_text_stays_text():
    np.savetxt("<b>.txt", [[0, 1, 1], [1, 3, 1], [2, 4, 1], [3, 6, 1]])
    with pytest.warns(granary.GranaryWarning, match="column 3"):
        table = granary.fit("a + b*x", input="<b>.txt", start={"a": 0, "b": 1})._repr_html_()
    assert "&lt;b&gt;.txt" in table and "<b>.txt" not in table


def test_plots(spectrum, random):
    pyplot = pytest.importorskip("matplotlib.pyplot")
    found = granary.fit(PEAK, **spectrum, start=START)
    above, below = found.plot(log=True).axes
    np.testing.assert_array_equal(above.lines[0].get_ydata(), spectrum["counts"])
    np.testing.assert_allclose(above.lines[-1].get_ydata(), peak(above.lines[-1].get_xdata(), **found.values))
    assert np.std(below.lines[-1].get_ydata()) == pytest.approx(1, abs=0.1)
    above, below = granary.fit(PEAK, **histogram(random, 30000), start=START).plot().axes
    assert len(above.lines[0].get_xdata()) == 1000 and np.std(below.lines[-1].get_ydata()) == pytest.approx(1, abs=0.1)
    image = granary.fit("a + t*y*x", counts=random.poisson(9, (5, 8)), edges_y=range(6), start={"a": 5, "t": 0})
    assert [axes.get_title() for axes in image.plot().axes[:3]] == ["data", "fit", "residual / error"]
    rows = histogram(random, 64, [3])
    np.testing.assert_array_equal(granary.fit(PEAK, **rows, start=START).plot(2).axes[0].lines[0].get_ydata(),
                                  rows["counts"][2])
    pyplot.close("all")


@pytest.mark.parametrize("place", [np.asarray, to_device])
@pytest.mark.parametrize("options", [
    {}, {"range": (620, 700), "statistic": "chi2"}, {"integrate": True}, {"output": "o.h5"}])
@pytest.mark.filterwarnings("ignore::granary.GranaryWarning")
def test_each_row_is_its_own_fit(random, place, options):
    data = histogram(random, 64, [40])
    rows = granary.fit(PEAK, counts=place(data["counts"]), edges=data["edges"],
                       start={**START, "m": place(np.linspace(658, 665, 40))}, **options)
    assert rows.converged.all() and set(rows.status) == {"converged"} and rows([660, 670, 680]).shape == (40, 3)
    for row in 0, 39:
        alone = granary.fit(PEAK, counts=data["counts"][row], edges=data["edges"], start=START, **options)
        for name, error in alone.errors.items():
            assert float(rows.values[name][row]) == pytest.approx(alone.values[name], abs=0.02 * error)
            assert float(rows.errors[name][row]) == pytest.approx(error, rel=0.01)
        assert rows.ndf == alone.ndf and rows(660, row=row) == pytest.approx(alone(660), rel=0.01)


def test_a_failed_row_leaves_the_others(random):
    data = histogram(random, 64, [5])
    data["counts"][3] = 0
    with pytest.warns(granary.FailureWarning, match="1 of 5 fits did not converge; the first is row 3"):
        rows = granary.fit(PEAK, **data, start=START)
    assert rows.converged.tolist() == [True, True, True, False, True] and "4 of 5 fits" in rows._repr_html_()


def test_msr_files(tmp_path):
    expected = program("fit", "examples/precession.msr")["answer"]
    found = granary.fit_msr(tmp_path / "examples/precession.msr", fourier=True, msr_out="new.msr", output="o.h5")
    assert found.answer["parameters"] == expected["parameters"] and found.msr == (tmp_path / "new.msr").read_text()
    stored = granary.read_results("o.h5")
    np.testing.assert_allclose(found.sets[0].model, stored["sets/0/model"])
    np.testing.assert_array_equal(found.sets[0].fourier["power"], stored["sets/0/fourier/power"])

    with pytest.warns(granary.FailureWarning, match="absent.msr"):
        scan = granary.fit_msr(["absent.msr", "examples/precession.msr"])
    assert scan.converged.tolist() == [False, True] and scan[0] is None and scan[1].values == found.values
    for name, value in found.values.items():
        np.testing.assert_array_equal(scan.values[name], [np.nan, value])
        assert name in repr(scan[1])
    with pytest.raises(ValueError, match="absent.msr"):
        granary.fit_msr("absent.msr")
