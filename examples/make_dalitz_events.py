"""Writes the events of dalitz.cfg: 3 GeV at rest to three particles of 0.2 GeV, through two resonances.

The detector keeps an event with the probability 0.1 + 0.3 m12.
"""

import argparse
from pathlib import Path
from typing import Any

import h5py
import numpy as np

PARENT, MASS = 3.0, 0.2
RANDOM = np.random.default_rng(1)


def phase_space(tries: int) -> Any:
    """Fewer events than tries, as [event, particle, (E, px, py, pz)]. Phase space is flat in two energies."""
    e2, e3 = RANDOM.uniform(MASS, (PARENT**2 - 3 * MASS**2) / (2 * PARENT), (2, tries))
    e1, p3 = PARENT - e2 - e3, np.sqrt(e3**2 - MASS**2)
    along = (e1**2 - e2**2 - p3**2) / (2 * p3)
    across, zero = np.sqrt(np.maximum(e2**2 - MASS**2 - along**2, 0)), np.zeros(tries)
    p4 = np.array([[e1, -across, zero, -along - p3], [e2, across, zero, along], [e3, zero, zero, p3]])
    return p4.transpose(2, 0, 1)[(e1 > MASS) & (across > 0)]


def mass_squared(p4: Any, other: int) -> Any:
    """Of the first particle and another."""
    return (p4[:, 0] + p4[:, other])**2 @ [1, -1, -1, -1]


def detected(p4: Any) -> Any:
    return p4[RANDOM.random(len(p4)) < 0.1 + 0.3 * np.sqrt(mass_squared(p4, 1))]


def resonant(p4: Any) -> Any:
    amplitude = 1 / (mass_squared(p4, 1) - 1.0**2 + 1.0j * 0.2) + 1 / (mass_squared(p4, 2) - 1.5**2 + 1.5j * 0.15)
    return p4[RANDOM.random(len(p4)) < abs(amplitude)**2 / (1 / 0.2 + 1 / 0.225)**2]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=int, default=500, help="data events")
    parser.add_argument("--generated", type=int, default=2500, help="generated events, of which 59%% are accepted")
    parser.add_argument("--folder", type=Path, default=Path(__file__).parent)
    parser.add_argument("--precision", choices=["f4", "f8"], default="f4")
    options = parser.parse_args()
    data, generated = [np.empty((0, 3, 4))], [np.empty((0, 3, 4))]
    while sum(map(len, data)) < options.data:
        data.append(detected(resonant(phase_space(200_000))))
    while sum(map(len, generated)) < options.generated:
        generated.append(phase_space(200_000))
    thrown = np.concatenate(generated)[:options.generated]
    with h5py.File(options.folder / "dalitz-events.h5", "w") as file:
        for name, p4 in [("data", np.concatenate(data)[:options.data]), ("gen", thrown), ("acc", detected(thrown))]:
            file[f"{name}/p4"] = p4.astype(options.precision)


if __name__ == "__main__":
    main()
