"""Runs that are stopped, killed or out of room, and then finished."""

import contextlib
import json
import os
import random
import re
import resource
import signal
import subprocess
import time

import h5py
import numpy as np
import pytest

# The flags up to the number of steps, and the dataset that holds the answer.
RUNS = {"nbody": (["-n", 700, "--precision", "f64", "--softening", 0.1, "--steps"], "position"),
        "jacobi": (["-i", "in.h5", "--iterations"], "u")}
QUIET = ["--no-tune", "--repeat", 1]


@pytest.fixture(autouse=True)
def field(granary):
    u, f = np.random.default_rng(1).normal(size=(2, 401, 700))
    granary.write(u=u, f=f)


@contextlib.contextmanager
def start(granary, *words, ranks=None):
    with subprocess.Popen(granary.command(*words, *QUIET, ranks=ranks), cwd=granary.folder, env=granary.environment,
                          stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
                          text=True) as process:
        try:
            yield process
        finally:
            process.kill()


def last_rank(process):
    """Schedulers signal the ranks themselves. One is enough."""
    children = subprocess.run(["pgrep", "-P", str(process)], capture_output=True).stdout.split()
    return last_rank(int(children[-1])) if children else process


def steps_done(granary):
    if not (granary.folder / "out.h5").exists():
        return 0
    with h5py.File(granary.folder / "out.h5", locking=False) as file:
        return file["checkpoint"].attrs["done"]


def await_checkpoint(granary, process):
    before, deadline = steps_done(granary), time.monotonic() + 60
    while steps_done(granary) == before and process.poll() is None:
        assert time.monotonic() < deadline
        time.sleep(0.002)


@pytest.mark.parametrize("command", RUNS)
def test_sigkill_at_random_moments_leaves_a_file_that_ends_in_the_same_answer(granary, command):
    words, dataset = RUNS[command]
    words = [*words, 1000]
    whole = granary.answer(command, *words, *QUIET, "-o", "whole.h5")
    generator = random.Random(1)
    for attempt in range(6):
        with start(granary, command, *(["--resume", "out.h5"] if attempt else [*words, "-o", "out.h5"]),
                   "--checkpoint-every", 7) as process:
            await_checkpoint(granary, process)
            time.sleep(generator.uniform(0, 0.02))
            process.kill()
        assert granary.run("show", "out.h5").stdout
    assert granary.answer(command, "--resume", "out.h5", "--checkpoint-every", "1h", *QUIET) == pytest.approx(whole,
                                                                                                              rel=1e-13)
    assert np.array_equal(granary.read("out.h5", dataset), granary.read("whole.h5", dataset))
    assert not list(granary.folder.glob(".granary*"))
    assert "finished run" in granary.run(command, "--resume", "out.h5", "-o", "copy.h5").stderr
    assert np.array_equal(granary.read("copy.h5", dataset), granary.read("whole.h5", dataset))


@pytest.mark.parametrize("command, number, first, second", [
    ("nbody", signal.SIGTERM, None, 3), ("jacobi", signal.SIGTERM, None, 4), ("nbody", signal.SIGUSR1, 2, None),
    ("jacobi", signal.SIGUSR1, 3, 2), ("nbody", signal.SIGINT, None, None), ("jacobi", signal.SIGINT, None, None)])
def test_a_signal_stops_the_run_at_a_checkpoint_for_any_rank_count(granary, command, number, first, second):
    words, dataset = RUNS[command]
    with start(granary, command, *words, 10**9, "--checkpoint-every", "0.05s", "-o", "out.h5", ranks=first) as process:
        await_checkpoint(granary, process)
        os.kill(last_rank(process.pid), number)
        assert f"Finish the run with: granary {command} --resume out.h5" in process.communicate(timeout=60)[1]
    assert process.returncode == 128 + number or first
    done = int(steps_done(granary))
    with h5py.File(granary.folder / "out.h5", "r+") as file:
        assert file["checkpoint"].attrs["remaining"] == 10**9 - done
        file["checkpoint"].attrs["remaining"] = 20
    granary.answer(command, "--resume", "out.h5", *QUIET, ranks=second)
    granary.answer(command, *words, done + 20, *QUIET, "-o", "whole.h5")
    assert np.allclose(granary.read("out.h5", dataset), granary.read("whole.h5", dataset), rtol=0, atol=1e-9)


@pytest.mark.parametrize("words, line, key", [
    (["jacobi", "-i", "in.h5", "--tolerance", 1e-9], r"jacobi, sweep (\d+), residual \S+; about .* left", "iterations"),
    (["nbody", "-i", "examples/figure-eight.h5", "--steps", 10**12], r"nbody, step (\d+), energy error", "steps")])
def test_without_an_output_a_run_logs_its_progress_and_a_signal_gets_the_answer_so_far(granary, words, line, key):
    granary.environment["GRANARY_PROGRESS_SECONDS"] = "0.05"
    with start(granary, *words, "--json") as process:
        logged = next(int(found[1]) for text in process.stderr if (found := re.search(line, text)))
        process.send_signal(signal.SIGINT)
        result = json.loads(process.communicate(timeout=60)[0])
    assert process.returncode == 128 + signal.SIGINT and "give -o" in result["failures"][0]
    assert result["answer"][key] >= logged and result["answer"]["finished"] is False


def test_a_checkpoint_stores_the_outcome_and_a_resumed_run_keeps_its_warnings(granary):
    granary.write(u=granary.read("in.h5", "u"), F=np.ones(3))
    stopped = granary.stopped("jacobi", "-i", "in.h5", "--tolerance", 1e-12, "--iterations", 10**5, "-o", "out.h5",
                              *QUIET, at="jacobi, sweep")
    shown = granary.json("show", "out.h5")
    assert all(shown[key] == stopped[key] for key in ["answer", "warnings", "failures"])
    assert "SIGTERM" in shown["failures"][0] and len(shown["warnings"]) == 2
    assert all(words in " ".join(shown["warnings"]) for words in ["cannot suffice", "/F"])
    with h5py.File(granary.folder / "out.h5", "r+") as file:
        file["checkpoint"].attrs["remaining"] = 2
    resumed = granary.json("jacobi", "--resume", "out.h5", *QUIET, status=1)
    assert resumed["warnings"] == stopped["warnings"] and "did not converge" in resumed["failures"][0]


def test_a_run_to_a_tolerance_stops_at_the_same_sweep(granary):
    words = ["jacobi", "-i", "examples/heated-plate.h5", "--tolerance", 1e-9]
    whole = granary.answer(*words, *QUIET)
    with start(granary, *words, "--checkpoint-every", 3, "-o", "out.h5") as process:
        await_checkpoint(granary, process)
        process.kill()
    assert granary.answer("jacobi", "--resume", "out.h5", "--checkpoint-every", 1000, *QUIET) == whole


@pytest.mark.parametrize("ranks", [None, 2])
def test_a_full_disk_keeps_the_previous_checkpoint(granary, ranks):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2**25, 2**25))

    with start(granary, "jacobi", "--grid", 2100, 2100, "--iterations", 10**6, "--checkpoint-every", 2, "-o",
               "out.h5") as process:
        await_checkpoint(granary, process)
        process.terminate()
        process.communicate()
    before = (granary.folder / "out.h5").read_bytes()
    assert "out.h5" in granary.refusal("jacobi", "--resume", "out.h5", *QUIET, status=3, preexec_fn=limit, ranks=ranks)
    assert (granary.folder / "out.h5").read_bytes() == before and not list(granary.folder.glob(".granary*"))


def test_flags_that_do_not_go_together(granary):
    granary.run("nbody", "-n", 5, "-o", "out.h5")
    assert "give -o" in granary.refusal("nbody", "--checkpoint-every", 5)
    assert "--dt does not go with it" in granary.refusal("nbody", "--resume", "out.h5", "--dt", 1)
    assert "no checkpoint of `granary jacobi`" in granary.refusal("jacobi", "--resume", "out.h5")
    assert "whole number" in granary.refusal("nbody", "--checkpoint-every", 0.5, "-o", "out.h5")
