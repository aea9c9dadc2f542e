"""Measured muSR data and musrfit's results for them, which are not part of the project."""

import json
import math
import re

import musr_files as files
import pytest


@pytest.fixture
def cases(reference):
    return json.loads((reference / "musr/expected.json").read_text())["cases"]


def differs(case):
    return sorted({"Q5", "Q6", "Q9"} & set(case["quirks"]))


def test_fits_agree_with_musrfit(granary, reference, cases):
    found = granary.answer("fit", *(reference / "musr" / case["msr"] for case in cases.values()))["files"]
    for (name, case), answer in zip(cases.items(), found):
        likelihood = ["Q3"] if "Q3" in case["quirks"] else []
        assert [line[:2] for line in answer["differences"]] == likelihood + differs(case), name
        assert answer["converged"] and answer["ndf"] == case["ndf"], name
        if differs(case) not in ([], ["Q9"]):
            continue
        assert answer["statistic"] == pytest.approx(case["statistic"], abs=0.1 if differs(case) else 0.001), name
        for key, theirs in case["params"].items():
            ours = answer["parameters"][key]
            assert (ours["fixed"], ours["at_limit"]) == (theirs.get("fixed", False), theirs.get("at_limit", False))
            assert abs(ours["value"] - theirs["value"]) <= 0.05 * theirs["error"], (name, key)
            for kind in {"error", "minos_lower", "minos_upper"} & set(theirs) if not ours["at_limit"] else []:
                assert ours[kind] == pytest.approx(theirs[kind] * math.sqrt(2 if likelihood else 1), rel=0.03), (name,
                                                                                                                 key)


def test_statistics_at_the_start_agree(granary, reference, cases):
    same = {name: case for name, case in cases.items() if not differs(case)}
    for case in same.values():
        text = (reference / "musr" / case["msr"]).read_text()
        (granary.folder / case["msr"]).write_text(re.sub(r"(?m)^(MIN|HESSE|FIX|RELEASE|FIT_RANGE).*", "", text))
    found = granary.answer("fit", *(case["msr"] for case in same.values()),
                           env={"MUSRFULLDATAPATH": str(reference / "musr")})["files"]
    for (name, case), answer in zip(same.items(), found):
        assert answer["statistic"] == pytest.approx(case["statistic_at_start"],
                                                    rel=1e-6 if "kt" in name else 1e-9), name


def test_every_theory_function_has_its_values(granary, reference):
    """The device sums the squared deviations. The values have ten digits, but those of the dynamic Kubo-Toyabe
    functions are themselves up to 3.6e-7 from the converged solution, which test_musr_fits.py computes."""
    table = json.loads((reference / "musr/theory_values.json").read_text())
    assert len(table["functions"]) == 29
    inputs = []
    for name, function in table["functions"].items():
        for k, entry in enumerate(function["sets"]):
            points = zip(table["times_us"], entry.get("exact", entry["musrfit"]))
            unit = 5e-7 if name in ("dynGssKTLF", "dynExpKTLF") else 2e-10
            rows = [f"{t} {y!r} {unit * max(1, abs(y))}\n" for t, y in points]
            (granary.folder / f"{name}{k}.dat").write_text("".join(rows))
            numbers = [str(n + 1) for n in range(len(entry["params"]))]
            inputs.append(f"{name}{k}.msr")
            (granary.folder / inputs[-1]).write_text(files.msr(
                parameters="\n".join(f"{n} P{n} {value} 0" for n, value in zip(numbers, entry["params"])),
                theory=" ".join([function["abbreviation"] if k == 1 else name, *numbers]), functions="", commands="",
                source=f"{name}{k} A B ASCII", run="fittype 8\nxy-data 1 2\nfit 0 10"))
    found = granary.answer("fit", *inputs, "--repeat", 1)["files"]
    assert {file["file"]: file["statistic"] for file in found if not (file["ndf"] == 8 and file["statistic"] < 1)} == {}
