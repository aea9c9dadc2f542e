"""Runs Chroma's regression inputs that have a PROPAGATOR, and compares each with its stored output.

    python3 tests/studies/chroma_regressions.py CHROMA/tests/chroma [PROGRAM [MOST_SITES]]

An input agrees if it meets the assertions of its metric file, and every plaquette and correlator of its stored output
to 2e-5. Inputs with more than MOST_SITES are only listed.
"""

import collections
import importlib
import math
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from xml.etree import ElementTree

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "tests/program"))
outputs = importlib.import_module("chroma_outputs")


def verdict(ours, stem, whole):
    """A run that is not `whole` lacks a measurement that granary does not do."""
    stored, metric = Path(stem + ".out.xml"), Path(stem + ".metric.xml")
    try:
        theirs = ElementTree.parse(stored)
        errors = list(outputs.correlator_errors(ours, theirs, whole))
    except (OSError, ElementTree.ParseError):
        errors = []
    ending = "runs to its end" if whole else "runs in part"
    if not errors:
        return ending + ", but has no stored output to compare", ""
    met = max(errors) <= 2e-5
    if whole and metric.exists():
        met = met and all(error <= limit for _, error, limit in outputs.assertions(ours, theirs, metric))
    return ending + (" and agrees" if met else " and DIFFERS"), f"{max(errors):.1e}"


def outcome(program, path):
    with tempfile.TemporaryDirectory() as folder:
        done = subprocess.run([program, "wilson", "-i", path, "--no-tune"], cwd=folder, capture_output=True, text=True)
        if done.returncode > 1:
            return "refused", done.stderr.replace(str(path), "").strip()[:300]
        ours = ElementTree.parse(Path(folder) / "XMLDAT")
        return verdict(ours, str(path).removesuffix(".ini.xml"), done.returncode == 0)


def main(folder, program=ROOT / "build/openmp/bin/granary", most_sites=math.inf):
    counts = collections.Counter()
    for path in sorted(Path(folder).resolve().rglob("*.ini.xml")):
        text = re.sub(r"<!--.*?-->", "", path.read_text(errors="replace"), flags=re.DOTALL)
        if not re.search(r"<Name>\s*PROPAGATOR\s*<", text):
            continue
        sites = math.prod(map(int, re.findall(r"<nrow>(.*?)<", text)[-1].split()))
        kind, detail = outcome(Path(program).resolve(), path) if sites <= float(most_sites) else ("not tried", "")
        counts[kind] += 1
        print(f"{path.name}: {kind} {detail}", flush=True)
    for kind, count in counts.most_common():
        print(f"{count:4} {kind}")
    print(f"{counts.total():4} in all")


if __name__ == "__main__":
    main(*sys.argv[1:])
