"""Solves that diverge, stall, crawl or are stopped by a signal."""

import json
import os
import re
import signal
import subprocess
from xml.etree import ElementTree

import numpy as np
import pytest
from test_checkpoints import last_rank
from wilson_files import (BICGSTAB, CG, QUDA, chroma_input, measurements, nersc, propagator, random_links, read_hadrons,
                          sink, spectrum)

EXTENTS = [4, 2, 2, 4]
LINKS = random_links(EXTENTS)
HEAVY = {"t_srce": [0, 0, 0, 0], "mass": 1, "boundary": [1, 1, 1, -1]}
# Far beyond the critical mass. BiCGStab's residual stays above the first for over a thousand iterations.
SLOW = {**HEAVY, "mass": -2.6}
# On the unit field, a constant spinor is a zero mode of this one.
MASSLESS = {**HEAVY, "mass": 0, "boundary": [1, 1, 1, 1]}


def prepare(granary, inline, kind="NERSC", extents=EXTENTS):
    inline = inline.replace(">1000<", ">100000<")
    (granary.folder / "in.xml").write_text(chroma_input(extents, inline, kind, "field" if kind == "NERSC" else "none"))
    (granary.folder / "field").write_bytes(nersc(LINKS))
    return ["wilson", "-i", "in.xml", "--no-tune"]


def with_mesons(case, inverter, name):
    return measurements(case, inverter, name) + sink(name, name + "s") + spectrum([[name + "s"] * 2], name + ".xml")


@pytest.mark.parametrize("inverter, most", [(BICGSTAB, 2000), (CG, 100), (QUDA, 20_000)], ids=["f64", "cg", "f32"])
def test_a_singular_operator_ends_early_and_takes_only_its_own_results_with_it(granary, inverter, most):
    words = prepare(granary, with_mesons(MASSLESS, inverter, "bad") + with_mesons(HEAVY, inverter, "good"), "UNIT")
    result = granary.json(*words, "--sides", 1, "-o", "out.xml", "--propagator", "p.h5", status=1)
    bad, good = result["answer"]["propagators"]
    assert bad["ending"] in ("diverged", "stalled") and sum(bad["iterations"]) < most
    assert f"the solver {bad['ending']}" in result["failures"][0]
    assert any("bad.xml is not written" in failure for failure in result["failures"])
    assert "more iterations" not in str(result)
    assert bad["pion_correlator"] == [] and not (granary.folder / "bad.xml").exists()
    assert len(ElementTree.parse(granary.folder / "out.xml").findall(".//prop_corr")) == 1
    with pytest.raises(KeyError):
        granary.read("p.h5", "propagators/0/values")
    assert good["ending"] == "converged" and (granary.folder / "good.xml").exists()


def test_a_slow_solve_is_left_to_converge(granary):
    answer = granary.answer(*prepare(granary, measurements(SLOW)), "--tolerance", 1e-8)
    assert max(answer["iterations"]) > 2000
    wanted = np.sum(np.abs(propagator(LINKS, SLOW)) ** 2, axis=tuple(range(1, 8)))
    assert answer["pion_correlator"] == pytest.approx(wanted, rel=1e-5)


def test_the_advice_fits_the_reason(granary):
    for inverter, advice in [(CG.replace("1000", "8"), "Allow more iterations"),
                             (BICGSTAB.replace("1e-12", "1e-20"), "ask for a larger tolerance")]:
        result = granary.json(*prepare(granary, measurements(HEAVY, inverter)), status=1)
        assert advice in result["failures"][0] and len(result["answer"]["pion_correlator"]) == 4


def test_slices_that_the_tolerance_does_not_reach_are_named(granary):
    words = prepare(granary, measurements({**HEAVY, "mass": 3}), "UNIT", [2, 2, 2, 32])
    rough, fine = (granary.json(*words, "--tolerance", tolerance) for tolerance in (1e-6, 1e-14))
    assert fine["warnings"] == []
    first, last = map(int, re.search(r"at t = (\d+) to (\d+)\.", rough["warnings"][0]).groups())
    errors = np.abs(np.divide(rough["answer"]["pion_correlator"], fine["answer"]["pion_correlator"]) - 1)
    wrong = np.flatnonzero(errors > 0.01)
    assert wrong[0] - 3 <= first <= wrong[0] and wrong[-1] <= last <= wrong[-1] + 3


@pytest.mark.parametrize("ranks, number", [(None, signal.SIGTERM), (None, signal.SIGINT), (2, signal.SIGUSR1)])
def test_a_log_tells_the_progress_and_a_signal_keeps_what_is_finished(granary, ranks, number):
    # The later propagators log far more than a pipe holds, so the job cannot end before the signal.
    inline = with_mesons(HEAVY, BICGSTAB, "first") + measurements(SLOW, name="slow") * 5
    words = prepare(granary, inline + with_mesons(HEAVY, BICGSTAB, "last"))
    command = granary.command(*words, "--json", "-o", "out.xml", "--propagator", "p.h5", ranks=ranks)
    progress = r"\d+% solving slow \(propagator 2 of 7\), iteration \d+, residual \d\.\de.\d+; about \d+ \w+ left"
    with subprocess.Popen(command, cwd=granary.folder, env={**granary.environment, "GRANARY_PROGRESS_SECONDS": "0"},
                          stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as job:
        assert any(re.search(progress, line) for line in job.stderr)
        os.kill(last_rank(job.pid), number)
        result = json.loads(job.communicate(timeout=120)[0])
    assert job.returncode == 128 + number
    [failure] = result["failures"]
    assert failure.startswith(f"stopped by {number.name}. Kept: the propagator first, the HADRON_SPECTRUM on line")
    assert result["answer"]["unfinished"][-2:] == ["slow", "last"] and result["answer"]["converged"] is False
    assert np.abs(granary.read("p.h5", "propagators/0/values") - propagator(LINKS, HEAVY)).max() < 1e-11
    assert ElementTree.parse(granary.folder / "out.xml").findtext("Outcome/failure") == failure
    pion = read_hadrons(ElementTree.parse(granary.folder / "first.xml").find(".//Point_Point_Wilson_Mesons"))[1][15, 0]
    assert pion == pytest.approx(result["answer"]["pion_correlator"]) and not (granary.folder / "last.xml").exists()
