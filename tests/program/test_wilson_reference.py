"""Stored gauge fields, with Chroma's results and those of an independent solver."""

import json
from xml.etree import ElementTree

import numpy as np
import pytest
from chroma_outputs import assertions, correlator_errors, numbers
from wilson_files import BICGSTAB, CG, QUDA, chroma_input, measurements, read_hadrons

GEOMETRIES = [[ranks if mu == split else 1 for mu in range(4)] for ranks in (2, 4) for split in range(4)]


@pytest.mark.parametrize("geometry", [[1, 1, 1, 1], *GEOMETRIES, [2, 2, 1, 1], [1, 1, 2, 2]], ids=str)
@pytest.mark.parametrize("name", ["weak_field.lime", "t_nersc.cfg", "conf_08080808.ildg", "unit_gauge"])
def test_every_case(granary, reference, name, geometry):
    field = json.loads((reference / "wilson/expected.json").read_text())[name]
    if any(extent % (2 * ranks) for extent, ranks in zip(field["dims"], geometry)):
        pytest.skip("the local extents would be odd")
    # Links with phases are not in SU(3); the library's tests have that case.
    cases = [case for case in field["cases"] if "phases_by_pi" not in case]
    ranks = geometry[0] * geometry[1] * geometry[2] * geometry[3]
    inverters = [BICGSTAB, CG, QUDA] if ranks == 1 else [QUDA if geometry[0] * geometry[2] > 1 else BICGSTAB]
    kind = {"t_nersc.cfg": "NERSC", "unit_gauge": "UNIT"}.get(name, "SZINQIO")
    # The anisotropic case is beyond the critical mass, where BiCGStab takes 10 to 50 times the iterations of CG.
    with_cg = {BICGSTAB: CG, CG: CG, QUDA: QUDA.replace("BICGSTAB", "CG")}
    inline = "".join(measurements(case, with_cg[inverter] if "anisotropy" in case else inverter)
                     for inverter in inverters for case in cases)
    (granary.folder / "in.xml").write_text(chroma_input(field["dims"], inline, kind, reference / "wilson" / name))
    answer = granary.answer("wilson", "-i", "in.xml", "-geom", *geometry, "--no-tune", "--repeat", 1, ranks=ranks)
    for key in ("plaquette", "plaquette_spatial", "plaquette_temporal", "link_trace"):
        assert answer[key] == pytest.approx(field.get("computed", {}).get(key, 1), rel=1e-11)
    for case, found in zip(cases * len(inverters), answer["propagators"], strict=True):
        tolerance = 1e-5 if case.get("chroma_precision_bits") == 32 else 1e-8
        assert found["pion_correlator"] == pytest.approx(case["pion_correlator"], rel=tolerance, abs=0)


def test_iteration_counts_are_those_of_the_textbook(granary, reference):
    field = json.loads((reference / "wilson/expected.json").read_text())["weak_field.lime"]
    cases = [case for case in field["cases"] if "bicgstab_iterations_1e_10" in case]
    inline = "".join(map(measurements, cases))
    path = reference / "wilson/weak_field.lime"
    (granary.folder / "in.xml").write_text(chroma_input(field["dims"], inline, "SCIDAC", path))
    answer = granary.answer("wilson", "-i", "in.xml", "--tolerance", 1e-10, "--no-tune", "--repeat", 1)
    for case, found in zip(cases, answer["propagators"], strict=True):
        assert found["iterations"] == pytest.approx(case["bicgstab_iterations_1e_10"], rel=0.15)


@pytest.mark.parametrize("ranks", [1, 2, 4])
@pytest.mark.parametrize("name", [
    "hadspec", "prec_clover", "prec_clover-stout3d", "prec_clover-stout3d-rel-bicgstab-clover-multiprec",
    "prec_wilson-smearing", "prec_wilson-twisted", "sink_smearing", "unprec_clover"])
def test_chromas_own_inputs_give_its_outputs(granary, reference, name, ranks):
    stem = reference / "wilson/chroma" / name
    granary.run("wilson", "-i", f"{stem}.ini.xml", "--no-tune", ranks=ranks)
    ours, theirs = map(ElementTree.parse, [granary.folder / "XMLDAT", f"{stem}.out.xml"])
    for path, error, tolerance in assertions(ours, theirs, f"{stem}.metric.xml"):
        assert error <= tolerance, path
    assert max(correlator_errors(ours, theirs)) < 2e-5
    if name == "hadspec":
        for spectrum in [ours.find(".//elem[5]/hadspec"), ElementTree.parse(granary.folder / "hadspec.dat.xml")]:
            assert_same_spectrum(spectrum, theirs.find(".//elem[5]/hadspec"))


def assert_same_spectrum(ours, theirs):
    """Every number, to 2e-5. Many hadrons vanish but for rounding: Chroma's are sums in f32, of terms as large as the
    slice's largest hadron, so a few ulp of that are allowed too. Currents go by their largest slice."""
    for own, stored in zip(*(node.find("Wilson_hadron_measurements") for node in (ours, theirs)), strict=True):
        assert [node.tag for node in own] == [node.tag for node in stored]
        for found, wanted in zip(own, stored):
            if "Wilson" in wanted.tag:
                (momenta, a), (their_momenta, b) = read_hadrons(found), read_hadrons(wanted)
                assert momenta == their_momenta
                size = 2e-5 * np.abs(b) + 5e-7 * np.abs(b).max(axis=(0, 1))
                assert a.shape == b.shape and np.all(np.abs(a - b) <= size)
            for kind in ["vector_current", "axial_current"] if "Currents" in wanted.tag else []:
                a, b = (np.array([numbers(row) for row in node.iter(kind)]) for node in (found, wanted))
                assert a.shape == b.shape and np.all(np.abs(a - b) <= 2e-5 * np.abs(b).max(axis=1, keepdims=True))


@pytest.mark.parametrize("name, kind", [("lat.sample.l4444", "MILC"), ("lat.sample.l4444.scidac", "SCIDAC")])
def test_milcs_sample(granary, reference, name, kind):
    (granary.folder / "in.xml").write_text(chroma_input([4] * 4, "", kind, reference / "wilson/milc" / name))
    result = granary.json("wilson", "-i", "in.xml", "--no-tune", ranks=2)
    assert result["answer"]["plaquette"] == pytest.approx(0.594850158947151, abs=1e-7)
    assert "checksum" not in str(result["warnings"])
