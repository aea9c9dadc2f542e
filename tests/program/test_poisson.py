"""granary poisson against a sparse direct solve and closed forms, on files as users make them."""

import xml.etree.ElementTree as ElementTree

import h5py
import numpy as np
import pytest

sparse = pytest.importorskip("scipy.sparse")
from scipy.sparse.linalg import spsolve  # noqa: E402


def direct_solution(u, f=0, k=1, fixed=False, periodic="", neumann=""):
    f, k, held = (np.array(np.broadcast_to(field, u.shape)) for field in (f, k, np.asarray(fixed) != 0))
    number = np.arange(u.size).reshape(u.shape)
    weights = sparse.csr_matrix((u.size, u.size))
    for axis, name in enumerate("zyx"[-u.ndim:]):
        weight = 2 / (1 / k + 1 / np.roll(k, -1, axis))
        if name not in periodic:
            np.moveaxis(weight, axis, 0)[-1] = 0
        if name not in periodic + neumann:
            np.moveaxis(held, axis, 0)[[0, -1]] = True
        pairs = number.ravel(), np.roll(number, -1, axis).ravel()
        weights += sparse.csr_matrix((weight.ravel(), pairs), weights.shape)
    weights += weights.T
    operator = (sparse.diags(weights @ np.ones(u.size)) - weights).tocsr()
    floats = not held.any()
    held.flat[0] |= floats
    free = ~held.ravel()
    solution = np.where(held, u, 0.0).ravel()
    solution[free] = spsolve(operator[free][:, free].tocsc(), (f.ravel() - operator @ solution)[free])
    return (solution - (solution.mean() if floats else 0)).reshape(u.shape)


def side_flags(periodic="", neumann=""):
    return [word for flag, axes in (("--periodic", periodic), ("--neumann", neumann)) if axes
            for word in (flag, ",".join(axes))]


def solved(granary, fields, *flags, ranks=None, **sides):
    answer = granary.answer("poisson", "-i", granary.write(**fields), "-o", "out.h5", *side_flags(**sides), *flags,
                            ranks=ranks, env={"OMP_NUM_THREADS": "1"})
    return answer, granary.read("out.h5", "u")


def blocks(shape, width, values):
    coarse = values([extent // width + 1 for extent in shape])
    return coarse[np.ix_(*[np.arange(extent) // width for extent in shape])]


def random_problem(seed):
    random = np.random.default_rng(seed)
    shape = random.choice([3, 4, 5, 9, 16, 37, 70] if seed % 2 else [3, 4, 7, 12, 19], 2 if seed % 2 else 3)
    kinds = dict(zip("xyz", random.choice(["fixed", "periodic", "neumann"], len(shape))))
    sides = {kind: "".join(axis for axis in kinds if kinds[axis] == kind) for kind in ("periodic", "neumann")}
    f = random.normal(size=shape)
    fields = {"u": random.normal(size=shape), "f": f - f.mean()}
    if seed % 3 == 0:
        fields["k"] = blocks(shape, 3, lambda coarse: 10 ** random.uniform(-2, 2, coarse))
    if seed % 5 < 2:
        fields["fixed"] = random.random(shape) < 0.03
    return fields, sides


@pytest.mark.parametrize("seed", range(40))
def test_random_shapes_sides_and_ranks_agree_with_a_direct_solve(granary, seed):
    fields, sides = random_problem(seed)
    answer, u = solved(granary, fields, ranks=[None, 2, None, 3, None, None, 4][seed % 7], **sides)
    error = np.abs(u - direct_solution(**fields, **sides)).max()
    assert answer["converged"] and error < 1e-6
    assert error <= answer["error_estimate"] + 1e-10 and answer["error_estimate"] < 1e-5


@pytest.mark.parametrize("varies", [False, True])
@pytest.mark.parametrize("geometry", [(2, 2), (4, 1), (1, 3)])
def test_ranks_share_several_levels_before_they_gather(granary, geometry, varies):
    random = np.random.default_rng(1)
    shape = (203, 251)
    fields = {"u": random.normal(size=shape), "f": random.normal(size=shape), "fixed": random.random(shape) < 1e-3}
    if varies:
        fields["k"] = blocks(shape, 17, lambda coarse: 10 ** random.uniform(0, 4, coarse))
    answer, u = solved(granary, fields, "--geom", *geometry, ranks=np.prod(geometry), periodic="x", neumann="y")
    assert np.abs(u - direct_solution(**fields, periodic="x", neumann="y")).max() < 1e-5
    assert answer["iterations"] <= (30 if varies else 15)


def test_more_ranks_than_points(granary):
    fields = {"u": np.arange(9.0).reshape(3, 3) ** 2}
    assert solved(granary, fields, ranks=3)[1][1, 1] == pytest.approx((1 + 9 + 25 + 49) / 4)


@pytest.mark.parametrize("grid, sides", [
    ("700 523", {}), ("1026 513", {"neumann": "xy"}), ("300 301", {"periodic": "x"}), ("3 70000", {}),
    ("50001 2", {"neumann": "y"}), ("9000 1", {"periodic": "xy"}), ("67 66 65", {}), ("200 200 4", {"neumann": "z"}),
    ("5 6 3000", {"periodic": "xy"})])
def test_few_iterations_at_any_extents(granary, grid, sides):
    answer = granary.answer("poisson", "--grid", *grid.split(), *side_flags(**sides), "--repeat", 1)
    assert answer["converged"] and answer["iterations"] <= 15


@pytest.mark.parametrize("shape, width", [((401, 387), 25), ((300, 200), 7), ((50, 51, 47), 7)])
@pytest.mark.parametrize("pattern", ["random", "checkerboard"])
def test_few_iterations_with_blocks_of_contrast_a_million(granary, shape, width, pattern):
    good = {"random": lambda coarse: np.random.default_rng(2).random(coarse) < 0.4,
            "checkerboard": lambda coarse: np.indices(coarse).sum(axis=0) % 2}[pattern]
    u = np.zeros(shape)
    u[..., 0] = 1
    answer, _ = solved(granary, {"u": u, "k": np.where(blocks(shape, width, good), 1e6, 1)})
    assert answer["converged"] and answer["iterations"] <= 60


def test_layers_conduct_in_series(granary):
    k = np.tile(np.repeat([1e-14, 1e-20, 1e-17], 40), (9, 1))
    u = np.zeros(k.shape)
    u[:, -1] = 1e5
    resistance = np.cumsum([0, *(0.5 / k[0, 1:] + 0.5 / k[0, :-1])])
    _, found = solved(granary, {"u": u, "k": k}, "--tolerance", 1e-13, neumann="y")
    assert found[4] == pytest.approx(1e5 * resistance / resistance[-1], abs=1e-3)


@pytest.mark.parametrize("dimensions", [2, 3])
def test_second_order_convergence_to_a_closed_form(granary, dimensions):
    errors = []
    for points in (13, 25, 49):
        x, *others = np.meshgrid(*[np.linspace(0, 1, points)] * dimensions)
        exact = np.exp(x) * np.prod([np.sin(2 * other) for other in others], axis=0)
        # With k = exp(x), -div(k grad u) = (4 (d - 1) - 2) k u.
        fields = {"u": exact, "k": np.exp(x), "f": (4 * dimensions - 6) * np.exp(x) * exact / (points - 1) ** 2}
        errors.append(np.abs(solved(granary, fields)[1] - exact).max())
    assert np.divide(errors[:-1], errors[1:]) == pytest.approx([4, 4], rel=0.05)


@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_units_do_not_matter(granary, scale):
    fields = {"u": np.zeros((30, 41)), "f": np.ones((30, 41))}
    _, u = solved(granary, {**fields, "f": scale * fields["f"], "k": np.full((30, 41), 4.0)})
    assert u / scale == pytest.approx(direct_solution(**fields) / 4, abs=1e-8)


def test_it_is_the_limit_of_jacobi_which_points_to_it(granary):
    granary.run("jacobi", "-i", "examples/heated-plate.h5", "--tolerance", 1e-9, "-o", "relaxed.h5")
    granary.run("poisson", "-i", "examples/heated-plate.h5", "-o", "solved.h5")
    assert np.abs(granary.read("relaxed.h5", "u") - granary.read("solved.h5", "u")).max() < 1e-6
    large = granary.write(u=np.zeros((400, 400)), f=np.ones((400, 400)))
    slow = granary.run("jacobi", "-i", large, "--tolerance", 1e-8, "--iterations", 1, status=1)
    assert "granary poisson" in slow.stderr


@pytest.mark.parametrize("shape", [(21, 34), (9, 14, 11)])
@pytest.mark.parametrize("order, ranks", [("C", None), ("F", 3)])
def test_npy_files(granary, shape, order, ranks):
    random = np.random.default_rng(3)
    fields = {"u": random.integers(9, size=shape), "f": random.normal(size=shape).astype("f4"),
              "k": 1 + random.random(shape), "fixed": random.random(shape) < 0.1}
    for name, values in fields.items():
        np.save(granary.folder / name, np.asarray(values, order=order))
    granary.run("poisson", "-i", "u.npy", "--f", "f.npy", "--k", "k.npy", "--fixed", "fixed.npy", "-o", "out.npy",
                ranks=ranks)
    assert np.load(granary.folder / "out.npy") == pytest.approx(direct_solution(**fields), abs=1e-7)
    assert "would replace" in granary.refusal("poisson", "--f", "f.npy", "-o", "f.npy")
    (granary.folder / "f.npy").rename(granary.folder / "out.failed.npy")
    assert "would replace" in granary.refusal("poisson", "--f", "out.failed.npy", "-o", "out.npy")


def test_an_output_keeps_its_problem_and_describes_itself(granary):
    labels = np.zeros((12, 20), "u1")
    labels[3, 4], labels[8, 15] = 1, 2
    name = granary.write("a&b.h5", u=labels * 1.5, fixed=labels)
    first = granary.answer("poisson", "-i", name, "-o", name, "--periodic", "x", "--neumann", "Y")
    again = granary.json("poisson", "-i", name)
    assert again["answer"]["residual"] == pytest.approx(first["residual"], rel=0.01) and again["warnings"] == []
    items = ElementTree.parse(granary.folder / "a&b.xdmf").findall(".//DataItem[@Format='HDF']")
    assert [(item.text, item.get("Dimensions")) for item in items] == [
        ("a&b.h5:/u", "1 12 20"), ("a&b.h5:/fixed", "1 12 20")]
    with h5py.File(granary.folder / name) as file:
        assert (file["fixed"][()] == labels).all()
    granary.run("report", name, "-o", "page.html")
    assert "The Poisson solve converged" in (granary.folder / "page.html").read_text()


def test_answers_that_are_of_no_use_say_so(granary):
    plate = granary.write(u=np.zeros((99, 99)), f=np.ones((99, 99)))
    stopped = granary.json("poisson", "-i", plate, "--iterations", 2, status=1)
    assert not stopped["answer"]["converged"] and "--iterations" in stopped["failures"][0]
    warm = granary.write(u=np.full((99, 99), 300.0), f=np.full((99, 99), 1e-5))
    assert "lower --tolerance" in granary.json("poisson", "-i", warm, "--tolerance", 1e-3)["warnings"][0]
    rounded = granary.json("poisson", "-i", warm, "--tolerance", 1e-18)
    assert rounded["answer"]["converged"] and "rounding" in rounded["warnings"][0]
    constant = granary.write(u=np.full((99, 99), 300))
    assert granary.json("poisson", "-i", constant)["warnings"] == []
    assert "0 everywhere" in granary.json("poisson", "-i", constant, "--neumann", "x,y")["warnings"][0]


@pytest.mark.parametrize("contrast", [1e9, 1e12, 1e15])
def test_floating_conductors_of_a_high_contrast(granary, contrast):
    u = np.zeros((101, 130))
    u[:, 0] = 1
    inside = np.zeros(u.shape, bool)
    inside[40:60, 40:60] = inside[10:30, 85:110] = True
    answer, found = solved(granary, {"u": u, "k": np.where(inside, contrast, 1)}, neumann="y")
    assert found == pytest.approx(direct_solution(u, k=np.where(inside, 1e7, 1), neumann="y"), abs=1e-6)
    assert answer["error_estimate"] < 1e-7
    assert not granary.answer("poisson", "-i", "out.h5", "--iterations", 2, status=1)["converged"]


def test_jacobi_says_what_it_ignores_of_an_output(granary):
    granary.run("poisson", "-i", "examples/capacitor.h5", "-o", "field.h5")
    assert "/fixed" in granary.json("jacobi", "-i", "field.h5")["warnings"][0]


def test_an_xdmf_file_of_the_users_own_is_kept(granary):
    (granary.folder / "field.xdmf").write_text("mine")
    assert "field.xdmf" in granary.json("poisson", "--grid", 9, 9, "-o", "field.h5")["warnings"][0]
    assert (granary.folder / "field.xdmf").read_text() == "mine"


@pytest.mark.parametrize("ranks", [None, 2])
def test_refusals(granary, ranks):
    ones = np.ones((8, 9))
    k = ones.copy()
    k[6, 2] = 0
    for fields, flags, message in [
            ({"u": ones, "k": k}, [], "k is 0 at [6, 2]"),
            ({"u": ones, "k": k + 1e-20}, [], "k goes from 1e-20 to 1"),
            ({"u": ones, "f": ones}, ["--neumann", "x,y"], "f adds up to 72"),
            ({"u": ones, "k": ones.T}, [], "/k has shape (9, 8), but (8, 9)"),
            ({"u": ones[:2]}, [], "too thin along y"),
            ({"u": ones}, ["--periodic", "z"], "no axis z"),
            ({"u": ones}, ["--periodic", "x", "--neumann", "x"], "both")]:
        assert message in granary.refusal("poisson", "-i", granary.write(**fields), *flags, ranks=ranks)
    assert "needs" in granary.refusal("poisson", "--grid", 10**7, 10**7, 10**7, status=3, ranks=ranks)
