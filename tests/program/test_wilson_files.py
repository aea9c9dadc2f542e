"""Propagators in QIO's files, and gauge files whose description is faulty."""

import struct

import numpy as np
import pytest
from test_wilson import flipped
from test_wilson_actions import LINKS, POINT, prepare
from wilson_files import (averages, lime, lime_records, measurements, propagator, qio, scidac_sums, sink, spectrum,
                          stored_propagator)

HADRONS = sink("quark", "point") + spectrum([("point", "point")], BaryonP="true")


@pytest.mark.parametrize("kind, bits, ranks", [("", 64, None), ("F", 32, 4)])
def test_a_written_propagator_is_a_scidac_file_that_a_later_job_can_use(granary, kind, bits, ranks):
    words = prepare(granary, measurements(POINT) + qio("WRITE", "quark", "q.lime", kind) + HADRONS)
    (granary.folder / "q.lime").write_bytes(stored_propagator(np.zeros((2, 2, 2, 2, 4, 4, 3, 3))))
    first = granary.answer(*words, *(["-geom", 2, 1, 1, 2] if ranks else []), ranks=ranks)
    records = lime_records((granary.folder / "q.lime").read_bytes())
    assert list(records) == ["scidac-" + name for name in (
        "private-file-xml", "file-xml", "private-record-xml", "record-xml", "binary-data", "checksum")]
    values = np.frombuffer(records["scidac-binary-data"], f">c{bits // 4}").reshape(4, 2, 2, 4, 4, 4, 3, 3)
    assert np.abs(values - propagator(LINKS, POINT)).max() < (1e-11 if bits == 64 else 1e-7)
    assert "<suma>{:x}</suma><sumb>{:x}</sumb>".format(*scidac_sums(values)).encode() in records["scidac-checksum"]

    second = granary.answer(*prepare(granary, qio("READ", "quark", "q.lime") + HADRONS), ranks=ranks and 2)
    for key in ["mesons", "baryons"]:
        assert np.abs(np.subtract(second[key][0]["re"], first[key][0]["re"])).max() < (1e-14 if bits == 64 else 1e-6)
        assert second[key][0]["masses"] == [0.4, 0.4] and second[key][0]["t0"] == 3


def test_a_job_reads_what_it_has_written_and_solves_for_a_stored_source(granary):
    source, solve = measurements({**POINT, "wvf_param": 1, "wvfIntPar": 2}).split("</elem>\n", 1)
    inline = source + "</elem>" + solve + qio("WRITE_ERASE", "source", "s.lime") + qio("READ", "source", "./s.lime")
    direct, stored = granary.answer(*prepare(granary, inline + solve))["propagators"]
    assert stored["pion_correlator"] == pytest.approx(direct["pion_correlator"], rel=1e-13)


def test_a_propagator_file_that_cannot_be_used_or_would_harm_another_is_named(granary):
    sound = stored_propagator(propagator(LINKS, POINT))
    words = prepare(granary, qio("READ", "quark", "q.lime") + HADRONS)
    for data, message in [(sound[:-5000], "cut short"), (lime(LINKS), "not a propagator"), (b"text", "LIME record")]:
        (granary.folder / "q.lime").write_bytes(data)
        assert message in granary.refusal(*words)
    (granary.folder / "q.lime").write_bytes(flipped(sound, 9007))
    assert "scidac-checksum record says" in granary.json(*words, status=1)["failures"][0]
    for target in ["field", "in.xml"]:
        words = prepare(granary, measurements(POINT) + qio("WRITE", "quark", target))
        assert "would replace" in granary.refusal(*words)
    (granary.folder / "q.lime").write_bytes(sound)
    rough = measurements(POINT).replace(">1000<", ">8<") + qio("WRITE", "quark", "q.lime")
    granary.run(*prepare(granary, rough), status=1)
    assert (granary.folder / "q.lime").read_bytes() == sound and (granary.folder / "q.failed.lime").exists()


@pytest.mark.parametrize("old, new", [(b"</ildgFormat>", b"</ildgFormit>"), (b"<precision>64", b"<precision>32"),
                                      (b"<lt>4", b"<lt>8"), (b"su3gauge", b"su3_link")])
def test_a_faulty_ildg_format_is_a_warning_only_where_the_links_are_sound(granary, old, new):
    words = prepare(granary, "", "ILDG")
    faulty = lime(LINKS).replace(old, new)
    (granary.folder / "field").write_bytes(faulty)
    result = granary.json(*words)
    assert result["answer"]["plaquette"] == pytest.approx(averages(LINKS)[0], rel=1e-12)
    assert any("ildg-format" in line and "is ignored" in line for line in result["warnings"])
    (granary.folder / "field").write_bytes(faulty[:5000] + struct.pack("d", 0) + faulty[5008:])
    assert "damaged" in granary.refusal(*words)
