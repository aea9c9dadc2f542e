"""Fields whose transform does not fit into the precision."""

import numpy as np
import pytest

NOISE = np.random.default_rng(1).uniform(size=(4, 6, 8))
SPIKE = np.pad([[[1.0]]], [(0, 7)] * 3)


@pytest.mark.parametrize("data, words, fault", [
    (1e-50 * NOISE, ["--precision", "f32"], "all are too small for f32"),
    (1e-37 * SPIKE, ["--precision", "f32", "--inverse"], "transform is too small for f32"),
    (1e38 * NOISE, ["--precision", "f32"], "too large for f32"), (1e308 * NOISE, [], "too large for f64")])
def test_overflow_and_underflow_are_refused(granary, data, words, fault):
    assert fault in granary.refusal("fft", "-i", granary.write(data=data), *words)


@pytest.mark.parametrize("scale, precision", [(1e-300, "f64"), (1e-30, "f32"), (1e35, "f32"), (0, "f32")])
def test_extreme_fields_that_fit_are_transformed(granary, scale, precision):
    result = granary.json("fft", "-i", granary.write(data=scale * NOISE), "--precision", precision, "-o", "out.h5")
    assert not result["warnings"]
    assert np.abs(granary.read("out.h5", "data") - scale * np.fft.fftn(NOISE)).max() <= 1e-4 * scale


def test_a_signal_lost_beside_its_mean_draws_a_warning(granary):
    granary.write(data=1e8 + NOISE)
    assert "subtract the mean" in granary.json("fft", "-i", "in.h5", "--precision", "f32")["warnings"][0]
    assert not granary.json("fft", "-i", "in.h5")["warnings"]
