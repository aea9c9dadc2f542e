"""granary nbody --time on orbits whose ends are known, and the tables, snapshots and checkpoints that go with it."""

import re
import xml.etree.ElementTree as ElementTree

import h5py
import numpy as np
import pytest

SOLAR_G = 2.959122e-4
ONE_THREAD = {"OMP_NUM_THREADS": "1"}
PYTHAGOREAN = [[3, 1, 3, 0, 0, 0, 0], [4, -2, -1, 0, 0, 0, 0], [5, 1, -1, 0, 0, 0, 0]]


def table(granary, rows):
    np.savetxt(granary.folder / "bodies.txt", rows)
    return "bodies.txt"


def followed(granary, *flags, **options):
    result = granary.json("nbody", *flags, "-o", "out.h5", env=ONE_THREAD, **options)
    assert result["warnings"] == [] and result["results"][0]["verified"]
    return result["answer"], granary.read("out.h5", "position"), granary.read("out.h5", "velocity")


@pytest.mark.parametrize("distance", [0.01, 1.99])
@pytest.mark.parametrize("origin", [0, 1e6])
def test_a_comet_returns(granary, distance, origin):
    rows = [[1, origin, 0, 0, 0, 0, 0], [0, origin, distance, 0, np.sqrt(2 / distance - 1), 0, 0]]
    answer, position, _ = followed(granary, "-i", table(granary, rows), "--time", 2 * np.pi)
    assert answer["time"] == 2 * np.pi and position[1] == pytest.approx([origin, distance, 0], abs=1e-5, rel=0)


def test_the_error_falls_as_the_sixth_power(granary):
    name = table(granary, [[1, 0, 0, 0, 0, 0, 0], [0, 0.1, 0, 0, 0, np.sqrt(19), 0]])
    errors = [abs(followed(granary, "-i", name, "--time", 2 * np.pi, "--accuracy", accuracy)[1][1, 1])
              for accuracy in (0.1, 0.025)]
    assert errors[0] / errors[1] > 4 ** 5.5


def test_an_unsoftened_cluster_keeps_its_energy(granary):
    answer, position, velocity = followed(granary, "-n", 1000, "--softening", 0, "--time", 10)
    first, second = np.triu_indices(1000, 1)
    energy = (velocity ** 2).sum() / 2e3 - (1e-6 / np.linalg.norm(position[first] - position[second], axis=1)).sum()
    assert energy == pytest.approx(answer["energy_start"], rel=1e-6) and answer["energy_error"] < 1e-6
    assert answer["body_steps"] < 200 * answer["steps"]


def test_the_outer_planets_agree_with_scipy(granary):
    integrate = pytest.importorskip("scipy.integrate")
    rows = np.loadtxt(granary.folder / "examples/outer-planets.csv", delimiter=",", skiprows=1, usecols=range(1, 8))

    def motion(_, state):
        apart = state[:15].reshape(1, 5, 3) - state[:15].reshape(5, 1, 3)
        distance = np.linalg.norm(apart, axis=2, keepdims=True) + np.eye(5)[..., None]
        return np.append(state[15:], (SOLAR_G * rows[:, :1] * apart / distance ** 3).sum(axis=1))

    times = np.linspace(0, 365250, 11)
    wanted = integrate.solve_ivp(motion, times[[0, -1]], np.append(rows[:, 1:4], rows[:, 4:]), "DOP853", times,
                                 rtol=1e-12, atol=1e-14).y[:15].T.reshape(11, 5, 3)
    followed(granary, "-i", "examples/outer-planets.csv", "--G", SOLAR_G, "--time", 365250, "--snapshot-every", 36525)
    assert np.abs(granary.read("out.h5", "snapshots/position") - wanted).max() < 1e-5


@pytest.mark.parametrize("ranks", [None, 2])
def test_the_pythagorean_problem_ends_with_its_known_binary_and_escaper(granary, ranks):
    _, position, velocity = followed(granary, "-i", table(granary, PYTHAGOREAN), "--time", 100, ranks=ranks)
    apart, speed = position[1] - position[2], velocity[1] - velocity[2]
    axis = 1 / (2 / np.linalg.norm(apart) - speed @ speed / 9)
    eccentricity = np.sqrt(1 - np.cross(apart, speed)[2] ** 2 / (9 * axis))
    # The two heavy bodies stay together, and the light one escapes (Szebehely and Peters, 1967).
    assert (axis, eccentricity) == pytest.approx((0.55, 0.99), abs=0.01)
    assert np.linalg.norm(position[0]) > 60 and np.degrees(np.arctan2(*velocity[0, 1::-1])) == pytest.approx(71, abs=1)


def test_bodies_whose_forces_cancel_take_ordinary_steps(granary):
    angles = 0.3 + np.arange(3) * 2 * np.pi / 3
    speed = np.sqrt(1 + 1e-3 / np.sqrt(3))
    rows = [[1] + [0] * 6] + [[1e-3, np.cos(a), np.sin(a), 0, -speed * np.sin(a), speed * np.cos(a), 0] for a in angles]
    answer, position, _ = followed(granary, "-i", table(granary, rows), "--time", 2 * np.pi / speed)
    assert answer["steps"] < 1000 and position == pytest.approx(np.array(rows)[:, 1:4], abs=1e-8)


@pytest.mark.parametrize("rows", [[[2, 1, 2, 3, 4, 5, 6]], [[0, 1, 2, 3, 4, 5, 6]] * 2])
def test_bodies_without_forces_coast(granary, rows):
    assert followed(granary, "-i", table(granary, rows), "--time", 2)[1][0] == pytest.approx([9, 12, 15])


@pytest.mark.parametrize("origin", [0, 1000])
def test_a_collision_names_the_bodies_and_the_time(granary, origin):
    name = table(granary, [[0, 50, 0, 0, 0, 0.1, 0],
                           [1, origin - 0.6, -0.8, 0, 0, 0, 0], [1, origin + 0.6, 0.8, 0, 0, 0, 0]])
    [failure] = granary.json("nbody", "-i", name, "--time", 5, status=1)["failures"]
    time = re.search(r"bodies 1 and 2 .* collide at time ([\d.]+)", failure)[1]
    assert float(time) == pytest.approx(np.pi / np.sqrt(2), rel=1e-7)
    assert followed(granary, "-i", name, "--time", 5, "--softening", 0.01)[0]["energy_error"] < 1e-8


def test_massless_bodies_meet_only_the_massive_ones(granary):
    radius = np.random.default_rng(1).uniform(1, 9, 20000)
    position = np.outer(np.append(0, radius), [1, 0, 0])
    velocity = np.outer(np.append(0, radius ** -0.5), [0, 1, 0])
    name = granary.write(position=position, velocity=velocity, mass=np.append(1, 0 * radius))
    _, position, _ = followed(granary, "-i", name, "--time", 3)
    angle = 3 * radius ** -1.5
    assert position[1:, :2] == pytest.approx((radius * [np.cos(angle), np.sin(angle)]).T, abs=1e-8)


def test_ranks_that_share_the_sources_agree_with_one(granary):
    alone = followed(granary, "-n", 5000, "--time", 0.01)[1]
    assert followed(granary, "-n", 5000, "--time", 0.01, ranks=3)[1] == pytest.approx(alone, abs=1e-11)


def test_an_output_without_snapshots_takes_its_old_xdmf_file_away(granary):
    flags = ["nbody", "-i", "examples/figure-eight.h5", "--time", 0.1, "-o"]
    granary.run(*flags, "out.h5", "--snapshot-every", 0.1)
    granary.run(*flags, "out.hdf5")
    assert (granary.folder / "out.xdmf").exists()
    granary.run(*flags, "out.h5")
    assert not (granary.folder / "out.xdmf").exists()


def test_snapshots_and_going_on_from_an_output(granary):
    flags = ["-i", "examples/figure-eight.h5", "--G", 1.01]
    granary.run("nbody", *flags, "--time", 0.3, "--snapshot-every", 0.1, "-o", "first.h5")
    assert granary.read("first.h5", "snapshots/time") == pytest.approx([0, 0.1, 0.2, 0.3], abs=1e-15)
    assert (granary.read("first.h5", "snapshots/velocity")[0] == granary.read(flags[1], "velocity")).all()
    assert len(list(ElementTree.parse(granary.folder / "first.xdmf").iter("Time"))) == 4
    whole = followed(granary, *flags, "--time", 0.55)[1]
    in_parts = followed(granary, "-i", "first.h5", "--time", 0.55, "--snapshot-every", 0.2)[1]
    assert in_parts == pytest.approx(whole, abs=1e-10)
    assert granary.read("out.h5", "snapshots/time") == pytest.approx([0.3, 0.5, 0.55])
    assert "later than the bodies' time, 0.3" in granary.refusal("nbody", "-i", "first.h5", "--time", 0.3)
    granary.run("nbody", "-i", "out.h5", "--time", 0.75, "--snapshot-every", 0.2, "-o", "out.h5")
    assert granary.read("out.h5", "snapshots/time") == pytest.approx([0.3, 0.5, 0.55, 0.75])
    assert (granary.read("out.h5", "snapshots/position")[2] == in_parts).all()
    granary.run("report", "out.h5", "-o", "page.html")


def test_a_stopped_run_resumes_to_the_same_bits(granary):
    flags = ["nbody", "-n", 300, "--softening", 0, "--time", 10, "--snapshot-every", 3]
    whole = granary.answer(*flags, "-o", "whole.h5")
    stopped = granary.stopped(*flags, "-o", "parts.h5", at=r"nbody, time [3-9]\.\d+(?![\de])")
    assert stopped["answer"]["finished"] is False and 3 < stopped["answer"]["time"] < 10
    assert granary.answer("nbody", "--resume", "parts.h5") == whole
    with h5py.File(granary.folder / "whole.h5") as first, h5py.File(granary.folder / "parts.h5") as second:
        for name in ("position", "velocity", "snapshots/position", "snapshots/time", "energy_history"):
            assert np.array_equal(first[name], second[name])
        assert "orbits" not in second["checkpoint"]
    assert granary.answer("nbody", "--resume", "parts.h5") == whole


def test_leapfrog_takes_g_and_tables_too(granary):
    flags = ["-i", "examples/outer-planets.csv", "--G", SOLAR_G]
    exact, wanted, _ = followed(granary, *flags, "--time", 1000)
    answer, position, _ = followed(granary, *flags, "--steps", 2000, "--dt", 0.5)
    assert position == pytest.approx(wanted, abs=1e-5) and granary.read("out.h5", "mass")[0] == 1
    assert answer["energy_end"] == pytest.approx(exact["energy_start"], rel=1e-6)


@pytest.mark.parametrize("text", [
    "2 1 0 0 0 0.5 0\n0 -3 0 0.25 0 -1 0\n",
    "Two bodies, x y z in AU\n\n# the columns are mass x y z vx vy vz\n2 1 0 0 0 0.5 0\n\n0 -3 0 0.25 0 -1 0\n",
    ",X,Y,Z,V_x,V_y,V_z,M\r\n0,1,0,0,0,0.5,0,2\r\n1,-3,0,0.25,0,-1,0,0\r\n",
    "Name;x (AU);y (AU);z (AU);vx [AU/d];vy [AU/d];vz [AU/d];Mass (Sun)\nA b;1;0;0;0;0,5;0;2\nC;-3;0;0,25;0;-1;0;0\n",
    "xpos,ypos,zpos,x_vel,y_vel,z_vel,mass\n# was: m x y z vx vy vz\n1,0,0,0,0.5,0,2\n-3,0,0.25,0,-1,0,0\n",
    '"m" "x" "y" "z" "vx" "vy" "vz"\n"1" 2 1 0 0 0 0.5 0\n"2" 0 -3 0 0.25 0 -1 0\n',
    "     mass x0 y0 z0 vx0 vy0 vz0\nSun  2 1 0 0 0 0.5 0\nRock 0 -3 0 0.25 0 -1 0\n",
    "Initial conditions of these two test bodies\n2 1 0 0 0 0.5 0\n0 -3 0 0.25 0 -1 0\n",
    "# x [AU] y [AU] z [AU] vx vy vz m radius\n1 0 0 0 0.5 0 2 7\n-3 0 0.25 0 -1 0 0 7\n"])
def test_tables_as_people_save_them(granary, text):
    (granary.folder / "bodies.csv").write_text(text)
    granary.run("nbody", "-i", "bodies.csv", "--steps", 0, "-o", "out.h5")
    found = np.column_stack([granary.read("out.h5", name) for name in ("mass", "position", "velocity")])
    assert found.tolist() == [[2, 1, 0, 0, 0, 0.5, 0], [0, -3, 0, 0.25, 0, -1, 0]]


@pytest.mark.parametrize("text, flags, message", [
    ("0 2 1 0 0 0 1 0\n", [], "a header must say"),
    ("mass x y z vx vy vz\n1 2 1 0 0 0 1 0\n", [], "more columns than this header"),
    ("m,a,e,i,Omega,omega,M\n2,1,0,0,0,1,0\n", [], "line 1: this header is not understood"),
    ("# q1 q2 q3 p1 p2 p3 m\n2 1 0 0 0 1 0\n", [], "--skip 1"),
    ("id,m,x,y,z,vx,vy,vz\n1,2,1,0,0,0,1,0\n2,2,5,0,0,0,1,\n", [], "line 3: column 8 is empty"),
    ("x,y,z,vx,vy,vz,weight\n2,1,0,0,0,1,0\n", [], "has no column mass"),
    ('name,m,x,y,z,vx,vy,vz\n"The\nSun",1,0,0,0,0,0,0\nEarth,0,1,0,0,0,1,0\n', [], "line 3: a cell in quotes"),
    ("2 1 0 0 0 1 0\n-1 0 0 0 0 1 0\n", [], "line 2: the mass is -1"),
    ("2 1 0 0 0 1 0\n0 1 0 0 0 1 0\n", [], "coincide"),
    ("2 1 0 0 0 1 0\n", ["--steps", 3], "neither --steps"),
    ("2 1 0 0 0 1 0\n", ["--snapshot-every", 1], "give -o"),
    ("2 1 0 0 0 1 0\n", ["--snapshot-every", 1e-9, "-o", "out.h5"], "a million")])
def test_refusals(granary, text, flags, message):
    (granary.folder / "bodies.txt").write_text(text)
    assert message in granary.refusal("nbody", "-i", "bodies.txt", "--time", 1, *flags)
