"""The classes for vector mesons and isobars in plain NumPy, by angles and Wigner's sum."""

from functools import lru_cache

import numpy as np

from amplitude_models import (angles, barrier_squared, boost, breakup_squared, dot, in_pair_frame, mass, unit,
                              wigner_d)


@lru_cache
def clebsch_gordan(j1, m1, j2, m2, j):
    """From the state of highest projection, which J+ annihilates, by lowering."""
    if abs(m1) > j1 or abs(m2) > j2 or abs(m1 + m2) > j or not abs(j1 - j2) <= j <= j1 + j2:
        return 0

    def lowering(spin):
        return np.diag([np.sqrt(spin * (spin + 1) - k * (k - 1)) for k in range(spin, -spin, -1)], -1)

    lower = np.kron(lowering(j1), np.eye(2 * j2 + 1)) + np.kron(np.eye(2 * j1 + 1), lowering(j2))
    top = np.flatnonzero(np.add.outer(range(j1, -j1 - 1, -1), range(j2, -j2 - 1, -1)) == j)
    state = np.zeros(len(lower))
    state[top] = np.linalg.svd(lower.T[:, top])[2][-1]
    state = np.linalg.matrix_power(lower, j - m1 - m2) @ state * np.sign(state[top[0]])
    return state[(j1 - m1) * (2 * j2 + 1) + j2 - m2] / np.linalg.norm(state)


def wigner(j, m, n, theta, phi):
    return np.exp(-1j * m * phi) * wigner_d(j, m, theta, n)


def in_frame(p, frame):
    return np.stack([boost(p[:, k], frame[:, 1:] / frame[:, :1]) for k in range(p.shape[1])], axis=1)


def plane_angle(p, y, degrees):
    e = np.stack(np.broadcast_arrays(np.cos(np.radians(degrees)), np.sin(np.radians(degrees)), 0), axis=-1)
    return np.arctan2(dot(y, e), dot(unit(p[:, 0, 1:]), np.cross(e, y)))


def vector_wave(p, j, m, orbit, degrees, three, photon=0):
    """The sum over the vector's helicities, and the angle Phi."""
    end = 6 if three else 5
    centre = in_frame(p, p[:, 0] + [0.938, 0, 0, 0])
    resonance = centre[:, 2:end].sum(axis=1)
    z = unit(resonance[:, 1:])
    y = unit(np.cross(centre[:, 0, 1:], z))
    decayed = in_frame(centre, resonance)
    vector = decayed[:, 3:end].sum(axis=1)
    daughters = in_frame(decayed, vector)[:, :, 1:]
    analyser = np.cross(daughters[:, 4], daughters[:, 5]) if three else daughters[:, 3]
    first = angles(vector[:, 1:], y, z)
    second = angles(analyser, unit(np.cross(z, vector[:, 1:])), unit(vector[:, 1:]))

    def decay(h):
        return wigner(1, h, 0, *second) if photon == 0 else (-1 if h else photon) * wigner(1, -h, photon, *second)

    terms = (clebsch_gordan(orbit, 0, 1, h, j) * np.conj(wigner(j, m, h, *first) * decay(h)) for h in [-1, 0, 1])
    return sum(terms), plane_angle(p, y, degrees)


def vec_ps_refl(p, j, m, orbit, r, s, degrees, polarisation, three, photon=0, barrier=True):
    wave, big_phi = vector_wave(p, j, m, orbit, degrees, three, photon)
    z = wave * np.exp(-1j * big_phi)
    vector = p[:, 3:6 if three else 5].sum(axis=1)
    q = np.sqrt(breakup_squared(mass(vector + p[:, 2]), mass(vector), mass(p[:, 2])))
    return np.sqrt((1 + s * polarisation) * barrier_squared(orbit * barrier, q)) * (z.real if r > 0 else 1j * z.imag)


def dalitz_density(p, parameters, pions, mass_sign):
    omega = mass(p[:, 3:6].sum(axis=1))
    s, t, u = (mass(p[:, a] + p[:, b])**2 for a, b in [(4, 5), (4, 3), (5, 3)])
    centre = (omega**2 + mass_sign * sum(mass(p[:, k])**2 for k in [3, 4, 5])) / 3
    place = (np.sqrt(3) * (t - u) + 3j * (centre - s)) / (2 * omega * (omega - pions))
    z, ripple = abs(place)**2, np.sin(3 * np.angle(place))
    return 1 + 2 * np.dot(parameters, [z, z**1.5 * ripple, z**2, z**2.5 * ripple])


def omega_dalitz(p, parameters):
    omega = p[:, 3:6].sum(axis=1)
    pions = 2 * mass(p[:, 4]) + mass(p[:, 3])
    normal = np.cross(*in_frame(p[:, 4:6], omega)[:, :, 1:].transpose(1, 0, 2))
    p_wave = 4 / 3 * dot(normal, normal) / ((mass(omega)**2 - pions**2) / 9)**2
    return np.sqrt(abs(p_wave * dalitz_density(p, parameters, pions, 1)))


def omegapi_amplitude(p, sign, helicity, j, m, orbit, naturality, parameters, degrees, polarisation):
    wave, big_phi = vector_wave(p, j, m, orbit, degrees, True)
    size = np.sqrt(dalitz_density(p, parameters, 2 * 0.13957018 + 0.1349766, -1) * (1 - sign * polarisation) / 2)
    return (-1 if sign == helicity == -1 else 1) * naturality * size * wave * np.exp(1j * helicity * big_phi)


def two_pi_angles(p, rho, degrees, polarisation):
    _, recoil, meson = in_pair_frame(p)
    y = unit(np.cross(p[:, 0, 1:], -p[:, 1, 1:]))
    theta, phi = angles(meson, y, -unit(recoil))
    big_phi = plane_angle(p, y, 0) + 0.017453293 * degrees
    along, across, mixed = np.cos(theta)**2, np.sin(theta)**2, np.sqrt(2) * np.sin(2 * theta)
    w0 = (1 - rho[0] + (3 * rho[0] - 1) * along) / 2 - rho[1] * mixed * np.cos(phi) - rho[2] * across * np.cos(2 * phi)
    w1 = rho[3] * across + rho[4] * along - rho[5] * mixed * np.cos(phi) - rho[6] * across * np.cos(2 * phi)
    w2 = rho[7] * mixed * np.sin(phi) + rho[8] * across * np.sin(2 * phi)
    return np.sqrt(abs(w0 - polarisation * (np.cos(2 * big_phi) * w1 + np.sin(2 * big_phi) * w2)) * 3 / (4 * np.pi))


def three_pi_angles(p, beam, polarisation, j, parity, isospin, orbit, spin, isobar_isospin, charges):
    isobar = p[:, 2] + p[:, 3]
    resonance = in_frame(p, isobar + p[:, 4])[:, :, 1:]
    z = -unit(resonance[:, 1])
    y = unit(np.cross(resonance[:, 0], z))
    outer, inner = angles(resonance[:, 4], y, z), angles(in_frame(p, isobar)[:, 2, 1:], y, z)
    mirror = (-1)**(beam + j + 1) * parity * np.exp(2j * np.arctan2(p[:, 1, 2], p[:, 1, 1]))
    total = sum((mirror if m + n < 0 else 1) * clebsch_gordan(spin, m, orbit, n, j)
                * np.conj(wigner(spin, m, 0, *inner) * wigner(orbit, n, 0, *outer))
                for m in range(-spin, spin + 1) for n in range(-orbit, orbit + 1) if abs(m + n) == 1)
    a, b, c = charges
    flavour = clebsch_gordan(1, a, 1, b, isobar_isospin) * clebsch_gordan(isobar_isospin, a + b, 1, c, isospin)
    k = np.sqrt(breakup_squared(mass(isobar + p[:, 4]), mass(isobar), mass(p[:, 4])))
    q = np.sqrt(breakup_squared(mass(isobar), mass(p[:, 2]), mass(p[:, 3])))
    norm = np.sqrt((2 * spin + 1) * (2 * orbit + 1)) / (4 * np.pi)
    return (1 + (-1)**beam * polarisation) / 4 * flavour * norm * k**orbit * q**spin * total
