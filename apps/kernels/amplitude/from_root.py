#!/usr/bin/env python3
# uproot has no types, and need not be installed for a check.
# mypy: disable-error-code="import"
"""Converts ROOT files of GlueX events for `granary amplitude`, which then reads NAME.h5 where a cfg names NAME.root.

The tree `kin` becomes /p4 and /weight, with the beam as particle 0. Other trees with its branches become groups of
their names, and so do histograms of one dimension, which may hold the beam's polarisation.

A flat tree, as FSRoot and AmpTools' tutorial write it, becomes a group too. That has the four-vectors of each prefix of
branches such as EnP1, and in `branches` all the other numbers, since any of them may be a weight.
"""

from __future__ import annotations

import argparse
import os
import re
import sys
from itertools import takewhile
from pathlib import Path
from typing import Any

try:
    import h5py
    import numpy as np
    import uproot
except ImportError as missing:
    sys.exit(f"granary-from-root: {missing}; `pip install uproot h5py` brings what is needed")

PARTS = ["E", "Px", "Py", "Pz"]
BRANCHES = ["NumFinalState", *(f"{part}_{whose}" for whose in ["Beam", "FinalState"] for part in PARTS)]
MARK = "converted_from"
EVENTS_AT_ONCE = 200_000


def convert_tree(tree: Any, group: Any) -> int:
    """Returns the number of events. The numbers keep their precision, which in GlueX's trees is single."""
    events: int = tree.num_entries
    first = tree.arrays(BRANCHES, entry_stop=1)
    final = int(first["NumFinalState"][0])
    precision = np.result_type(np.float32, *(np.asarray(first[name]).dtype for name in BRANCHES[1:]))
    p4 = group.create_dataset("p4", (events, 1 + final, 4), precision)
    weight = group.create_dataset("weight", (events,), np.float64) if "Weight" in tree else None
    start = 0
    for arrays in tree.iterate(BRANCHES + ([] if weight is None else ["Weight"]), step_size=EVENTS_AT_ONCE):
        counts = np.asarray(arrays["NumFinalState"])
        if (counts != final).any():
            odd = int(np.argmax(counts != final))
            raise ValueError(f"event {start + odd} of {tree.name} has {counts[odd]} final particles, "
                             f"but the first has {final}")
        block = np.empty((len(counts), 1 + final, 4), precision)
        for k, part in enumerate(PARTS):
            block[:, 0, k] = np.asarray(arrays[f"{part}_Beam"])
            block[:, 1:, k] = np.asarray(arrays[f"{part}_FinalState"][:, :final])
        p4[start:start + len(block)] = block
        if weight is not None:
            weight[start:start + len(block)] = np.asarray(arrays["Weight"])
        start += len(block)
    return events


def flat_particles(names: list[str], prefix: str, labels: list[str]) -> list[list[str]]:
    """The four branches of each particle, up to the first that lacks one."""
    particles = ([f"{prefix}{part}P{label}" for part in ["En", "Px", "Py", "Pz"]] for label in labels)
    return list(takewhile(lambda branches: all(branch in names for branch in branches), particles))


def convert_flat_tree(tree: Any, group: Any) -> int:
    """PREFIXflat_p4 has the beam and the final particles. PREFIXfinal_p4 is for a tree without a beam."""
    types = {name: branch.interpretation.numpy_dtype for name, branch in tree.items() if is_number(branch)}
    numbers = [str(k) for k in range(1, 50)]
    vectors = {}
    for prefix in (match[1] for name in types if (match := re.fullmatch("(.*)EnP1", name))):
        if with_beam := flat_particles(list(types), prefix, ["B", *numbers]):
            vectors[f"{prefix}flat_p4"] = with_beam
        elif final := flat_particles(list(types), prefix, numbers):
            vectors[f"{prefix}final_p4"] = final
    events: int = tree.num_entries
    others = set(types)
    for name, particles in vectors.items():
        branches = [branch for particle in particles for branch in particle]
        others -= set(branches)
        precision = np.result_type(np.float32, *(types[branch] for branch in branches))
        p4 = group.create_dataset(name, (events, len(particles), 4), precision)
        for start in range(0, events, EVENTS_AT_ONCE):
            columns = [tree[branch].array(library="np", entry_start=start, entry_stop=start + EVENTS_AT_ONCE)
                       for branch in branches]
            p4[start:start + EVENTS_AT_ONCE] = np.stack(columns, axis=1).reshape(-1, len(particles), 4)
    for name in sorted(others):
        group[f"branches/{name}"] = tree[name].array(library="np").astype(np.result_type(np.float32, types[name]))
    return events


def is_number(branch: Any) -> bool:
    """Whether it has one for each event."""
    kind = branch.interpretation
    return isinstance(kind, uproot.AsDtype) and kind.numpy_dtype.shape == () and kind.numpy_dtype.kind in "fiub"


def convert_contents(source: Any, output: Any) -> list[str]:
    """Returns a phrase for each thing that was converted or skipped."""
    done = []
    skipped = []
    for name, kind in source.classnames(cycle=False).items():
        if kind.startswith("TH1"):
            output[f"{name}/contents"], output[f"{name}/edges"] = source[name].to_numpy()
            done.append(f"the histogram {name}")
        elif kind == "TTree":
            lacks = [f"branch {branch}" for branch in BRANCHES if branch not in source[name]]
            is_flat = bool(lacks) and any(is_number(branch) for branch in source[name].values())
            if is_flat and source[name].num_entries > 0 and (name != "kin" or len(lacks) == len(BRANCHES)):
                done.append(f"{convert_flat_tree(source[name], output.require_group(name))} events of {name}")
                continue
            if lacks or source[name].num_entries == 0:
                skipped.append(f"the tree {name} has no {lacks[0] if lacks else 'events'}")
                if name == "kin":
                    raise ValueError(skipped[-1])
                continue
            events = convert_tree(source[name], output if name == "kin" else output.require_group(name))
            done.append(f"{events} events of {name}")
    if not done:
        raise ValueError(f"there is nothing to convert: {', '.join(skipped) or 'it has no tree'}")
    return done + [f"skipped, since {why}" for why in skipped]


def was_converted(path: Path) -> bool:
    if not h5py.is_hdf5(path):
        return False
    with h5py.File(path, "r") as file:
        return MARK in file.attrs


def convert(path: Path) -> str:
    destination = path.with_name(path.name.removesuffix(".root") + ".h5")
    if destination.exists() and not was_converted(destination):
        raise ValueError(f"{destination} exists, and is not from an earlier conversion; move it away first")
    temporary = destination.with_name(f".{destination.name}.{os.getpid()}.tmp")
    try:
        # As an open file, so that uproot takes no part of the name for an address or an object.
        with path.open("rb") as stream, uproot.open(stream) as source, h5py.File(temporary, "x") as output:
            done = convert_contents(source, output)
            output.attrs[MARK] = path.name
        temporary.replace(destination)
    finally:
        temporary.unlink(missing_ok=True)
    return f"{destination}: {', '.join(done)}"


def main() -> int:
    parser = argparse.ArgumentParser(prog="granary-from-root", description=__doc__)
    parser.add_argument("files", metavar="FILE.root", type=Path, nargs="+")
    status = 0
    for path in parser.parse_args().files:
        try:
            print(convert(path))
        except Exception as error:  # uproot has no common class for what a damaged file makes it raise
            print(f"granary-from-root: {path}: {' '.join(str(error).split())}", file=sys.stderr)
            status = 2
    return status


if __name__ == "__main__":
    sys.exit(main())
