"""Events, and each amplitude class in plain NumPy, with angles and trigonometric functions as the definitions have."""

from math import factorial

import numpy as np

MASSES = [0.938, 0.548, 0.135]


def mass(p):
    return np.sqrt(p[:, 0]**2 - np.sum(p[:, 1:]**2, axis=1))


def dot(a, b):
    return np.sum(a * b, axis=-1)


def unit(a):
    return a / np.linalg.norm(a, axis=1)[:, None]


def boost(p, beta):
    """To the frame that moves with beta."""
    gamma = 1 / np.sqrt(1 - dot(beta, beta))
    along = dot(p[:, 1:], beta)
    shift = (gamma - 1) * along / dot(beta, beta) - gamma * p[:, 0]
    return np.column_stack([gamma * (p[:, 0] - along), p[:, 1:] + shift[:, None] * beta])


def breakup_squared(m, m1, m2):
    return (m**2 - (m1 + m2)**2) * (m**2 - (m1 - m2)**2) / (4 * m**2)


def decay(parent, m1, m2, direction):
    q = np.sqrt(breakup_squared(mass(parent), m1, m2))
    first = boost(np.column_stack([np.hypot(q, m1), q[:, None] * direction]), -parent[:, 1:] / parent[:, :1])
    return first, parent - first


def photoproduction(events, seed):
    """gamma p -> p eta pi0, as [event, (beam, proton, eta, pi0), (E, px, py, pz)], eta pi0 from 0.75 to 1.8 GeV."""
    random = np.random.default_rng(seed)
    beam = random.uniform(8, 9, (events, 1)) * [1, 0, 0, 1]
    forward = unit(random.normal([0, 0, 1], [0.3, 0.3, 0], (events, 3)))
    pair, proton = decay(beam + [MASSES[0], 0, 0, 0], random.uniform(0.75, 1.8, events), MASSES[0], forward)
    return np.stack([beam, proton, *decay(pair, *MASSES[1:], unit(random.normal(size=(events, 3))))], axis=1)


def cascade(events, seed, masses, recoil=MASSES[0]):
    """A beam, a recoil, and a system of masses[0][0] that sheds one particle after the other.

    Each of `masses` is a system's mass, or its range, and the mass of the particle that it sheds. The last system is a
    particle itself.
    """
    random = np.random.default_rng(seed)
    beam = random.uniform(8, 9, (events, 1)) * [1, 0, 0, 1]
    systems = [random.uniform(*np.broadcast_to(system, 2), events) for system, _ in masses]
    forward = unit(random.normal([0, 0, 1], [0.3, 0.3, 0], (events, 3)))
    rest, proton = decay(beam + [MASSES[0], 0, 0, 0], systems[0], recoil, forward)
    particles = [beam, proton]
    for (_, shed), remaining in zip(masses, systems[1:]):
        particle, rest = decay(rest, shed, remaining, unit(random.normal(size=(events, 3))))
        particles.append(particle)
    return np.stack([*particles, rest], axis=1)


def vector_production(events, seed, daughters):
    """gamma p -> p pi0 V, where V decays to pi0 pi+ pi- or to pi+ pi-."""
    three = [((0.3, 0.62), 0.1396)] if daughters == 3 else []
    return cascade(events, seed, [((1, 1.7), 0.135), ((0.77, 0.79), 0.135 if three else 0.1396), *three, (0.1396, 0)])


def wigner_d(j, m, theta, n=0):
    """d^j_mn, by Wigner's sum."""
    if abs(n) > j:
        return 0 * theta
    terms = ((-1)**(m - n + k) * np.cos(theta / 2)**(2 * j + n - m - 2 * k) * np.sin(theta / 2)**(m - n + 2 * k)
             / (factorial(j + n - k) * factorial(k) * factorial(m - n + k) * factorial(j - m - k))
             for k in range(max(0, n - m), min(j + n, j - m) + 1))
    return np.sqrt(float(factorial(j + n) * factorial(j - n) * factorial(j + m) * factorial(j - m))) * sum(terms)


def in_pair_frame(p):
    pair = p[:, 2] + p[:, 3]
    return [boost(p[:, k], pair[:, 1:] / pair[:, :1])[:, 1:] for k in range(3)]


def angles(momentum, y, z):
    x, y, z = dot(momentum, np.cross(y, z)), dot(momentum, y), dot(momentum, z)
    return np.arctan2(np.hypot(x, y), z), np.arctan2(y, x)


def ylm(p, j, m, sign=1):
    _, recoil, meson = in_pair_frame(p)
    theta, phi = angles(meson, unit(np.cross(p[:, 0, 1:], -p[:, 1, 1:])), -unit(recoil))
    return np.sqrt((2 * j + 1) / (4 * np.pi)) * wigner_d(j, m, theta) * np.exp(1j * sign * m * phi)


def zlm(p, j, m, r, s, degrees, polarisation):
    e = np.stack(np.broadcast_arrays(np.cos(np.radians(degrees)), np.sin(np.radians(degrees)), 0), axis=-1)
    y = unit(np.cross(p[:, 0, 1:], -p[:, 1, 1:]))
    z = ylm(p, j, m) * np.exp(-1j * np.arctan2(dot(y, e), dot(unit(p[:, 0, 1:]), np.cross(e, y))))
    return np.sqrt(1 + s * polarisation) * (z.real if r > 0 else z.imag)


def two_ps_angles(p, j, m, e):
    beam, recoil, meson = in_pair_frame(p)
    theta, phi = angles(meson, unit(np.cross(recoil, beam)), unit(beam))
    plus, minus = (np.exp(-1j * k * phi) * wigner_d(j, k, theta) for k in (m, -m))
    return np.sqrt((2 * j + 1) / (4 * 3.1416)) * [0.5, np.sqrt(0.5), 0][np.sign(m)] * (plus - e * (-1)**m * minus)


def simple_breit_wigner(p, m0, width, i, j):
    return 1 / (mass(p[:, i - 1] + p[:, j - 1])**2 - m0**2 + 1j * m0 * width)


def barrier_squared(orbit, momentum):
    z = (momentum / 0.1973)**2
    return [1, 2 * z / (z + 1), 13 * z**2 / ((z - 3)**2 + 9 * z), 277 * z**3 / (z * (z - 15)**2 + 9 * (2 * z - 5)**2),
            12746 * z**4 / ((z**2 - 45 * z + 105)**2 + 25 * z * (2 * z - 21)**2)][orbit]


def breit_wigner(p, m0, width, orbit, first, second):
    a, b = p[:, first].sum(axis=1), p[:, second].sum(axis=1)
    m = mass(a + b)
    q, q0 = (np.sqrt(abs(breakup_squared(x, mass(a), mass(b)))) for x in (m, m0))
    running = width * m0 / m * q / q0 * barrier_squared(orbit, q) / barrier_squared(orbit, q0)
    return np.sqrt(barrier_squared(orbit, q) * m0 * width / 3.1416) / (m0**2 - m**2 - 1j * m0 * running)


def flatte(p, m0, g1, g2, channels, observed):
    m = mass(p[:, 2] + p[:, 3])
    widths = [g * np.sqrt(breakup_squared(m, *channel) + 0j) for g, channel in zip([g1, g2], channels)]
    lighter = widths[int(sum(channels[1]) <= sum(channels[0]))]
    return m0 * np.sqrt(lighter * widths[observed - 1]) / (m0**2 - m**2 - 1j * m0 * sum(widths))


def piecewise(p, low, high, values):
    bins = np.digitize(mass(p[:, 2] + p[:, 3]), np.linspace(low, high, len(values) + 1))
    return np.array([values[0], *values, values[0]])[bins]


def neg2lnl(intensity, data, accepted, generated, background=None):
    """Each sample is (p4, weights), and `generated` a number."""
    def logarithms(p4, weights):
        return np.sum(weights * np.log(intensity(p4) / len(p4)))

    mu = np.sum(accepted[1] * intensity(accepted[0])) / generated
    if background is None:
        return -2 * (logarithms(*data) - mu)
    n, b = len(data[0]), np.sum(background[1])
    return -2 * (logarithms(*data) - logarithms(*background) - (n - b) * np.log(mu) - (mu + b) + n * np.log(mu + b))


def drawn(intensity, events, seed):
    """Events of photoproduction that follow the intensity."""
    p4 = photoproduction(20 * events, seed)
    weights = intensity(p4)
    return p4[np.random.default_rng(seed).choice(len(p4), events, p=weights / weights.sum())]
