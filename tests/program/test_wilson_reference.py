"""Stored gauge fields, with Chroma's results and those of an independent solver."""

import json
from xml.etree import ElementTree

import numpy as np
import pytest
from wilson_files import BICGSTAB, CG, QUDA, chroma_input, measurements, read_mesons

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


def test_mesons_have_chromas_places_signs_and_sizes(granary, reference):
    # granary has no link smearing. On this nearly free field that moves the slow mesons by 1% or 2%; the fast ones
    # soon fall below its effect.
    text = (reference / "wilson/chroma/hadspec.ini.xml").read_text().replace("APE_SMEAR", "NONE")
    text = text.replace("WEAK_FIELD", "SCIDAC").replace("dummy", str(reference / "wilson/weak_field.lime"))
    (granary.folder / "in.xml").write_text(text)
    result = granary.json("wilson", "-i", "in.xml", "-o", "out.xml", "--no-tune", status=1)
    assert len(result["warnings"]) == 1 and "baryons, currents" in result["warnings"][0]
    ours, theirs = map(ElementTree.parse, [granary.folder / "out.xml", reference / "wilson/chroma/hadspec.out.xml"])
    for pair in ["elem[1]/Shell_Point", "elem[2]/Shell_Shell"]:
        path = f"InlineObservables/elem[5]/hadspec/Wilson_hadron_measurements/{pair}_Wilson_Mesons"
        (momenta, found), (their_momenta, wanted) = read_mesons(ours.find(path)), read_mesons(theirs.find(path))
        assert momenta == their_momenta
        close = np.abs(found - wanted) < 0.02 * np.abs(wanted).max(axis=0)
        assert close[:, 0].all() and close[:, :2, :2].all()
