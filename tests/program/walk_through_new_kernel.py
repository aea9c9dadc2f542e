"""Follows docs/add-a-kernel.md. ci/check-new-kernel runs this, in a copy of the source that it names in a variable."""

import os
from pathlib import Path

import h5py
import manual

COPY = Path(os.environ["GRANARY_WALK_THROUGH_COPY"])
PAGE = COPY / "docs/add-a-kernel.md"


def test_the_quoted_code_is_the_examples():
    source = "".join("".join(path.read_text().split()) for path in (COPY / "examples/new-kernel").rglob("*.cpp"))
    quoted = manual.blocks(PAGE, "cpp")
    assert quoted and all("".join(code.split()) in source for _, code in quoted)


def test_the_new_kernel_runs_alone_and_in_the_suite(tmp_path):
    for step in manual.steps(PAGE):
        manual.follow(step, COPY, {**os.environ, "GRANARY_TUNE_DIR": str(tmp_path)})
    with h5py.File(COPY / "results.h5") as file:
        assert file["runs/quadrature.points/0"].attrs["verified"] == 1
