"""The converter of ROOT files. ci/check-converter provides uproot."""

import os
import subprocess
import sys

import numpy as np
import pytest

import amplitude_models as models
from conftest import ROOT

CFG = """reaction r gamma proton eta pi
data r ROOTDataReader events.root
accmc r ROOTDataReader events.root simulated
genmc r ROOTDataReader events.root simulated
sum r s
amplitude r s a Zlm 2 1 1 1 45 0 events.root flux
initialize r s a cartesian 3 0 real
"""
WITH_UPROOT = {"PATH": os.path.dirname(sys.executable) + os.pathsep + os.environ["PATH"]}


@pytest.fixture
def uproot():
    return pytest.importorskip("uproot")


def convert(granary, *names, status=0):
    done = subprocess.run([sys.executable, ROOT / "apps/kernels/amplitude/from_root.py", *names], cwd=granary.folder,
                          capture_output=True, text=True)
    assert done.returncode == status and "Traceback" not in done.stderr, done.stderr
    return done.stdout + done.stderr


def add_tree(file, name, p4, counts=None, **more):
    """As GlueX's programs write it: single precision, with arrays whose length is NumFinalState."""
    import awkward
    counts = np.full(len(p4), 3) if counts is None else counts
    parts = dict(zip(["E", "Px", "Py", "Pz"], p4.transpose(2, 0, 1)))
    final = awkward.zip({part: awkward.unflatten(values[:, 1:].ravel(), counts) for part, values in parts.items()})
    arrays = {"FinalState": final, **{f"{part}_Beam": values[:, 0] for part, values in parts.items()}, **more}
    types = {key: value.type.content if key == "FinalState" else value.dtype for key, value in arrays.items()}
    tree = file.mktree(name, types, counter_name=lambda _: "NumFinalState", field_name=lambda a, b: f"{b}_{a}")
    tree.extend(arrays)


def test_cfg_that_names_root_files_needs_no_edit(granary, uproot):
    data, mc = (models.photoproduction(events, events).astype("f4") for events in [50, 200_003])
    weights = np.linspace(0.5, 2, 50, dtype="f4")
    with uproot.recreate(granary.folder / "events.root", compression=None) as file:
        add_tree(file, "kin", data, Weight=weights)
        add_tree(file, "simulated", mc)
        file["flux"] = np.array([0.2, 0.4]), np.array([7, 8.5, 10])
    (granary.folder / "model.cfg").write_text(CFG)
    without_python = {"PATH": f"{granary.folder}{os.pathsep}{os.environ['PATH']}"}
    (granary.folder / "python3").write_text("#!/bin/sh\necho no uproot here >&2\nexit 1\n")
    (granary.folder / "python3").chmod(0o755)
    said = granary.refusal("amplitude", "-c", "model.cfg", env=without_python)
    assert "`granary-from-root events.root` makes it" in said and "no uproot here" in said
    assert "50 events of kin" in convert(granary, "events.root")
    assert (granary.read("events.h5", "p4") == data).all() and (granary.read("events.h5", "simulated/p4") == mc).all()

    def intensity(p):
        return 9 * models.zlm(p, 2, 1, 1, 1, 45, np.where(p[:, 0, 0] < 8.5, 0.2, 0.4))**2

    expected = models.neg2lnl(intensity, (data.astype("f8"), weights), (mc.astype("f8"), 1), len(mc))
    assert granary.answer("amplitude", "-c", "model.cfg", "-l")["neg2lnL"] == pytest.approx(expected, rel=1e-10)
    os.utime(granary.folder / "events.h5", (0, 0))
    assert "events.root is newer" in granary.run("amplitude", "-c", "model.cfg", "-l", env=without_python).stderr
    assert granary.json("amplitude", "-c", "model.cfg", "-l", env=WITH_UPROOT)["warnings"] == []
    assert os.stat(granary.folder / "events.h5").st_mtime > 0


def add_flat_tree(file, name, p4, labels, prefix="", **more):
    columns = {f"{prefix}{part}P{label}": p4[:, k, i] for k, label in enumerate(labels)
               for i, part in enumerate(["En", "Px", "Py", "Pz"])} | more
    file.mktree(name, {key: value.dtype for key, value in columns.items()}).extend(columns)


def test_flat_trees_are_converted_when_a_cfg_needs_them(granary, uproot):
    p4, weights = models.photoproduction(30, 1), np.linspace(0.5, 2, 30)
    with uproot.recreate(granary.folder / "-it's.root") as file:
        add_flat_tree(file, "fs", p4, "B123", other=2 * weights)
        add_flat_tree(file, "thrown", p4[:20], "B123", "MC", weight=weights[:20])
        add_flat_tree(file, "nt", p4[:, 1:], "123", weight=weights)
    with uproot.recreate(granary.folder / "friend.root.weight") as file:
        file.mktree("extra", {"w": "f8"}).extend({"w": 3 * weights})
    for reader, first, data in [
            ("FSRootDataReader F fs 3", 0, (p4, 1)), ("FSRootDataReader F thrown 3 MC", 0, (p4[:20], weights[:20])),
            ("FSRootDataReader F fs 3 friend.root.weight extra w", 0, (p4, 3 * weights)),
            ("DalitzDataReader F", 1, (p4, weights))]:
        (granary.folder / "model.cfg").write_text(f"""define F -it's.root
            reaction r {" ".join("abcd"[first:])}\nsum r s\ndata r {reader}\naccmc r {reader}\ngenmc r {reader}
            amplitude r s a Formula mass({23 - 11 * first})\ninitialize r s a cartesian 1 0 real""")
        expected = models.neg2lnl(lambda p: models.mass(p[:, 2] + p[:, 3])**2, data, data, len(data[0]))
        answer = granary.answer("amplitude", "-c", "model.cfg", "-l", env=WITH_UPROOT, ranks=None if first else 2)
        assert answer["neg2lnL"] == pytest.approx(expected, rel=1e-10), reader


def test_bad_files_are_refused_and_harm_nothing(granary, uproot):
    p4 = models.photoproduction(4, 1).astype("f4")
    for name, counts in [("good", None), ("taken", None), ("ragged", [3, 3, 2, 4])]:
        with uproot.recreate(granary.folder / f"{name}.root") as file:
            add_tree(file, "kin", p4, counts)
    with uproot.recreate(granary.folder / "other.root") as file:
        file.mktree("kin", {"x": "f8"})
    (granary.folder / "text.root").write_text("no ROOT file" * 100)
    granary.write("taken.h5", mine=[1])
    names = ["taken", "ragged", "other", "text", "absent", "good"]
    said = convert(granary, *(f"{name}.root" for name in names), status=2)
    for phrase in ["taken.h5 exists", "event 2 of kin has 2 final particles", "kin has no branch NumFinalState",
                   "text.root: not a ROOT file", "absent.root: ", "good.h5: 4 events"]:
        assert phrase in said
    assert granary.read("taken.h5", "mine") == [1]
    assert {path.name for path in granary.folder.glob("*.h5*")} == {"good.h5", "taken.h5"}


def test_names_that_differ_after_root_stay_apart(granary, uproot):
    for events in [3, 5]:
        with uproot.recreate(granary.folder / "made.root") as file:
            add_tree(file, "kin", models.photoproduction(events, 1).astype("f4"))
            file.mktree("side", {"x": "f8"})
        (granary.folder / "made.root").rename(granary.folder / f"x.root.{events}")
    assert "the tree side has no branch" in convert(granary, "x.root.3", "x.root.5")
    assert [len(granary.read(f"x.root.{events}.h5", "p4")) for events in [3, 5]] == [3, 5]
