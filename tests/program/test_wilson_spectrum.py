"""Sinks and hadrons, and what becomes of the parts of an input that granary does not do."""

import functools
from xml.etree import ElementTree

import numpy as np
import pytest
from wilson_files import (chroma_input, measurements, mesons, nersc, projected, propagator, qio, random_links,
                          read_hadrons, sink, smeared_at_sink, spectrum, xml)
from wilson_physics import PRODUCTS, baryons, between, currents

EXTENTS = [4, 2, 2, 4]
LINKS = random_links(EXTENTS)
LIGHT = {"t_srce": [3, 0, 1, 1], "mass": 0.2, "boundary": [1, 1, 1, -1]}
HEAVY = {**LIGHT, "mass": 0.9}
SHELL = {"wvf_param": 1.2, "wvfIntPar": 3}
QUARK = measurements(LIGHT, name="q") + sink("q", "point")
MESONS = spectrum([("point", "point")], "mesons.xml")


def prepare(granary, inline, kind="NERSC"):
    (granary.folder / "in.xml").write_text(chroma_input(EXTENTS, inline, kind, "field"))
    (granary.folder / "field").write_bytes(nersc(LINKS))
    return ["wilson", "-i", "in.xml", "--no-tune"]


@functools.cache
def quark(mass):
    return propagator(LINKS, {**LIGHT, "mass": mass})


@pytest.mark.parametrize("decay, ranks, flags", [(3, None, ["--sides", 5]), (0, 4, ["-geom", 2, 1, 1, 2])])
def test_mesons_equal_a_plain_contraction_in_every_output(granary, decay, ranks, flags):
    source = {**LIGHT, "j_decay": decay}
    inline = (measurements(source, name="light") + measurements({**HEAVY, "j_decay": decay}, name="heavy") +
              sink("light", "l") + sink("heavy", "h") + sink("light", "ls", SHELL) + sink("heavy", "hs", SHELL) +
              spectrum([("l", "h"), ("hs", "ls")], "mesons.xml", mom2_max=2, avg_equiv_mom="false") +
              spectrum([("l", "l")], mom2_max=4))
    result = granary.json(*prepare(granary, inline), *flags, "-o", "out.xml", "--propagator", "p.h5", ranks=ranks)
    assert result["warnings"] == result["failures"] == []

    light, heavy = quark(LIGHT["mass"]), quark(HEAVY["mass"])
    smeared = [smeared_at_sink(LINKS, one, SHELL) for one in (heavy, light)]
    each = [[x, y, z] for z in (-1, 0, 1) for y in (-1, 0, 1) for x in (-1, 0, 1) if 0 in (x, y, z)]
    classes = [[0, 0, 0], [1, 0, 0], [2, 0, 0], [1, 1, 0], [1, 1, 1]]
    own, main = (ElementTree.parse(granary.folder / name) for name in ("mesons.xml", "out.xml"))
    assert main.findtext("InlineObservables/elem[9]/hadspec/xml_file") == "mesons.xml"
    pairs = "Wilson_hadron_measurements/elem"
    for k, (node, quarks, momenta) in enumerate([
            (own.find(f"{pairs}[1]/Point_Point_Wilson_Mesons"), [light, heavy], each),
            (own.find(f"{pairs}[2]/Point_Shell_Wilson_Mesons"), smeared, each),
            (main.find(f"*/elem[10]/hadspec/{pairs}/Point_Point_Wilson_Mesons"), [light] * 2, classes)]):
        names, values = read_hadrons(node)
        answer = result["answer"]["mesons"][k]
        assert names == momenta == answer["momenta"] == granary.read("p.h5", f"mesons/{k}/momenta").tolist()
        assert np.abs(values - mesons(*quarks, source, momenta, average=momenta is classes)).max() < 1e-11
        assert np.array_equal(values, np.array(answer["re"]) + 1j * np.array(answer["im"]))
        assert np.array_equal(values, granary.read("p.h5", f"mesons/{k}/correlators"))
    assert f"{values[15, 0, 1].real:.10e}" in granary.run("show", "p.h5").stdout.partition("mesons of l and l")[2]


@functools.cache
def baryons_and_images():
    """Of the light and the heavy quark, for the momenta 0 0 0 and 1 0 0, and with the signs of the boundary undone."""
    pair = [quark(LIGHT["mass"]), quark(HEAVY["mass"])]
    forward, backward = (projected(baryons(*quarks), LIGHT, [[0, 0, 0], [1, 0, 0]], average=True)
                         for quarks in (pair, [-between(PRODUCTS[7], one, PRODUCTS[7]) for one in pair]))
    return forward * [1, 1, 1, -1], backward[..., [0, 3, 2, 1]] * [1, 1, -1, -1]


@pytest.mark.parametrize("ranks, flags", [(None, []), (4, ["-geom", 2, 1, 1, 2])])
def test_baryons_and_currents_of_two_quarks_equal_plain_contractions_in_every_output(granary, ranks, flags):
    wanted = {"MesonP": "false", "BaryonP": "true", "mom2_max": 1}
    inline = (QUARK + measurements(HEAVY, name="heavy") + sink("heavy", "h") +
              spectrum([("point", "h")], CurrentP="true", **wanted) +
              spectrum([("point", "h")], time_rev="true", **wanted))
    answer = granary.answer(*prepare(granary, inline), *flags, "--propagator", "p.h5", ranks=ranks)
    written = ElementTree.parse(granary.folder / "XMLDAT")
    forward, backward = baryons_and_images()
    for k, (node, expected) in enumerate(zip(written.iter("Point_Point_Wilson_Baryons"),
                                             [forward, (forward + backward) / 2], strict=True)):
        values = read_hadrons(node)[1]
        assert np.all(np.abs(values - expected) < 1e-9 * np.abs(expected).max(axis=(0, 1)))
        assert np.array_equal(values, np.array(answer["baryons"][k]["re"]) + 1j * np.array(answer["baryons"][k]["im"]))
        assert np.array_equal(values, granary.read("p.h5", f"baryons/{k}/correlators"))
    for kind, expected in zip(["vector", "axial"], currents(LINKS, quark(LIGHT["mass"]), quark(HEAVY["mass"]))):
        values = np.array([node.text.split() for node in written.iter(kind + "_current")], float)
        assert np.abs(values - np.roll(expected, -1, axis=1)).max() < 1e-11
        assert values.tolist() == answer["currents"][0][kind] == granary.read("p.h5", f"currents/0/{kind}").tolist()
    assert answer["mesons"] == [] and "baryons of point and h" in granary.run("show", "p.h5").stdout


@pytest.mark.parametrize("inline, missing", [
    (xml(elem=xml(Name="WILSLP", xml_file="loops.xml")) + MESONS, "loops.xml is not written"),
    (qio("WRITE", "q", "q.lime").replace("Propagator", "Fermion") + MESONS, "q.lime is not written"),
    (sink("q", "wall").replace("POINT_SINK", "WALL_SINK") + spectrum([("wall", "wall")], "walls.xml") + MESONS,
     "walls.xml is not written")], ids=range(3))
def test_what_was_asked_for_and_not_made_is_a_failure_and_the_rest_is_written(granary, inline, missing):
    result = granary.json(*prepare(granary, QUARK + inline), status=1)
    assert sum("will end as a failure" in warning for warning in result["warnings"]) == 1
    assert any(missing in failure for failure in result["failures"])
    assert sorted(path.name for path in granary.folder.glob("*.xml")) == ["in.xml", "mesons.xml"]
    written = ElementTree.parse(granary.folder / "mesons.xml")
    assert [node.text for node in written.iterfind("Outcome/failure")] == result["failures"]
    pion = read_hadrons(written.find(".//Point_Point_Wilson_Mesons"))[1][15, 0]
    assert pion == pytest.approx(np.roll(result["answer"]["pion_correlator"], -1), rel=1e-12)


def test_what_is_ignored_or_guessed_is_named(granary):
    inline = QUARK.replace("<j_decay>3</j_decay>", "").replace("<Mass>", xml(clovCoeff=1.2) + "<Mass>") + MESONS
    warnings = "\n".join(granary.json(*prepare(granary, inline, "UNIT"))["warnings"])
    for words in ["field is not read, since <cfg_type> is UNIT", "<clovCoeff> on line", "no <j_decay>"]:
        assert words in warnings


def test_a_spectrum_that_cannot_be_right_or_be_kept_is_refused_before_solving(granary):
    later = measurements({**LIGHT, "t_srce": [0, 0, 0, 2]}, name="r") + sink("r", "later")
    for inline, status, message in [
            (spectrum([("point", "pont")]), 2, "'pont', which no SINK_SMEAR before it makes"),
            (later + spectrum([("point", "later")]), 2, "different slices"),
            (MESONS * 2, 2, "would replace mesons.xml"), (MESONS.replace("mesons.xml", "field"), 2, "would replace"),
            (MESONS.replace("mesons.xml", "absent/m.xml"), 3, "absent")]:
        assert message in granary.refusal(*prepare(granary, QUARK + inline), status=status)
