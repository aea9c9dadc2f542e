"""Writes 20 simulated zero-field muSR runs through a magnetic transition at 30 K, and a .msr file for the first.

    python3 examples/make_transition_scan.py FOLDER [SEED]
"""

import sys
from pathlib import Path

import numpy as np

FIRST_RUN = 4101
TEMPERATURES = [2, 5, 8, 11, 14, 17, 20, 22, 24, 26, 27, 28, 29, 29.5, 31, 32, 34, 37, 40, 45]
TRANSITION = 30
T0 = 60
BINS = 2000
MICROSECONDS_IN_A_BIN = 0.004

TEMPLATE = f"""A magnet in zero field
FITPARAMETER
1 Alpha 1.1 0.01 none
2 Asy 0.22 0.01 none 0 0.4
3 Fraction 0.666667 0 none
4 Phase 0 0 none
5 Nu_{FIRST_RUN} 8 0.1 none 0 none
6 RateT_{FIRST_RUN} 0.5 0.1 none 0 none
7 RateL 0.05 0 none

THEORY
asymmetry 2
internFld 3 4 5 6 7

RUN data/zf_{FIRST_RUN} MUE4 PSI WKM
fittype 2
alpha 1
forward 1
backward 2
backgr.fix 20 20
t0 {T0} {T0}
data {T0 + 2} {BINS - 1} {T0 + 2} {BINS - 1}
fit 0.02 7
packing 3

COMMANDS
MINIMIZE
HESSE
"""


def frequency(temperature: float) -> float:
    """In MHz."""
    return float(8 * max(0, 1 - (temperature / TRANSITION) ** 2) ** 0.36)


def run_text(temperature: float, random: np.random.Generator) -> str:
    """In the format WKM."""
    time = (np.arange(BINS) - T0) * MICROSECONDS_IN_A_BIN
    rate = 0.4 + 0.6 / (1 + abs(temperature - TRANSITION) / 3)
    precession = np.cos(2 * np.pi * frequency(temperature) * time) * np.exp(-rate * time)
    asymmetry = 0.24 * (2 / 3 * precession + 1 / 3 * np.exp(-0.05 * time))
    decays = np.where(time >= 0, 4000 * np.exp(-time / 2.1969811), 0)
    sides = random.poisson([decays * (1 + asymmetry) + 20, 1.05 * decays * (1 - asymmetry) + 20])
    head = f"Field: 0\nTemp: {temperature}\nGroups: 2\nChannels: {BINS}\nResolution: {MICROSECONDS_IN_A_BIN}"
    return "\n\n".join([head, *("\n".join(" ".join(map(str, row)) for row in side.reshape(-1, 10)) for side in sides)])


def write_scan(folder: Path, seed: int) -> None:
    random = np.random.default_rng(seed)
    (folder / "data").mkdir(parents=True, exist_ok=True)
    (folder / f"zf_{FIRST_RUN}.msr").write_text(TEMPLATE)
    for run, temperature in enumerate(TEMPERATURES, FIRST_RUN):
        (folder / f"data/zf_{run}.nemu").write_text(run_text(temperature, random) + "\n")


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    write_scan(Path(sys.argv[1]), int(sys.argv[2]) if len(sys.argv) == 3 else 1)
