"""What nbody says of its orbits."""

import h5py
import numpy as np
import pytest

QUICK = ["--no-tune", "--kokkos-num-threads", 1]
EIGHT = "examples/figure-eight.h5"


def bodies(granary, *rows):
    """Each row is a mass, x, y, vx and vy."""
    rows = np.array(rows, dtype=float)
    return granary.write(mass=rows[:, 0], position=np.pad(rows[:, 1:3], [(0, 0), (0, 1)]),
                         velocity=np.pad(rows[:, 3:], [(0, 0), (0, 1)]))


def comet(granary, mass=0, distance=1.99):
    """Its period is 2 pi, and its distance from the sun runs from 0.01 to 1.99."""
    return bodies(granary, [1, 0, 0, 0, 0], [mass, distance, 0, 0, np.sqrt(2 / distance - 1)],
                  [1e-3, 0, 5, -np.sqrt(0.2002), 0])


def run(granary, name, dt, steps, *words, **options):
    return granary.json("nbody", "-i", name, "--dt", dt, "--steps", steps, *words, *QUICK, **options)


@pytest.mark.parametrize("mass, ranks", [(0, None), (1e-12, 2)])
def test_a_light_body_is_judged_by_its_own_path(granary, mass, ranks):
    result = run(granary, comet(granary, mass), 1e-3, 6283, ranks=ranks)
    [warning] = result["warnings"]
    assert result["answer"]["energy_error"] < 1e-6 and "body 1 " in warning and "near time 3.1" in warning


def test_a_look_in_the_middle_of_an_encounter_changes_no_verdict(granary):
    name = comet(granary)
    warnings = run(granary, name, 1e-3, 6283)["warnings"]
    for steps in range(3137, 3150):
        assert run(granary, name, 1e-3, 6283, "--checkpoint-every", steps, "-o", "out.h5")["warnings"] == warnings


def test_the_comet_returns_without_a_warning_on_short_steps(granary):
    assert not run(granary, comet(granary), 1e-4, 62832, "-o", "out.h5")["warnings"]
    assert np.linalg.norm(granary.read("out.h5", "position")[1]) == pytest.approx(1.99, abs=1e-3)
    # The same steps are too long to start with at the perihelion.
    [warning] = run(granary, comet(granary, distance=0.01), 1e-4, 62832, "-o", "out.h5")["warnings"]
    assert "where it starts" in warning and np.linalg.norm(granary.read("out.h5", "position")[1]) > 1


def test_an_encounter_between_two_steps_is_noticed(granary):
    name = bodies(granary, [1, 0, 0, 0, 0], [0, -10.5, 1e-4, 10, 0])
    assert "near time 1" in run(granary, name, 0.1, 1000)["warnings"][0]
    assert not run(granary, name, 0.1, 1000, "--softening", 3)["warnings"]


def test_a_moon_needs_shorter_steps_than_its_planet(granary):
    name = bodies(granary, [1, 0, 0, 0, 0], [3e-6, 1, 0, 0, 1], [0, 1.00257, 0, 0, 1.0342])
    assert "body 2 " in run(granary, name, 0.05, 200)["warnings"][0]
    assert not run(granary, name, 0.002, 5000)["warnings"]


@pytest.mark.parametrize("rows, words", [
    ([[1, -1, 0, 0, 0], [1, 1, 0, 0, 0]], []), ([[1, -1, 0, 0, 0], [1, 1, 0, 0, 0]], ["--checkpoint-every", 500]),
    ([[1, -1, 0, 0.5**0.5, 0], [1, 1, 0, -0.5**0.5, 0]], []), ([[1, -1, 0, 0, 1e3], [1, 1, 0, 0, 1e3]], []),
    ([[2, 0, 0, 0, 0], [0, 2, 0, 0, 0]], [])], ids=["cold", "checkpoints", "parabolic", "moving", "massless"])
def test_a_blow_up_is_a_failure_and_keeps_the_input(granary, rows, words):
    before = (granary.folder / bodies(granary, *rows)).read_bytes()
    [failure] = run(granary, "in.h5", 1e-3, 3000, "-o", "in.h5", *words, status=1)["failures"]
    assert "blew up" in failure and (granary.folder / "in.h5").read_bytes() == before
    if words:
        with h5py.File(granary.folder / "in.failed-checkpoint.h5") as file:
            assert file.attrs["steps"] == 2000
        resumed = granary.json("nbody", "--resume", "in.failed-checkpoint.h5", *QUICK, status=1)
        assert "blew up" in resumed["failures"][0]
        assert granary.json("nbody", "--resume", "in.failed.h5", *QUICK, status=1)["failures"] == [failure]


def test_a_resumed_run_remembers_a_bad_encounter(granary):
    # The pair that falls together makes the run fail later on, which leaves a checkpoint from after the encounter.
    bodies(granary, [1, 0, 0, 0, 0], [0, 1.99, 0, 0, np.sqrt(2 / 1.99 - 1)], [1, 1e4, 0, 0, 0], [1, 1e4, 3, 0, 0])
    run(granary, "in.h5", 1e-3, 6000, "--checkpoint-every", 3500, "-o", "out.h5", status=1)
    with h5py.File(granary.folder / "out.h5", "r+") as file:
        file["checkpoint"].attrs["remaining"] = 10
    assert "near time 3.1" in granary.json("nbody", "--resume", "out.h5", *QUICK)["warnings"][0]


@pytest.mark.parametrize("offset, dt, precision", [(0, 1e-8, "f32"), (1e5, 1e-3, "f32"), (1e14, 1e-3, "f64")])
def test_rounding_that_swallows_the_steps_is_named(granary, offset, dt, precision):
    granary.write(position=granary.read(EIGHT, "position") + offset, velocity=granary.read(EIGHT, "velocity"),
                  mass=granary.read(EIGHT, "mass"))
    assert f"rounding in {precision}" in run(granary, "in.h5", dt, 100, "--precision", precision)["warnings"][0]


def test_sound_runs_draw_no_warning(granary):
    assert not run(granary, EIGHT, 1e-3, 20000, "--precision", "f32")["warnings"]
    assert not run(granary, EIGHT, 0.03, 2000)["warnings"]
    assert not granary.json("nbody", "-n", 300, "--softening", 0.01, "--dt", 0.005, "--steps", 1000, "-o", "out.h5",
                            *QUICK)["warnings"]
    # An energy of 0; a body at rest between two others; one that flies alone.
    for rows in [[[1, -1, 0, 0, -0.5**0.5], [1, 1, 0, 0, 0.5**0.5]], [[1, 5, 0, 1, 0]],
                 [[1, 0.3, 0, 0, 0], [1, 1.3, 0, 0, 1.25**0.5], [1, -0.7, 0, 0, -1.25**0.5]]]:
        assert not run(granary, bodies(granary, *rows), 1e-3, 5000)["warnings"]
