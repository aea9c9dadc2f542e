"""Seeded problems whose minima lie on limits or beyond saddles, with their objectives in plain NumPy."""

import numpy as np

import amplitude_models
import musr_files

EDGES = np.arange(33.0) - 0.5
X = EDGES[:-1] + 0.5
PEAK_START = {"h": 6, "m": 15, "s": 2.5, "b": 0.5}
PEAK = ["--model", "h*gauss(x,m,s)+b", "--start", ",".join(f"{name}={value}" for name, value in PEAK_START.items())]


def peak(height, centre, width, background):
    return height * np.exp(-0.5 * ((X - centre) / width)**2) + background


def sparse_peaks(random, count):
    """Rows of some 15 to 110 counts, on little or no background."""
    return np.array([random.poisson(peak(random.uniform(4, 15), random.uniform(14, 18), random.uniform(1.5, 3),
                                         random.choice([0, 0, 0.02, 0.1]))) for _ in range(count)])


def peak_statistic(counts):
    filled = counts > 0

    def statistic(values):
        mean = peak(*values)
        if not (mean.min() >= 0 and mean[filled].min() > 0):
            return 1e10
        return 2 * (mean.sum() - counts.sum() + counts[filled] @ np.log(counts[filled] / mean[filled]))
    return statistic


# The line of the theory, the function of rate times time, and the rate's lower limit.
RELAXATIONS = {
    "exponential": ("simplExpo 3", lambda z: np.exp(-z), 0),
    "stretched": ("generExpo 3 6", lambda z: np.exp(-np.sqrt(z)), 0),
    "compressed": ("generExpo 3 7", lambda z: np.exp(-z**1.5), 0),
    "gaussian": ("simpleGss 3", lambda z: np.exp(-z**2 / 2), 0),
    "gaussian without a limit": ("simpleGss 3", lambda z: np.exp(-z**2 / 2), None),
}
FREE_EXPONENT = "free exponent"  # which has no effect at a rate of 0


class Sample:
    """Two muSR detectors around a sample that does not relax, and a fit that allows it to, from `rate`."""

    TIME = 0.04 * np.arange(200)

    def __init__(self, random, relaxation, rate):
        self.line, self.relaxation, least_rate = \
            ("generExpo 3 6", lambda z, beta: np.exp(-z**beta), 0) if relaxation == FREE_EXPONENT \
            else RELAXATIONS[relaxation]
        # The start, the step and the limits.
        self.parameters = {"alpha": (1, 0.01, (None, None)), "asy": (0.2, 0.01, (0, 0.33)),
                           "rate": (rate, 0.05, (least_rate, None)), "phase": (0, 5, (None, None)),
                           "field": (101, 1, (None, None))}
        if relaxation == FREE_EXPONENT:
            self.parameters["beta"] = (1, 0.1, (0.5, 2))
        signal = self.precession(random.uniform(0.1, 0.26), random.uniform(-20, 20), random.uniform(100, 102))
        decays = random.uniform(2000, 20000) * np.exp(-self.TIME / musr_files.LIFETIME)
        self.counts = random.poisson([decays * (1 + signal), random.uniform(0.9, 1.1) * decays * (1 - signal)])
        forward, backward = self.counts[:, 1:-1].astype(float)
        self.asymmetry = (forward - backward) / (forward + backward)
        self.sigma = 2 * np.sqrt(forward * backward / (forward + backward)**3)

    def precession(self, asymmetry, phase, field):
        return asymmetry * np.cos(2 * np.pi * 0.01355388094 * field * self.TIME + np.radians(phase))

    def chi_square(self, values):
        alpha, asymmetry, rate, phase, field, *exponent = values
        signal = (self.relaxation(rate * self.TIME, *exponent) * self.precession(asymmetry, phase, field))[1:-1]
        model = ((alpha + 1) * signal - (alpha - 1)) / ((alpha + 1) - (alpha - 1) * signal)
        return np.sum(((model - self.asymmetry) / self.sigma)**2)

    def write(self, folder, name, commands="MINIMIZE"):
        rows = "\n\n".join(" ".join(map(str, row)) for row in self.counts)
        (folder / f"{name}.nemu").write_text(f"Groups: 2\nChannels: {len(self.TIME)}\nResolution: 0.04\n\n{rows}\n")
        lines = [f"{k + 1} {key} {start} {step} none {'none' if lower is None else lower} {upper or 'none'}"
                 for k, (key, (start, step, (lower, upper))) in enumerate(self.parameters.items())]
        (folder / f"{name}.msr").write_text(musr_files.msr(
            "\n".join([*lines, "6 low 0.5 0 none", "7 high 1.5 0 none"] if len(lines) == 5 else lines),
            f"asymmetry 2\n{self.line}\nTFieldCos 4 fun1", "fun1 = gamma_mu * par5",
            "fittype 2\nalpha 1\nforward 1\nbackward 2\nbackgr.fix 0 0\ndata 1 199 1 199\nt0 0 0\n"
            "fit 0.02 7.94\npacking 1", f"{name} MUE4 PSI WKM", commands))
        return f"{name}.msr"


class Waves:
    """Three to five interfering waves with random phases, and a fit whose coefficients all start real."""

    ALL = [(0, 0), (1, 0), (2, 0), (1, 1), (2, 1)]

    def __init__(self, random):
        self.waves = self.ALL[:random.integers(3, 6)]
        count = len(self.waves)
        truth = np.append(1, random.uniform(0.2, 0.8, count - 1) * np.exp(2j * np.pi * random.random(count - 1)))
        seeds = random.integers(2**31, size=2)
        self.data = amplitude_models.drawn(lambda p4: abs(truth @ self.amplitudes(p4))**2, 400, seeds[0])
        self.simulated = amplitude_models.photoproduction(2000, seeds[1])
        self.of_data, of_simulated = self.amplitudes(self.data), self.amplitudes(self.simulated)
        self.integrals = of_simulated.conj() @ of_simulated.T / len(self.simulated)
        self.start = [50, *np.ravel([[value, 0] for value in random.choice([5, 10, 20], count - 1)])]
        self.names = [f"r::s::w{k}_{part}" for k in range(count) for part in ["re", "im"] if (k, part) != (0, "im")]

    def amplitudes(self, p4):
        return np.array([amplitude_models.two_ps_angles(p4, j, m, -1) for j, m in self.waves])

    def neg2lnl(self, values):
        coefficients = np.insert(np.array(values, dtype=float), 1, 0).view(complex)
        expected = (coefficients.conj() @ self.integrals @ coefficients).real
        return -2 * (np.log(abs(coefficients @ self.of_data)**2 / len(self.data)).sum() - expected)

    def write(self, granary, name):
        data, simulated = granary.write(f"{name}.h5", p4=self.data), granary.write(f"{name}-mc.h5", p4=self.simulated)
        lines = ["reaction r beam proton eta pi", f"data r HDF5DataReader {data}", "sum r s",
                 *(f"{role} r HDF5DataReader {simulated}" for role in ["accmc", "genmc"])]
        for k, ((j, m), value) in enumerate(zip(self.waves, [self.start[0], *self.start[1::2]])):
            lines += [f"amplitude r s w{k} TwoPSAngles {j} {m} -1",
                      f"initialize r s w{k} cartesian {value} 0{' real' if k == 0 else ''}"]
        (granary.folder / f"{name}.cfg").write_text("\n".join(lines) + "\n")
        return f"{name}.cfg"
