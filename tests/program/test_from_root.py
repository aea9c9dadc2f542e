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
    assert "`granary-from-root events.root` makes it" in granary.refusal("amplitude", "-c", "model.cfg")
    assert "50 events of kin" in convert(granary, "events.root")
    assert (granary.read("events.h5", "p4") == data).all() and (granary.read("events.h5", "simulated/p4") == mc).all()

    def intensity(p):
        return 9 * models.zlm(p, 2, 1, 1, 1, 45, np.where(p[:, 0, 0] < 8.5, 0.2, 0.4))**2

    expected = models.neg2lnl(intensity, (data.astype("f8"), weights), (mc.astype("f8"), 1), len(mc))
    assert granary.answer("amplitude", "-c", "model.cfg", "-l")["neg2lnL"] == pytest.approx(expected, rel=1e-10)
    os.utime(granary.folder / "events.h5", (0, 0))
    assert "events.root is newer" in granary.run("amplitude", "-c", "model.cfg", "-l").stderr
    convert(granary, "events.root")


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
