"""Fits seeded hard problems with granary and with iminuit from the same starts. docs/minimiser.md has the result.

    python3 tests/studies/minimiser.py [--seed N] [--peaks N] [--musr N] [--amplitudes N] [--exponents N]
                                       [--keep FOLDER]

It needs NumPy, h5py, pytest and iminuit, and exits with 1 if granary misses a minimum or ends in a higher one.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from iminuit import Minuit

sys.path.insert(0, str(Path(__file__).parents[1] / "program"))
import hard_fits  # noqa: E402
from conftest import Granary  # noqa: E402

SAME = 0.01  # minima closer than this, a tenth of an error, count as one
VERDICTS = ["same", "lower", "only granary", "neither", "undetermined", "higher", "missed"]


@dataclass
class Found:
    """What granary says of one fit."""

    values: list
    minimum: float
    converged: bool
    undetermined: bool
    passes: int | None = None

    @classmethod
    def of(cls, answer, names, failure, minimum="statistic", passes="passes"):
        values = [answer["parameters"][name]["value"] for name in names]
        return cls(values, answer[minimum], answer["converged"], "do not determine" in failure, answer[passes])


def migrad(objective, start, limits, steps=None, gradient=None):
    minuit = Minuit(objective, np.array(start, dtype=float), grad=gradient)
    minuit.errordef = 1
    minuit.limits = limits
    if steps:
        minuit.errors = steps
    with np.errstate(all="ignore"):
        return minuit.migrad()


class Tally:
    def __init__(self):
        self.verdicts = defaultdict(Counter)
        self.passes = defaultdict(list)

    def add(self, kind, name, found, peer, objective, limits):
        """`peer` is iminuit's fit. A point that iminuit can go down from is no minimum, whatever granary says."""
        assert abs(objective(np.array(found.values)) - found.minimum) < 1e-4, f"{name}: the objectives differ"
        is_higher = found.minimum > peer.fval + SAME
        if not found.converged:
            verdict = "neither" if not peer.valid else "missed" if is_higher or not found.undetermined \
                else "undetermined"
        elif is_higher:
            steps = [1e-3 * max(abs(value), 0.01) for value in found.values]
            is_minimum = migrad(objective, found.values, limits, steps).fval > found.minimum - SAME
            verdict = "missed" if not is_minimum else "higher" if peer.valid else "only granary"
        else:
            verdict = "only granary" if not peer.valid else "lower" if found.minimum < peer.fval - SAME else "same"
        self.verdicts[kind][verdict] += 1
        self.passes[kind] += [found.passes] if found.passes else []
        if verdict in ["higher", "missed", "neither"]:
            print(f"{verdict}: {kind}, {name}: granary {found.minimum:.4f}, iminuit {peer.fval:.4f}", flush=True)

    def table(self):
        rows = [["Fits", *VERDICTS, "median passes"], ["---"] * (len(VERDICTS) + 2)]
        for kind, counts in self.verdicts.items():
            passes = f"{np.median(self.passes[kind]):.0f}" if self.passes[kind] else ""
            rows.append([kind, *(str(counts[verdict]) for verdict in VERDICTS), passes])
        return "\n".join("| " + " | ".join(row) + " |" for row in rows)


def run(granary, *words):
    """The JSON of a job whose fits may fail."""
    done = subprocess.run(granary.command(*words, "--json"), cwd=granary.folder, env=granary.environment,
                          capture_output=True, text=True)
    assert done.returncode in [0, 1], done.stderr
    return json.loads(done.stdout)


def study_peaks(granary, random, count, tally):
    counts = hard_fits.sparse_peaks(random, count)
    limits = [(None, None)] * 3 + [(0, None)]
    objectives = [hard_fits.peak_statistic(row) for row in counts]
    peers = [migrad(objective, list(hard_fits.PEAK_START.values()), limits) for objective in objectives]
    granary.write("rows.h5", counts=counts, edges=hard_fits.EDGES)
    for kind, flags in {"b >= 0": ["--limit", "b=0:"], "no limit": []}.items():
        run(granary, "fit", "-i", "rows.h5", *hard_fits.PEAK, *flags, "-o", "out.h5")
        rows = zip(*(granary.read("out.h5", f"fit/{name}") for name in ["value", "statistic", "status"]))
        for k, (values, minimum, status) in enumerate(rows):
            name = granary.write(f"peak{k}.h5", counts=counts[k], edges=hard_fits.EDGES)
            ways = {"as rows": Found(values, minimum, status == 0, status == 2)}
            if flags or k % 4 == 0:  # starting the program takes most of the time
                result = run(granary, "fit", "-i", name, *hard_fits.PEAK, *flags)
                ways["alone"] = Found.of(result["answer"], hard_fits.PEAK_START, " ".join(result["failures"]))
            for way, found in ways.items():
                tally.add(f"peaks {way}, {kind}", name, found, peers[k], objectives[k], limits)


def study_musr(granary, random, count, tally, kind="muSR", relaxations=tuple(hard_fits.RELAXATIONS)):
    samples = [hard_fits.Sample(random, relaxations[k % len(relaxations)], rate=random.choice([0, 0.05, 0.5]))
               for k in range(count)]
    names = [sample.write(granary.folder, f"{relaxations[0][:4]}{k}") for k, sample in enumerate(samples)]
    answer = run(granary, "fit", *names)["answer"]
    for name, sample, each in zip(names, samples, answer.get("files", [answer])):
        start, steps, limits = zip(*sample.parameters.values())
        found = Found.of(each, sample.parameters, each.get("failure", ""))
        tally.add(kind, name, found, migrad(sample.chi_square, start, limits, steps), sample.chi_square, limits)


def study_exponents(granary, random, count, tally):
    study_musr(granary, random, count, tally, "muSR, free exponent", [hard_fits.FREE_EXPONENT])


def study_amplitudes(granary, random, count, tally):
    for k in range(count):
        waves = hard_fits.Waves(random)
        name = waves.write(granary, f"waves{k}")
        result = run(granary, "amplitude", "-c", name)
        found = Found.of(result["answer"], waves.names, " ".join(result["failures"]), "neg2lnL", "likelihood_calls")
        limits = [(None, None)] * len(waves.start)
        tally.add("amplitudes", name, found, migrad(waves.neg2lnl, waves.start, limits), waves.neg2lnl, limits)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for flag, default in {"--seed": 1, "--peaks": 1000, "--musr": 200, "--amplitudes": 100, "--exponents": 100}.items():
        parser.add_argument(flag, type=int, default=default, metavar="N", help=f"default: {default}")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="leave the inputs in this folder")
    options = parser.parse_args()
    tally = Tally()
    with tempfile.TemporaryDirectory() as temporary:
        granary = Granary(options.keep or Path(temporary))
        granary.folder.mkdir(parents=True, exist_ok=True)
        parts = [(study_peaks, options.peaks), (study_musr, options.musr), (study_amplitudes, options.amplitudes),
                 (study_exponents, options.exponents)]
        for number, (study, count) in enumerate(parts):
            if count > 0:
                study(granary, np.random.default_rng([options.seed, number]), count, tally)
    print(tally.table())
    return int(any(counts["missed"] + counts["higher"] for counts in tally.verdicts.values()))


if __name__ == "__main__":
    sys.exit(main())
