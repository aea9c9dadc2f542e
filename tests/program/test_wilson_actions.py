"""Clover terms, smeared and twisted links, Chroma's other inverters, and what granary does not do."""

import re
from xml.etree import ElementTree

import numpy as np
import pytest
from wilson_files import (BICGSTAB, CG, QUDA, averages, chroma_input, measurements, nersc, propagator, random_links,
                          sink, smeared_at_sink, xml)
from wilson_physics import displaced, smeared_links

EXTENTS = [4, 2, 2, 4]
LINKS = random_links(EXTENTS)
POINT = {"t_srce": [1, 0, 1, 3], "mass": 0.4, "boundary": [1, 1, 1, -1]}
CLOVER = {**POINT, "clover": {"clovCoeff": 1.3}}
# Split along two directions, the corners of the plaquettes lie on a rank that is no neighbour.
RANKS = pytest.mark.parametrize("ranks, flags", [(None, []), (4, ["-geom", 2, 1, 1, 2, "-iogeom", 1, 1, 1, 1])])


def prepare(granary, inline, kind="NERSC"):
    (granary.folder / "in.xml").write_text(chroma_input(EXTENTS, inline, kind, "field"))
    (granary.folder / "field").write_bytes(nersc(LINKS))
    return ["wilson", "-i", "in.xml", "--no-tune"]


def link_smearing(kind, factor, steps, **more):
    return xml(LinkSmearingType=kind + "_SMEAR", link_smear_fact=factor, link_smear_num=steps, **more)


@RANKS
def test_every_action_equals_a_dense_solve(granary, ranks, flags):
    stretched = {**POINT, "boundary": [-1, 1, 1, 0], "anisotropy": {"t_dir": 3, "xi_0": 2.0, "nu": 0.9},
                 "clover": {"clovCoeffR": 1.5, "clovCoeffT": 0.8}}
    stout = {**CLOVER, "stout": {"rho": 0.12, "n_smear": 2, "orthog_dir": 3}}
    twisted = {**CLOVER, "twist": {"phases_by_pi": [0.3, -0.5, 1], "phases_dir": [3, 0, 1]}}
    periodic = {**POINT, "boundary": [1] * 4}
    cases = [CLOVER, stretched, stout, twisted, periodic]
    inline = [measurements(*pair) for pair in zip(cases, [QUDA, CG, BICGSTAB, QUDA, BICGSTAB])]
    inline[1] = inline[1].replace(">CLOVER<", ">UNPRECONDITIONED_CLOVER<")
    inline[4] = re.sub("<boundary>.*", "", inline[4]).replace("SIMPLE_FERMBC", "PERIODIC_FERMBC")
    result = granary.json(*prepare(granary, "".join(inline)), *flags, "--propagator", "p.h5", ranks=ranks)
    assert result["warnings"] == []
    assert [one["action"] for one in result["answer"]["propagators"]] == ["clover"] * 4 + ["wilson"]
    for k, case in enumerate(cases):
        assert np.abs(granary.read("p.h5", f"propagators/{k}/values") - propagator(LINKS, case)).max() < 1e-11


@RANKS
def test_sources_and_sinks_use_their_own_smeared_links(granary, ranks, flags):
    shell = {"wvf_param": 1.2, "wvfIntPar": 3}
    ape = link_smearing("APE", 4, 2, version=2, no_smear_dir=3, BlkMax=30, BlkAccu=1e-300)
    named = xml(elem=xml(Name="LINK_SMEAR", Param=link_smearing("STOUT", 0.1, 2, smear_dirs="true false true true"),
                         NamedObject=xml(gauge_id="default_gauge_field", linksmear_id="fat")))
    shift = xml(Displacement=xml(DisplacementType="SIMPLE_DISPLACEMENT", disp_length=-2, disp_dir=3))
    inline = (named + measurements({**POINT, **shell}).replace("</Source>", xml(LinkSmearing=ape) + "</Source>") +
              sink("quark", "s", shell).replace("default_gauge_field", "fat").replace("</Sink>", shift + "</Sink>"))
    result = granary.json(*prepare(granary, inline), *flags, "--propagator", "p.h5", ranks=ranks)
    assert result["warnings"] == []
    quark = granary.read("p.h5", "propagators/0/values")
    wanted = propagator(LINKS, {**POINT, **shell}, source_links=smeared_links(LINKS, "APE", 4, 2, [0, 1, 2]))
    # The projection stops when the trace, which is quadratic in its error, no longer changes.
    assert np.abs(quark - wanted).max() < 1e-7
    fat = smeared_links(LINKS, "STOUT", 0.1, 2, [0, 2, 3])
    steps = ElementTree.parse(granary.folder / "XMLDAT").find("InlineObservables")
    assert float(steps.findtext("elem[1]/linksmear/Link_observables/w_plaq")) == pytest.approx(averages(fat)[0], 1e-12)
    assert float(steps.findtext("elem[4]/sink_smear/Observables/link")) == pytest.approx(averages(fat)[1], 1e-12)
    slices = np.sum(np.abs(displaced(fat, smeared_at_sink(fat, quark, shell), 3, -2)) ** 2, axis=tuple(range(1, 8)))
    assert np.array(steps.findtext(".//sink_smeared_prop_corr").split(), float) == pytest.approx(slices, 1e-11)


def test_other_inverters_are_mapped_and_say_so(granary):
    target = {"RsdTarget": 1e-9, "MaxIter": 500}
    inverters = {
        "MR_INVERTER": ({"RsdMR": 1e-9, "MaxMR": 500, "MROver": 1.1}, "bicgstab", "f64"),
        "IBICGSTAB_INVERTER": ({"RsdBiCGStab": 1e-9, "MaxBiCGStab": 500}, "bicgstab", "f64"),
        "EIG_CG_INVERTER": ({"RsdCG": 1e-9, "MaxCG": 2, "Nmax": 100}, "cg", "f64"),
        "RELIABLE_CG_MP_CLOVER_INVERTER": ({**target, "Delta": 1e-3}, "cg", "f32"),
        "RICHARDSON_MP_CLOVER_INVERTER": ({**target, "MaxIter": 2, "InnerSolverParams": CG}, "bicgstab", "f32"),
        "QUDA_CLOVER_INVERTER": ({**target, "SolverType": "GCR", "CloverParams": xml(Mass=0.4, clovCoeff=1.3)},
                                 "bicgstab", "f64"),
        "QPHIX_CLOVER_INVERTER": ({**target, "SolverType": "CG", "NCores": 16}, "cg", "f64"),
        "MG_PROTO_CLOVER_INVERTER": ({"OuterSolverRsdTarget": 1e-9, "OuterSolverMaxIters": 2}, "bicgstab", "f32")}
    inline = "".join(measurements(CLOVER, xml(invType=name, **settings[0])) for name, settings in inverters.items())
    result = granary.json(*prepare(granary, inline))
    wanted = np.sum(np.abs(propagator(LINKS, CLOVER)) ** 2, axis=tuple(range(1, 8)))
    for (name, settings), line, found in zip(inverters.items(), result["warnings"], result["answer"]["propagators"],
                                             strict=True):
        assert f"{name} is done by granary's" in line and "1e-09" in line
        assert (found["solver"], found["precision"]) == settings[1:] and max(found["residuals"]) < 1.01e-9
        assert found["pion_correlator"] == pytest.approx(wanted, rel=1e-6)


def test_all_that_is_unsupported_is_named_once_before_the_field_is_read(granary):
    walls = measurements(POINT, xml(invType="MDWF_INVERTER")).replace(">WILSON<", ">DWF<")
    sequential = xml(elem=xml(Name="SEQSOURCE", NamedObject=xml(seqsource_id="sequential")))
    onwards = measurements(POINT, name="r").replace(">source</source_id>\n<prop", ">sequential</source_id>\n<prop")
    inline = (walls * 2 + measurements(POINT).replace("SIMPLE_FERMBC", "SCHROEDINGER_NONPERT_FERMBC") +
              sink("quark", "s").replace("POINT", "WALL") + sequential + onwards + xml(elem=xml(Name="BAR3PTFN")) +
              measurements(POINT).replace(">WILSON<", ">ASQTAD<"))
    words = prepare(granary, inline)
    (granary.folder / "field").write_text("no gauge field")
    message = granary.refusal(*words)
    names = ["'DWF'", "MDWF_INVERTER", "SCHROEDINGER", "WALL_SINK", "SEQSOURCE", "BAR3PTFN", "ASQTAD"]
    assert [message.count(name) for name in names] == [1] * 7 and "asks for 7 things" in message


def test_the_benchmark_times_and_checks_the_clover_operator(granary):
    for flags in [["--lattice", 6, 4, 2, 4, "--precision", "f32"], ["--lattice", 18, 2, 2, 2, "--links", 18]]:
        result = granary.json("wilson", *flags, "--clover", 1.2, "--mass", 0.5, "--no-tune", "--repeat", 1)
        assert {rate["name"]: rate["verified"] for rate in result["results"]}["wilson.clover"]
