"""Smeared links, the clover term, baryons and currents, as the papers write them. Fields lie by t, z, y, x."""

import functools
import itertools

import numpy as np
import scipy.linalg

GAMMAS = np.array([
    [[0, 0, 0, 1j], [0, 0, 1j, 0], [0, -1j, 0, 0], [-1j, 0, 0, 0]],
    [[0, 0, 0, -1], [0, 0, 1, 0], [0, 1, 0, 0], [-1, 0, 0, 0]],
    [[0, 0, 1j, 0], [0, 0, 0, -1j], [-1j, 0, 0, 0], [0, 1j, 0, 0]],
    [[0, 0, 1, 0], [0, 0, 0, 1], [1, 0, 0, 0], [0, 1, 0, 0]]])
PRODUCTS = np.array([functools.reduce(np.matmul, [GAMMAS[mu] for mu in range(4) if n >> mu & 1], np.eye(4))
                     for n in range(16)])
EPSILON = np.cross(np.eye(3)[:, None], np.eye(3))


def dagger(matrices):
    return matrices.conj().swapaxes(-1, -2)


def path(links, *steps):
    """The product of the links along steps (mu, 1 or -1) from each site."""
    product = np.eye(3)
    for mu, sign in reversed(steps):
        u = links[..., mu, :, :]
        ahead = np.roll(np.broadcast_to(product, u.shape), -sign, 3 - mu)
        product = (u if sign > 0 else dagger(np.roll(u, 1, 3 - mu))) @ ahead
    return product


def in_algebra(matrices):
    part = (matrices - dagger(matrices)) / 2
    return part - np.trace(part, axis1=-1, axis2=-2)[..., None, None] * np.eye(3) / 3


def exponential(antihermitian):
    values, vectors = np.linalg.eigh(-1j * antihermitian)
    return vectors * np.exp(1j * values)[..., None, :] @ dagger(vectors)


def smeared_links(links, kind, factor, steps, directions):
    for _ in range(steps):
        before, links = links, links.copy()
        for mu in directions:
            u = before[..., mu, :, :]
            staples = sum(path(before, (nu, s), (mu, 1), (nu, -s)) for nu in directions if nu != mu for s in (1, -1))
            if kind == "STOUT":
                u = exponential(in_algebra(factor * staples @ dagger(u))) @ u
            else:
                target = factor * u + staples
                for _ in range(100):  # climbs to the largest Re tr(u target^+)
                    u = exponential(in_algebra(target @ dagger(u)) / (factor + 3)) @ u
            links[..., mu, :, :] = u
    return links


def clover_term(links, spatial, temporal):
    """As a dense matrix, by spin, site and colour."""
    term = 0
    for mu, nu in itertools.combinations(range(4), 2):
        turns = [(mu, 1), (nu, 1), (mu, -1), (nu, -1)]
        leaves = sum(path(links, *turns[k:], *turns[:k]) for k in range(4))
        strength = scipy.linalg.block_diag(*((leaves - dagger(leaves)) / 8).reshape(-1, 3, 3))
        term = term - (temporal if nu == 3 else spatial) / 2 * np.kron(GAMMAS[mu] @ GAMMAS[nu], strength)
    return term


def displaced(links, quark, mu, length):
    step = (mu, int(np.sign(length)))
    return path(links, *[step] * abs(length))[..., None, None, :, :] @ np.roll(quark, -length, 3 - mu)


def between(left, quark, right):
    return np.einsum("ab,...bcij,cd->...adij", left, quark, right, optimize=True)


def baryons(first, second):
    """Chroma's 17, by baryon and site."""
    one, g = np.eye(4), PRODUCTS
    upper, lower, spin_up = (one + g[8]) / 2, (one - g[8]) / 2, one - 1j * g[3]
    minus = g[10] @ (g[2] + 1j * g[1]) / 2

    def joined(a, b, c, projector, diquark):
        pair = np.einsum("ijk,lmn,...rail,...rbjm->...abkn", EPSILON, EPSILON, between(one, a, diquark),
                         between(diquark, b, one), optimize=["einsum_path", (0, 2), (0, 1), (0, 1)])
        c = between(projector, c, one)
        return np.einsum("...aakn,...cckn->...", pair, c), np.einsum("...ackn,...cakn->...", pair, c)

    def kinds(*spins):
        (d1, x1), (d2, x2) = joined(second, first, first, *spins), joined(first, first, second, *spins)
        x3 = joined(first, second, first, *spins)[1]
        return {"sigma": d1 + x1, "lambda": d2 + x2 + x3, "naive": d2, "star": 2 * (d1 + x1 + x2 + x3) + d2,
                "xi": sum(joined(second, first, second, *spins))}

    diquarks = [g[5], -g[13], g[5] @ upper]
    mixed, plain = ([kinds(projector, diquark) for diquark in diquarks] for projector in (upper @ spin_up, upper))
    stars = [kinds(upper @ spin_up, diquark)["star"] for diquark in (minus, -g[8] @ minus, minus @ upper)]
    return np.array([*(value for k in range(3) for value in (mixed[k]["sigma"], mixed[k]["lambda"],
                                                             stars[k] * (4 if k == 2 else 1))),
                     *(kind["sigma"] for kind in plain), plain[0]["naive"], plain[0]["xi"], plain[0]["naive"],
                     mixed[0]["xi"], kinds(lower @ spin_up, g[5] @ lower)["sigma"]])


def currents(links, first, second):
    """The nine vector and the two axial currents along t, by current and slice."""
    one, g = np.eye(4), PRODUCTS

    def loop(quark, antiquark, sink, source):
        return np.sum(between(g[15], antiquark, g[15]).conj() * between(sink, quark, source),
                      axis=tuple(range(1, 8))).real

    def split(mu, forward, backward, source):
        return (loop(displaced(links, first, mu, 1), second, forward, source) +
                loop(first, displaced(links, second, mu, 1), backward, source)) / 2

    vector = [split(mu, GAMMAS[mu] - r * one, GAMMAS[mu] + r * one, GAMMAS[mu]) for r in (0, 1) for mu in range(3)]
    vector += [-loop(first, second, GAMMAS[mu] @ g[8], GAMMAS[mu]) for mu in range(3)]
    return np.array(vector), -np.array([split(3, g[7], g[7], g[15]), loop(first, second, g[7], g[15])])
