"""Writes examples/spectrum.ini.xml for a larger lattice, with a gauge file, to be timed.

    python3 tests/studies/spectrum_job.py FOLDER --lattice 32 32 32 64 --kappa 0.122
    cd FOLDER && time granary wilson -i job.xml --json

The field repeats a random one of 8^4 sites, whose plaquette is about that of a simulation.
"""

import argparse
import sys
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "tests/program"))
import wilson_files  # noqa: E402

CELL = 8


def rough_links():
    noise = np.random.default_rng(1).normal(size=(CELL,) * 4 + (4, 3, 3, 2)) @ [1, 1j]
    angles, axes = np.linalg.eigh(0.155 * (noise + noise.conj().swapaxes(-1, -2)))
    phases = np.exp(1j * (angles - angles.mean(axis=-1, keepdims=True)))
    return axes * phases[..., None, :] @ axes.conj().swapaxes(-1, -2)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--lattice", type=int, nargs=4, default=[32, 32, 32, 64], help=f"multiples of {CELL}")
    parser.add_argument("--kappa", type=float, default=0.122)
    arguments = parser.parse_args()
    arguments.folder.mkdir(exist_ok=True)
    links = np.tile(rough_links(), [extent // CELL for extent in arguments.lattice[::-1]] + [1, 1, 1])
    (arguments.folder / "field.lime").write_bytes(wilson_files.lime(links))
    text = (ROOT / "examples/spectrum.ini.xml").read_text()
    for old, new in [("4 4 4 8", " ".join(map(str, arguments.lattice))), ("0.12", arguments.kappa),
                     ("WEAK_FIELD", "ILDG"), ("none", "field.lime")]:
        text = text.replace(f">{old}<", f">{new}<")
    (arguments.folder / "job.xml").write_text(text)


if __name__ == "__main__":
    main()
