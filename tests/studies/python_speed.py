"""Times the Python module side by side with what its users would otherwise call.

    PYTHONPATH=build/openmp/python python3 tests/studies/python_speed.py [peaks] [rows] [solve] [small] [--scale 10]

A CPU build is compared with iminuit, SciPy and NumPy, and a GPU build with JAX and PyTorch on arrays that are on the
GPU. Each pair is warmed up and then timed in turn; the ratio is that of the medians. The answers must agree.
"""

import argparse
import os
import resource
import statistics
import time
import warnings

import numpy as np

import granary

ON_GPU = granary._core.device_kind != 1
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
random = np.random.default_rng(21)


def seconds(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def race(title, own, peer_name, peer, rounds):
    """Returns both answers."""
    answers = own(), peer()
    times = [(seconds(own), seconds(peer)) for _ in range(rounds)]
    own_time, peer_time = map(statistics.median, zip(*times))
    print(f"{title}: granary {own_time:.4g} s, {peer_name} {peer_time:.4g} s, ratio {peer_time / own_time:.3g}",
          flush=True)
    return answers


def three_peaks(library, x, p):
    background = p[9] * library.exp(-x / p[10])
    return background + sum(p[k] * library.exp(-((x - p[k + 1]) / p[k + 2])**2 / 2) for k in (0, 3, 6))


def with_iminuit(x, counts, start):
    from iminuit import Minuit
    constant = np.sum(counts * np.log(np.maximum(counts, 1)) - counts)

    def statistic(p):
        mean = three_peaks(np, x, p)
        return 2 * (np.sum(mean - counts * np.log(mean)) + constant)

    statistic.errordef = 1

    def work():
        minuit = Minuit(statistic, start).migrad().hesse()
        return np.array(minuit.values), np.array(minuit.errors)

    return work


def with_jax(x, counts, start):
    """Levenberg-Marquardt steps as in granary, with the whole loop and the Hessian in one compiled function."""
    import jax
    import jax.numpy as jnp

    def statistic(p, x, counts):
        mean = three_peaks(jnp, x, p)
        return 2 * jnp.sum(mean - counts + counts * jnp.log(jnp.maximum(counts, 1) / mean))

    def sums(p, x, counts):
        mean = three_peaks(jnp, x, p)
        slopes = jax.jacfwd(lambda p: three_peaks(jnp, x, p))(p)
        return statistic(p, x, counts), slopes.T @ (1 - counts / mean), slopes.T @ (slopes / mean[:, None])

    @jax.jit
    def whole_fit(p, x, counts):
        def step(state):
            p, damping, (value, gradient, curvature) = state
            trial = p - jnp.linalg.solve(curvature + damping * jnp.diag(jnp.diag(curvature)), gradient)
            found = sums(trial, x, counts)
            return jax.lax.cond(found[0] < value, lambda: (trial, damping / 10, found),
                                lambda: (p, damping * 10, state[2]))

        def goes_on(state):
            _, damping, (_, gradient, curvature) = state
            return (gradient @ jnp.linalg.solve(curvature, gradient) > 1e-6) & (damping < 1e9)

        p = jax.lax.while_loop(goes_on, step, (p, 1e-3, sums(p, x, counts)))[0]
        return p, jnp.sqrt(jnp.diag(2 * jnp.linalg.inv(jax.hessian(statistic)(p, x, counts))))

    return lambda: tuple(map(np.asarray, whole_fit(jnp.asarray(start), x, counts)))


def peaks(scale):
    edges = np.linspace(0, 100, 10**6 * scale + 1)
    x = (edges[1:] + edges[:-1]) / 2
    truth = np.array([50, 30, 2, 80, 50, 3, 30, 58, 2.5, 20, 60])
    counts = random.poisson(three_peaks(np, x, truth)).astype(float)
    start = truth * np.array([1.2, 1.02, 1.2, 0.8, 0.98, 0.8, 1.2, 1.02, 1.2, 0.8, 1.2])
    names = "h1 m1 s1 h2 m2 s2 h3 m3 s3 b tau".split()

    def fit_of(counts, edges):
        return lambda: granary.fit("h1*gauss(x,m1,s1) + h2*gauss(x,m2,s2) + h3*gauss(x,m3,s3) + b*exp(-x/tau)",
                                   counts=counts, edges=edges, start=dict(zip(names, start)))

    title = f"three peaks in {len(x)} bins"
    if ON_GPU:
        import jax
        jax.config.update("jax_enable_x64", True)
        on_gpu = [jax.numpy.asarray(array) for array in (x, counts, edges)]
        peer = with_jax(*on_gpu[:2], start)
        race(title + ", from NumPy", fit_of(counts, edges), "JAX", peer, 5)
        own, (values, errors) = race(title, fit_of(*on_gpu[1:]), "JAX", peer, 15)
    else:
        own, (values, errors) = race(title, fit_of(counts, edges), "iminuit", with_iminuit(x, counts, start), 1)
    assert own.converged
    np.testing.assert_allclose((list(own.values.values()) - values) / errors, 0, atol=0.1)
    np.testing.assert_allclose(list(own.errors.values()), errors, rtol=0.03)


def one_peak(x, h, m, s, b):
    return h * np.exp(-((x - m) / s)**2 / 2) + b


def rows(scale):
    from scipy.optimize import curve_fit
    x = np.arange(64.0)
    count = 100000 * scale
    truth = random.uniform([50, 26, 3, 5], [150, 38, 6, 15], (count, 4))
    y = one_peak(x, *truth.T[:, :, None]) + random.normal(0, 3, (count, 64))
    start = {"h": 100, "m": 32, "s": 4.5, "b": 10}
    sigma = np.full(64, 3.0)

    def own():
        return granary.fit("h*gauss(x,m,s) + b", x=x, y=y, sigma=sigma, start=start)

    own()
    began = time.perf_counter()
    values = np.array([curve_fit(one_peak, x, row, list(start.values()), sigma, True)[0] for row in y[:100000]])
    peer_time = (time.perf_counter() - began) * scale
    own_time = statistics.median(seconds(own) for _ in range(5))
    print(f"{count} fits of 64 points: granary {own_time:.4g} s, curve_fit {peer_time:.4g} s"
          f"{' (from 100000)' if scale > 1 else ''}, ratio {peer_time / own_time:.3g}", flush=True)
    found = own()
    assert found.converged.all()
    assert np.all(np.abs(found.values["m"][:100000] - values[:, 1]) < 0.02 * found.errors["m"][:100000])


def solve(scale):
    """The scale is that of the matrix's bytes."""
    if ON_GPU:
        import torch
        n = round(16384 * scale**0.5)
        a, b = (torch.rand(shape, dtype=torch.float64, device="cuda") - 0.5 for shape in [(n, n), (n,)])

        def peer():
            x = torch.linalg.solve(a, b)
            torch.cuda.synchronize()
            return x
    else:
        n = round(4500 * scale**0.5)
        a, b = random.uniform(-0.5, 0.5, (n, n)), random.uniform(-0.5, 0.5, n)

        def peer():
            return np.linalg.solve(a, b)
    own, theirs = race(f"solve of order {n}", lambda: granary.solve(a, b), "PyTorch" if ON_GPU else "NumPy", peer,
                       7 if scale == 1 else 1)
    assert abs(own - theirs).max() < 1e-6 * abs(own).max()
    factors = granary.lu_factor(a)
    print(f"  with the factors kept: {statistics.median(seconds(lambda: factors.solve(b)) for _ in range(5)):.3g} s")


def small(scale):
    edges = np.linspace(560, 760, 201)
    counts = random.poisson(one_peak(edges[1:] - 0.5, 174, 662, 12, 15))

    def resident_megabytes():
        with open("/proc/self/statm") as file:
            return int(file.read().split()[1]) * resource.getpagesize() / 1e6

    def work():
        granary.fit("h*gauss(x,m,s) + b", counts=counts, edges=edges, start={"h": 100, "m": 660, "s": 10, "b": 10})

    times = np.ones((1000 if ON_GPU else 10000) * scale)
    for _ in range(200):
        work()
    before = resident_megabytes()
    for call in range(len(times)):
        times[call] = seconds(work)
    print(f"a fit of 200 bins: {1e3 * np.median(times):.3g} ms, and on average {1e3 * times.mean():.3g} ms; "
          f"{len(times)} calls take the process from {before:.2f} to {resident_megabytes():.2f} MB", flush=True)


if __name__ == "__main__":
    studies = {study.__name__: study for study in (small, peaks, rows, solve)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", nargs="*", default=list(studies))
    parser.add_argument("--scale", type=int, default=1)
    arguments = parser.parse_args()
    warnings.simplefilter("error", granary.GranaryWarning)
    print(granary.build)
    for name in arguments.studies:
        studies[name](arguments.scale)
