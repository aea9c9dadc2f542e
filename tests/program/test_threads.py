"""Commands run on the threads that OpenMP gives them, and end with a message where memory allows none."""

import os
import resource
import subprocess

import pytest


@pytest.fixture(autouse=True)
def only_on_a_cpu(granary, on_gpu):
    if on_gpu:
        pytest.skip("a GPU build has no threads of OpenMP's")
    granary.environment = {name: value for name, value in granary.environment.items()
                           if not name.startswith("OMP_") or name == "OMP_WAIT_POLICY"}


def threads_of(result):
    return int(result["provenance"]["ranks"][0]["threads"])


@pytest.mark.parametrize("env, most", [
    ({"OMP_THREAD_LIMIT": "1"}, 1),
    ({"OMP_THREAD_LIMIT": "1", "OMP_NUM_THREADS": "2"}, 1),
    ({"OMP_THREAD_LIMIT": "2", "KOKKOS_NUM_THREADS": "3"}, 2),
    ({"OMP_MAX_ACTIVE_LEVELS": "0", "OMP_NUM_THREADS": "2"}, 1),
    ({"OMP_DYNAMIC": "true"}, os.cpu_count()),
    ({"OMP_DYNAMIC": "true", "OMP_NUM_THREADS": "8"}, 8)], ids=str)
def test_commands_run_on_the_threads_that_they_get(granary, env, most):
    granary.run("info", env=env)
    for words in [["lu", "-n", 1100], ["stream", "-n", 100_000]]:
        result = granary.json(*words, "--repeat", 1, "--no-tune", env=env)
        assert all(rate["verified"] for rate in result["results"]) and 1 <= threads_of(result) <= most


def test_a_wrong_number_of_threads_is_refused(granary):
    assert "KOKKOS_NUM_THREADS" in granary.refusal("lu", "-n", 3, env={"KOKKOS_NUM_THREADS": "many"})


@pytest.mark.skipif("GRANARY_SANITIZED" in os.environ, reason="the sanitizers map terabytes")
@pytest.mark.parametrize("limit, megabytes, threads", [
    ("RLIMIT_AS", 250, 2), ("RLIMIT_AS", 450, 2), ("RLIMIT_AS", 1000, 8), ("RLIMIT_AS", 1000, 200),
    ("RLIMIT_DATA", 350, 2)])
def test_a_limit_on_memory_gives_a_result_or_a_message(granary, limit, megabytes, threads):
    done = subprocess.run(
        granary.command("lu", "-n", 300, "--repeat", 1), capture_output=True, text=True, timeout=120,
        env={**granary.environment, "OMP_NUM_THREADS": str(threads)},
        preexec_fn=lambda: resource.setrlimit(getattr(resource, limit), 2 * [megabytes << 20]))
    if done.returncode == 127:
        pytest.skip("the shared libraries alone exceed the limit")
    assert (done.returncode, "ulimit" in done.stderr) in [(0, False), (3, True)], done.stderr
