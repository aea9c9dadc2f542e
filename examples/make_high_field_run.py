"""Writes simulated runs of a high-field muSR spectrometer as MDU files, and a .msr file that fits them.

    python3 make_high_field_run.py FOLDER                           # 16 histograms of 409,600 bins, 36 parameters
    python3 make_high_field_run.py FOLDER --runs 50 --packing 10    # a global fit of 1,702 parameters
    granary fit FOLDER/high-field.msr
"""

import argparse
import struct
from pathlib import Path

import numpy as np

HISTOGRAMS = 16
BIN_NS = 25 / 1024
T0, FIRST_GOOD = 20039, 20058
ASYMMETRY, RATE, FIELD, BACKGROUND, NORM = 0.25, 0.3, 73000.0, 2.0, 1000.0


def phase(histogram: int) -> float:
    return 10 + 22.5 * histogram


def write_mdu(path: Path, bins: int, temperature: float, random: np.random.Generator) -> None:
    header = bytearray(b"T5".ljust(512, b"\0"))
    struct.pack_into("<10s10s10s", header, 52, b"simulated", f"{temperature}K".encode(), f"{FIELD}G".encode())
    struct.pack_into("<i", header, 176, 1)
    struct.pack_into("<50s", header, 392, str(temperature).encode())
    struct.pack_into("<4i", header, 496, 512, 40, 60, 0)
    t = (np.arange(bins) - T0) * BIN_NS / 1000
    decay = np.where(t >= 0, NORM * np.exp(-t / 2.1969811), 0)
    signal = ASYMMETRY * np.exp(-((RATE * t) ** 2) / 2 + 2j * np.pi * 0.01355388094 * FIELD * t)
    with path.open("wb") as file:
        file.write(header + struct.pack("<36xi", 25))
        for histogram in range(HISTOGRAMS):
            file.write(struct.pack("<12sc27x3i8x", b"detector", b"P", 0, bins - 1, T0))
            asymmetry = (signal * np.exp(1j * np.radians(phase(histogram)))).real
            file.write(np.asarray(random.poisson(BIN_NS * (decay * (1 + asymmetry) + BACKGROUND)), "<i4").tobytes())
        file.write(bytes(60 * (32 - HISTOGRAMS)))


def msr_text(runs: int, bins: int, packing: int) -> str:
    """The runs share the asymmetry and the background. Each has its rate and field, and each histogram the rest."""
    parameters: list[str] = []

    def add(name: str, start: float, step: float) -> int:
        parameters.append(f"{len(parameters) + 1:9} {name:14} {start:<9} {step:<9} none")
        return len(parameters)

    add("Asymmetry", 0.23, 0.01)
    add("Background", 2.5, 0.1)
    blocks = []
    for run in range(1, runs + 1):
        rate, field = add(f"Rate_{run}", 0.33, 0.01), add(f"Field_{run}", FIELD + 0.2, 0.1)
        for histogram in range(HISTOGRAMS):
            norm = add(f"N0_{run}_{histogram + 1}", 980, 10)
            angle = add(f"Phase_{run}_{histogram + 1}", phase(histogram) + 5, 1)
            blocks.append(f"RUN high-field-{run} PIE3 PSI PSI-MDU\nnorm {norm}\nbackgr.fit 2\n"
                          f"map {rate} {field} {angle}\nforward {histogram + 1}")
    return "\n\n".join([
        "Simulated precession at 7.3 T",
        "\n".join(["FITPARAMETER", *parameters]),
        "THEORY\nasymmetry 1\nsimpleGss map1\nTFieldCos map3 fun1",
        "FUNCTIONS\nfun1 = gamma_mu * map2",
        f"GLOBAL\nfittype 0\nt0 {T0}\ndata {FIRST_GOOD} {bins - 100}\nfit 0.0005 10\npacking {packing}",
        *blocks,
        "COMMANDS\nMAX_LIKELIHOOD\nMINIMIZE\nHESSE\nSAVE",
        "PLOT 0\nruns 1\nrange 0 0.02\n",
    ])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--runs", type=int, default=1)
    parser.add_argument("--packing", type=int, default=1)
    parser.add_argument("--bins", type=int, default=409600)
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    for run in range(1, options.runs + 1):
        write_mdu(options.folder / f"high-field-{run}.mdu", options.bins, 5.0 * run, np.random.default_rng(run))
    (options.folder / "high-field.msr").write_text(msr_text(options.runs, options.bins, options.packing))


if __name__ == "__main__":
    main()
