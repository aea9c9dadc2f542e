"""Chroma's input, gauge files and outputs, on fields that the tests make."""

import re
from xml.etree import ElementTree

import numpy as np
import pytest
from wilson_files import (BICGSTAB, CG, QUDA, averages, chroma_input, lime, measurements, milc, nersc, propagator,
                          random_links, xml)

EXTENTS = [4, 2, 2, 4]
LINKS = random_links(EXTENTS)
POINT = {"t_srce": [1, 0, 1, 2], "mass": 0.2, "boundary": [1, 1, 1, -1]}
SMEARED = {"t_srce": [3, 1, 0, 3], "mass": 0.1, "boundary": [-1, 1, 1, 0], "wvf_param": 1.5, "wvfIntPar": 4,
           "anisotropy": {"t_dir": 3, "xi_0": 2.0, "nu": 0.9}}
INPUT = chroma_input(EXTENTS, measurements(SMEARED), "NERSC", "field")
QUICK = ["--no-tune", "--repeat", 1]


def prepare(granary, text=INPUT, field=nersc(LINKS)):
    (granary.folder / "in.xml").write_bytes(text.encode())
    (granary.folder / "field").write_bytes(field)
    return ["wilson", "-i", "in.xml", *QUICK]


def correlator(case):
    return np.sum(np.abs(propagator(LINKS, case)) ** 2, axis=tuple(range(1, 8)))


@pytest.mark.parametrize("ranks, flags", [(None, ["--sides", 5]), (4, ["-geom", 2, 1, 1, 2])])
def test_propagators_equal_a_dense_solve_in_every_output(granary, ranks, flags):
    cases = [POINT, SMEARED, SMEARED]
    inline = "".join(measurements(*pair, name="a &lt;b&gt;") for pair in zip(cases, [BICGSTAB, CG, QUDA]))
    words = prepare(granary, chroma_input(EXTENTS, inline, "SCIDAC", "field"), lime(LINKS))
    answer = granary.answer(*words, *flags, "-o", "out.xml", "--propagator", "p.h5", ranks=ranks)
    assert [(p["solver"], p["precision"]) for p in answer["propagators"]] == [
        ("bicgstab", "f64"), ("cg", "f64"), ("bicgstab", "f32")]
    assert answer["pion_correlator"] == list(granary.read("p.h5", "pion_correlator"))
    root = ElementTree.parse(granary.folder / "out.xml").getroot()
    assert root.findtext("Input/chroma/Param/nrow") == "4 2 2 4"
    assert [float(root.findtext("Observables/" + key)) for key in ("w_plaq", "link")] == pytest.approx(averages(LINKS))
    written = root.findall("InlineObservables/elem/propagator")
    for k, (case, found, node) in enumerate(zip(cases, answer["propagators"], written, strict=True)):
        assert np.abs(granary.read("p.h5", f"propagators/{k}/values") - propagator(LINKS, case)).max() < 1e-11
        assert found["pion_correlator"] == pytest.approx(correlator(case), rel=1e-9)
        assert max(found["residuals"]) < 1.01e-12
        assert list(map(float, node.findtext("Prop_correlator/prop_corr").split())) == found["pion_correlator"]
        counts = {3 * int(q.findtext("spin_source")) + int(q.findtext("color_source")): int(q.findtext("n_count"))
                  for q in node.findall("QuarkProp4/Qprop")}
        assert counts == dict(enumerate(found["iterations"]))
        assert int(node.findtext("Relaxation_Iterations/ncg_had")) == sum(found["iterations"])
        assert node.findtext("Input/NamedObject/prop_id") == "a <b>"
    assert f"{answer['pion_correlator'][2]:.10e}" in granary.run("show", "p.h5").stdout


@pytest.mark.parametrize("field, digits, ranks", [
    (nersc(LINKS, 2, 32), 5, 2), (nersc(LINKS, 3, 32, "<", FLOATING_POINT="IEEE32"), 5, 2),
    (nersc(LINKS, 2, 64, "<"), 9, None), (nersc(LINKS, 2, 32, FLOATING_POINT=None, CHECKSUM=None), 5, None),
    (lime(LINKS, "scidac", 32), 5, 2), (lime(LINKS, "bare"), 9, None), (lime(LINKS, "bare", 32), 5, None),
    (milc(LINKS), 5, 2), (milc(LINKS, ">"), 5, None)], ids=range(9))
def test_every_format_gives_the_same_field(granary, field, digits, ranks):
    geometry = ["-geom", 2, 1, 1, 1] if ranks else []
    answer = granary.answer(*prepare(granary, field=field), *geometry, ranks=ranks)
    assert answer["pion_correlator"] == pytest.approx(correlator(SMEARED), rel=10**-digits)


def flipped(data, at):
    return data[:at] + bytes([data[at] ^ 0x40]) + data[at + 1:]


@pytest.mark.parametrize("field, message", [
    (flipped(nersc(LINKS), -2), "checksum of its links"), (flipped(lime(LINKS), 5000), "scidac-checksum record says"),
    (flipped(lime(LINKS, "bare"), 144 + 576 * 40), "along x at site 40 is not unitary"),
    (nersc(LINKS, PLAQUETTE=0.9), "PLAQUETTE is 0.9"), (nersc(LINKS, LINK_TRACE=0.9), "LINK_TRACE is 0.9"),
    (nersc(LINKS)[:-1], "cut short"), (lime(LINKS)[:9000], "cut short"), (b"", "no gauge field"),
    (nersc(LINKS, DATATYPE="4D_SU2_GAUGE"), "4D_SU2_GAUGE"), (nersc(LINKS, DIMENSION_2=None), "lacks DIMENSION_2"),
    (nersc(LINKS.swapaxes(0, 1)), "extents are 4 2 4 2, but the input's <nrow> is 4 2 2 4"),
    (lime(LINKS.swapaxes(0, 1), "scidac"), "extents are 4 2 4 2"), (lime(LINKS[:3], "bare"), "4x2x2x4 lattice"),
    (lime(LINKS.swapaxes(0, 1)), "extents are 4 2 4 2, but"), (flipped(milc(LINKS), 96), "but its header says"),
    (milc(LINKS)[:-4], "promises 18432 bytes"), (flipped(milc(LINKS), 84), "an order of its own"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_damaged_fields_are_refused(granary, field, message):
    assert message in granary.refusal(*prepare(granary, field=field))


def test_one_ranks_damage_stops_all(granary):
    words = prepare(granary, field=flipped(lime(LINKS, "bare"), 144 + 576 * 63))
    assert "site 63" in granary.refusal(*words, ranks=2)


@pytest.mark.parametrize("old, new, message", [
    (">WILSON<", ">DWF<", r"in.xml:\d+: <FermAct> is 'DWF'"),
    ("SIMPLE_FERMBC", "TWISTED_FERMBC", "lacks <phases_by_pi>"),
    ("<Mass>0.1", "<Kappa>0.1</Kappa><Mass>0.1", "both <Mass> and <Kappa>"), ("0.1</Mass>", "0,1</Mass>", "'0,1'"),
    ("3 1 0 3", "3 2 0 3", "outside the 4x2x2x4"), ("4 2 2 4", "4 2 2", "4 whole numbers"),
    ("</Source>", xml(LinkSmearing=xml(LinkSmearingType="HYP_SMEAR", link_smear_num=1)) + "</Source>", "HYP_SMEAR"),
    ("</Cfg>", "", r"in.xml:\d+: this is not well-formed"), (">field<", ">absent<", "no such file"),
    ("<Cfg>", "<a>" * 200 + "</a>" * 200 + "<Cfg>", "nested"), ("NERSC", "KYU", "KYU"),
    ("MAKE_SOURCE", "NERSC_READ_NAMED_OBJECT", "NERSC_READ_NAMED_OBJECT, which"),
], ids=range(12))
def test_what_would_change_the_answer_is_refused_by_name(granary, old, new, message):
    assert re.search(message, granary.refusal(*prepare(granary, INPUT.replace(old, new))))


def test_an_input_as_people_type_it_and_what_is_skipped(granary):
    text = (INPUT.replace("WILSON", " unpreconditioned_wilson\n").replace("AnisoParam", "anisoparam")
            .replace("4 2 2 4", "4\t2 <!-- y -->\n2\u00a04").replace("<Mass>0.1", "<Mass>1.0d-1")
            .replace("<FermionBC>", "<FermState><Name>SIMPLE_FERM_STATE</Name><FermionBC>")
            .replace("</FermionBC>", "</FermionBC></FermState>")
            .replace("</Source>", xml(noLinkSmearing=xml(LinkSmearingType="APE_SMEAR")) + "</Source>"))
    done = granary.run(*prepare(granary, "\ufeff" + text.replace("\n", "\r\n")))
    assert re.search(r"warning: in.xml: ignored.*: <noLinkSmearing> on line \d+$", done.stderr, re.MULTILINE)
    slices = done.stdout.partition("pion_correlator")[2].split()[1:8:2]
    assert list(map(float, slices)) == pytest.approx(correlator(SMEARED))


def test_a_latin_1_input_is_echoed_whole_and_unstable_smearing_is_named(granary):
    text = INPUT.replace("?>", ' encoding="ISO-8859-1"?>').replace("<Cfg>", xml(annotation="Jülich") + "<Cfg>")
    words = prepare(granary)
    (granary.folder / "in.xml").write_bytes(text.replace(">1.5<", ">6<").encode("latin-1"))
    assert "smearing is unstable" in granary.run(*words, "-o", "out.xml").stderr
    assert ElementTree.parse(granary.folder / "out.xml").findtext(".//annotation") == "Jülich"


def test_random_starts_are_chromas_on_any_ranks(granary):
    # Chroma's plaquettes, of which the second is from a run in f32.
    for kind, seed, plaquette in [("WEAK_FIELD", [11, 11, 11, 0], 0.9948041323), ("DISORDERED", None, -0.0035524345)]:
        words = prepare(granary, chroma_input([4, 4, 4, 8], measurements({**POINT, "mass": 4}), kind, seed=seed))
        alone, shared = granary.answer(*words), granary.answer(*words, "-geom", 1, 2, 1, 1, ranks=2)
        assert alone["plaquette"] == pytest.approx(plaquette, abs=1e-8 if seed else 1e-7)
        assert shared["pion_correlator"] == pytest.approx(alone["pion_correlator"], rel=1e-9)


def test_the_output_goes_to_xmldat_unless_another_is_named(granary):
    words = prepare(granary)
    granary.run(*words, "-o", "out.h5")
    assert not (granary.folder / "XMLDAT").exists()
    slices = granary.answer(*words)["pion_correlator"]
    assert list(map(float, ElementTree.parse(granary.folder / "XMLDAT").findtext(".//prop_corr").split())) == slices
    (granary.folder / "XMLDAT").write_text(INPUT)
    assert "cannot go to XMLDAT" in granary.run(*words).stderr and (granary.folder / "XMLDAT").read_text() == INPUT


def test_nothing_is_lost(granary):
    words = prepare(granary, INPUT.replace(">1000<", ">2<"))
    for flags in [["-o", "in.xml"], ["-o", "field"], ["--propagator", "field"], ["-o", "a", "--propagator", "a"],
                  ["--propagator", "a.csv", "--profile", "a.csv"]]:
        assert "would replace" in granary.refusal(*words, *flags)
    for name in ["in.xml", "field"]:
        assert "would replace" in granary.refusal("wilson", "-o", name)
    granary.refusal(*words, "-o", "absent/out.xml", status=3)
    (granary.folder / "out.xml").write_text("older")
    assert "after 2 iterations" in granary.run(*words, "-o", "out.xml", status=1).stderr
    assert (granary.folder / "out.xml").read_text() == "older"
    assert ElementTree.parse(granary.folder / "out.failed.xml").findtext(".//ncg_had") == "24"
    for name in ["out.hdf5", "quarks.h5"]:
        (granary.folder / name).write_text("older")
    granary.run(*words, "-o", "out.hdf5", "--propagator", "quarks.h5", status=1)
    for name in ["out.hdf5", "quarks.h5"]:
        assert (granary.folder / name).read_text() == "older"
        assert "wilson.solve" in granary.run("show", name.replace(".", ".failed.")).stdout
    assert "would replace" in granary.refusal(*words, "-o", "a.hdf5", "--propagator", "a.failed.hdf5")


def test_the_benchmark_and_its_limits(granary):
    result = granary.json("wilson", "--lattice", 6, 4, 4, 4, "--precision", "f32", "--links", 18, *QUICK)
    assert {rate["name"]: rate["verified"] for rate in result["results"]} == {
        "wilson." + name: True for name in ("dslash", "dslash_multi", "solve", "solve_mixed")}
    assert result["results"][0]["shape"].startswith("18 reals") and len(result["answer"]["pion_correlator"]) == 4
    assert "does not divide" in granary.refusal("wilson", "--lattice", 4, 4, 4, 8, "-geom", 1, 1, 1, 3)
    assert "sites for each rank" in granary.refusal("wilson", "--lattice", *[1024] * 4, status=3)
    assert "needs" in granary.refusal("wilson", "--lattice", 128, 128, 128, 64, status=3)
