"""The module as a guest in somebody's process."""

import concurrent.futures

import numpy as np
import pytest
from conftest import ON_GPU, python

import granary


def test_it_starts_late_and_ends_cleanly_with_anything_alive():
    python("""
        import ctypes, os, signal, threading
        assert threading.active_count() == 1
        factors = granary.lu_factor(np.eye(300), mixed=True, kokkos_num_threads=1)
        factors.cycle = factors
        field = granary.poisson(f=np.ones((30, 30))).u
        handlers = [line for line in open("/proc/self/status") if line.startswith("SigCgt")]
        granary.nbody("examples/figure-eight.h5", time=1)
        assert handlers == [line for line in open("/proc/self/status") if line.startswith("SigCgt")]
        started = ctypes.c_int(1)
        ctypes.CDLL(granary._core.__file__).MPI_Initialized(ctypes.byref(started))
        assert started.value == 0
        try:
            granary.solve([[1]], [1], kokkos_num_threads=3)
        except ValueError as error:
            assert "first call" in str(error)
        else:
            raise AssertionError
        for _ in range(2):
            threading.Thread(target=lambda: granary.nbody("examples/figure-eight.h5", time=1e12), daemon=True).start()
        while granary.worker.worker._current is None:
            os.sched_yield()
    """)


def test_ctrl_c_stops_long_work_and_the_module_goes_on():
    """Without the interruption, each would take hours. Python's threads can send it only if the GIL is free."""
    python("""
        import os, signal, threading
        signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background job starts with it ignored
        works = [lambda: granary.nbody("examples/figure-eight.h5", time=1e12),
                 lambda: granary.nbody("examples/figure-eight.h5", steps=10**13, output="kept.h5"),
                 lambda: granary.solve(np.eye(400), np.ones(400), repeat=10**6),
                 lambda: granary.poisson(f=np.ones((400, 400)), repeat=10**6),
                 lambda: granary.fit("a*gauss(x,m,s)", counts=np.ones((400000, 9)),
                                     start=dict(a=1, m=4, s=1), integrate=True)]
        for work in works:
            granary.solve([[2]], [1])
            threading.Timer(0.4, os.kill, [os.getpid(), signal.SIGINT]).start()
            try:
                work()
            except KeyboardInterrupt:
                continue
            raise AssertionError
        assert granary.solve([[2]], [1]) == 0.5 and os.path.exists("kept.h5")
    """)


def test_threads_get_their_own_answers():
    factors = granary.lu_factor(2 * np.eye(50))

    def work(k):
        line = granary.fit("a*x", x=[1, 2, 3], y=[k, 2 * k, 3 * k], sigma=1, start={"a": 1})
        with pytest.raises(ValueError, match=rf"\({k + 2}\)"):
            granary.solve([[1]], np.ones(k + 2))
        return line.values["a"], line(1), granary.solve([[1]], [k])[0], factors.solve(np.full(50, 2 * k))[7]

    with concurrent.futures.ThreadPoolExecutor(6) as pool:
        for k, answers in enumerate(pool.map(work, range(60))):
            assert answers == pytest.approx([k] * 4, abs=1e-6)


@pytest.mark.skipif(ON_GPU, reason="a GPU may not be open to two processes")
def test_a_fork_works_before_the_start_and_is_refused_after_it():
    assert python("""
        import multiprocessing, warnings
        warnings.simplefilter("ignore", DeprecationWarning)
        for _ in range(2):
            with multiprocessing.get_context("fork").Pool(1) as pool:
                try:
                    print(pool.apply(granary.solve, ([[2]], [1])))
                except RuntimeError as error:
                    print("spawn" in str(error))
            granary.solve([[2]], [1])
    """).split() == ["[0.5]", "True"]
