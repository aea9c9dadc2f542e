"""Writes a wave set of the size that GlueX fits in one mass bin, with events, for timing.

    python3 tests/studies/wave_set.py FOLDER
    cd FOLDER && granary amplitude -c waves.cfg -r 100 -rs 1

It has the S, P and D waves of eta pi0 in both reflectivities, which make 36 amplitudes, for four polarisations.
"""

import argparse
import sys
from pathlib import Path

import h5py
import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "program"))
import amplitude_models as models  # noqa: E402

WAVES = [(j, m) for j in range(3) for m in range(-j, j + 1)]
# For each reflectivity, the arguments r and s of its two coherent sums.
SUMS = {"+": [(1, 1), (-1, -1)], "-": [(1, -1), (-1, 1)]}
ANGLES = [0, 45, 90, 135]


def intensity(p4, angle, coefficients):
    return sum(abs(sum(v * models.zlm(p4, j, m, r, s, angle, 0.35) for v, (j, m) in zip(coefficients[e], WAVES)))**2
               for e in SUMS for r, s in SUMS[e])


def cfg_lines(angle):
    reaction = f"pol{angle}"
    yield f"reaction {reaction} Beam Proton Eta Pi0"
    yield f"data {reaction} HDF5DataReader data{angle}.h5"
    yield f"accmc {reaction} HDF5DataReader simulated{angle}.h5"
    yield f"genmc {reaction} HDF5DataReader simulated{angle}.h5"
    yield f"parameter scale{angle} 1" + (" fixed" if angle == 0 else "")
    for e in SUMS:
        for k, (r, s) in enumerate(SUMS[e]):
            yield f"sum {reaction} sum{k}{e}"
            for j, m in WAVES:
                wave = f"{'SPD'[j]}{m}{e}"
                name = f"{reaction}::sum{k}{e}::{wave}"
                yield f"amplitude {name} Zlm {j} {m} {r} {s} {angle} 0.35"
                yield f"scale {name} [scale{angle}]"
                yield f"initialize {name} cartesian 100 " + ("0 real" if j == 0 else "50")
                if (angle, k) != (0, 0):
                    yield f"constrain pol0::sum0{e}::{wave} {name}"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--data", type=int, default=25_000, help="events for each polarisation")
    arguments = parser.parse_args()
    arguments.folder.mkdir(exist_ok=True)
    random = np.random.default_rng(1)
    coefficients = {e: random.normal(size=(len(WAVES), 2)) @ [1, 1j] for e in SUMS}
    for angle in ANGLES:
        flat = models.photoproduction(8 * arguments.data, angle)
        weights = intensity(flat, angle, coefficients)
        data = flat[random.choice(len(flat), arguments.data, p=weights / weights.sum())]
        for name, p4 in [("data", data), ("simulated", flat)]:
            with h5py.File(arguments.folder / f"{name}{angle}.h5", "w") as file:
                file["p4"] = p4.astype("f4")
    lines = ["fit waves", *(line for angle in ANGLES for line in cfg_lines(angle))]
    (arguments.folder / "waves.cfg").write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
