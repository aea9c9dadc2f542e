import h5py
import numpy as np
import pytest
from conftest import ROOT, program, to_device, to_host

import granary


@pytest.mark.parametrize("place", [np.asarray, np.asfortranarray, to_device])
def test_poisson_gives_the_programs_field(random, place):
    shape = (9, 21, 34)
    fields = {"u": random.normal(size=shape), "f": random.normal(size=shape).astype(np.float32),
              "k": random.integers(1, 50, shape), "fixed": (random.uniform(size=shape) < 0.02).astype(np.uint8)}
    with h5py.File("in.h5", "w") as file:
        file.update(fields)
    expected = program("poisson", "-i", "in.h5", "--periodic", "x", "--neumann", "z", "-o", "out.h5")
    before = fields["u"].copy()
    found = granary.poisson(**{name: place(field) for name, field in fields.items()}, periodic="x", neumann=["z"])
    np.testing.assert_allclose(to_host(found.u), granary.read_results("out.h5")["u"], atol=1e-8)
    assert found.converged and abs(found.iterations - expected["answer"]["iterations"]) <= 1
    assert np.array_equal(fields["u"], before)


def test_poisson_takes_numbers_and_files():
    x = np.arange(33)
    found = granary.poisson(np.zeros((4, 33)), f=6, k=3, periodic="y", output="o.h5")
    np.testing.assert_allclose(found.u[2], x * (32 - x), atol=1e-6)
    np.testing.assert_allclose(granary.poisson("o.h5").u, found.u, atol=1e-6)
    np.testing.assert_allclose(granary.poisson(f=np.full((4, 33), 2), periodic="y").u, found.u, atol=1e-6)
    assert granary.poisson(grid=(9, 5)).u.shape == (5, 9)


def test_poisson_warns_and_refuses(random):
    with pytest.warns(granary.FailureWarning, match="did not converge"):
        assert not granary.poisson(random.normal(size=(50, 50)), iterations=1).converged
    for fields, message in [({"u": np.ones(9)}, "two or three axes"), ({"k": np.ones((9, 9))}, "give one of them"),
                            ({"u": np.ones((9, 9)), "f": np.ones((9, 8))}, r"f has shape \(9, 8\)"),
                            ({"u": np.ones((9, 9)), "k": -1}, "k"), ({"u": np.ones((9, 9)), "f": "f.npy"}, "as files")]:
        with pytest.raises(ValueError, match=message):
            granary.poisson(**fields)
    with pytest.raises(MemoryError):
        granary.poisson(np.broadcast_to(1, (10**6, 10**6)))


@pytest.mark.parametrize("place", [np.asarray, to_device])
@pytest.mark.parametrize("options", [
    {"time": 2.0, "G": 0.9, "accuracy": 0.05}, {"steps": 1e3, "dt": 0.001, "softening": 0.01}])
def test_nbody_gives_the_programs_bodies(place, options):
    with h5py.File("examples/figure-eight.h5") as file:
        start = [place(file[name][:]) for name in ("position", "velocity", "mass")]
    flags = [word for name, value in options.items() for word in (f"--{name}", f"{value:g}")]
    expected = program("nbody", "-i", "examples/figure-eight.h5", *flags, "-o", "out.h5")
    for found in granary.nbody(*start, **options), granary.nbody("examples/figure-eight.h5", **options):
        assert found.answer == pytest.approx(expected["answer"], abs=1e-12) and found.snapshots is None
        for name in "position", "velocity", "energy_history":
            np.testing.assert_allclose(to_host(getattr(found, name)), granary.read_results("out.h5")[name], atol=1e-12)


def test_snapshots_follow_the_orbit():
    found = granary.nbody([[0, 0, 0], [1, 0, 0]], [[0, 0, 0], [0, 2, 0]], [1, 0], G=4, time=3, snapshot_every=0.5)
    assert found.snapshots.time.tolist() == [0, 0.5, 1, 1.5, 2, 2.5, 3]
    np.testing.assert_allclose(found.snapshots.position[:, 1, 0], np.cos(2 * found.snapshots.time), atol=1e-6)


def test_nbody_fails_and_refuses():
    apart = [[-1, 0, 0], [1, 0, 0]]
    with pytest.raises(granary.Failure) as raised:
        granary.nbody(apart, np.zeros((2, 3)), 1, time=10)
    assert raised.value.result.time < 10
    for bodies, message in [((apart, apart, [1, -1]), "negative"), ((apart, None, 1), "velocity is wanted"),
                            (([[0, 0]], [[0, 0]], 1), r"\(N, 3\)"), ((np.ones((2, 3)), apart, 1), "coincide")]:
        with pytest.raises(ValueError, match=message):
            granary.nbody(*bodies, time=1)


@pytest.mark.filterwarnings("ignore::granary.GranaryWarning")
def test_stored_files_open_whole():
    paths = [*(ROOT / "tests/program/stored").glob("*/*.h5"), ROOT / "examples/h100.h5"]
    compared = 0
    for path in paths:
        with h5py.File(path) as file:
            if "format" not in file.attrs:
                continue
            results = granary.read_results(path)
            shown = program("show", path)
            assert (results.answer, results.rates) == (shown["answer"], shown["results"])
            assert (results.warnings, results.failures) == (shown["warnings"], shown["failures"])
            for name in results.datasets:
                np.testing.assert_array_equal(results[name], file[name][()])
                compared += 1
    assert compared > 20
    with pytest.raises(KeyError):
        results["absent"]
    with pytest.raises(ValueError, match="not a result"):
        granary.read_results("examples/spectrum.h5")


def test_stored_failures_are_told():
    with pytest.raises(granary.SingularMatrixError):
        granary.solve(np.ones((2, 2)), [1, 2], output="o.h5")
    with pytest.warns(granary.FailureWarning, match="singular"):
        assert granary.read_results("o.h5").singular
