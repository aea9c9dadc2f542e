"""Compares with AmpTools 0.16's results for the same cfg files and events."""

import json

import numpy as np
import pytest


@pytest.fixture
def folder(reference):
    if not (reference / "amplitude").is_dir():
        pytest.skip("the reference data have no folder amplitude")
    return reference / "amplitude"


@pytest.mark.parametrize("ranks", [None, 3])
@pytest.mark.parametrize("name", ["dalitz1", "dalitz3", "background", "keywords", "symmetric", "etapi"])
def test_fit_agrees_with_amptools(granary, folder, name, ranks):
    expected = json.loads((folder / "expected.json").read_text())["fits"][f"{name}.cfg"]
    answer = granary.answer("amplitude", "-c", folder / f"{name}.cfg", "--repeat", 1, "-o", "out.h5", ranks=ranks)
    assert answer["neg2lnL_start"] == pytest.approx(expected["neg2lnL_start"], rel=1e-10)
    assert answer["converged"] and answer["neg2lnL"] == pytest.approx(expected["neg2lnL_min"], abs=1e-3)
    assert answer["parameters"].keys() == expected["parameters"].keys()
    for key, (value, error) in expected["parameters"].items():
        assert answer["parameters"][key]["value"] == pytest.approx(value, abs=0.05 * error), key
        assert answer["parameters"][key]["error"] == pytest.approx(error, rel=0.03), key
    for ours, theirs in [("intensities", "acceptance_corrected"), ("detected_intensities", "detected")]:
        for key, (value, error) in expected[f"intensity_{theirs}"].items():
            assert answer[ours][key]["value"] == pytest.approx(value, abs=0.05 * error, rel=1e-10), key
            assert answer[ours][key]["error_at_fixed_shapes"] == pytest.approx(error, rel=0.03), key
    for key, value in expected["fit_fraction"].items():
        fraction = answer["fit_fractions"][key]
        assert fraction["value"] == pytest.approx(value, abs=0.05 * fraction["error"]), key
    for kind in ["generated", "accepted"] if "integrals" in expected else []:
        theirs = np.array(expected["integrals"][kind]) @ [1, 1j]
        np.testing.assert_allclose(granary.read("out.h5", f"integrals/0/{kind}"), theirs, rtol=1e-11)
