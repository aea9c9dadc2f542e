"""The HDF5 format, as h5py sees it."""

import h5py
import numpy as np
import pytest

QUICK = ["stream", "-n", 1000, "--repeat", 3]


def test_output_has_the_documented_layout(granary):
    result = granary.json(*QUICK, "-o", "out.h5")
    with h5py.File(granary.folder / "out.h5") as file:
        assert (file.attrs["format"], file.attrs["format_version"]) == ("granary", 1)
        assert file["provenance"].attrs["command_line"] == "granary stream -n 1000 --repeat 3 -o out.h5 --json"
        assert {"time", "host", "version", "commit", "compiler", "backend", "mpi"} < set(file["provenance"].attrs)
        assert {"device", "uuid", "threads", "binding"} < set(file["provenance/ranks/0"].attrs)
        for rate in result["results"]:
            run = file[f"runs/{rate['name']}/0"]
            assert list(run["seconds"]) == rate["seconds"]
            assert {key: run.attrs[key] for key in rate if key not in ("name", "seconds")}.items() < rate.items()
            assert rate["value"] == pytest.approx(rate["bytes"] / np.median(rate["seconds"]) / 1e9)
    assert granary.json("show", "out.h5") == result


@pytest.mark.parametrize("options", [
    {"dtype": ">f4"}, {"dtype": "f2"}, {"dtype": ">i2"}, {"dtype": "u8"}, {"dtype": np.longdouble},
    {"chunks": (2, 1), "compression": "gzip", "shuffle": True, "fletcher32": True},
])
def test_inputs_may_have_any_numeric_type_and_storage(granary, options):
    with h5py.File(granary.folder / "in.h5", "w") as file:
        file.create_dataset("A", data=[[1, 7], [3, 1]], **options)
    assert granary.answer("lu", "-i", "in.h5")["log10_abs_det"] == pytest.approx(np.log10(20))


def test_strings_of_fixed_length_read_like_those_of_variable_length(granary):
    result = granary.json(*QUICK, "-o", "out.h5")

    def fix(_, node):
        for key, value in list(node.attrs.items()):
            if isinstance(value, str):
                node.attrs[key] = np.bytes_(value)

    with h5py.File(granary.folder / "out.h5", "r+") as file:
        fix("/", file)
        file.visititems(fix)
    assert granary.json("show", "out.h5") == result


def test_later_format_is_refused(granary):
    granary.run("lu", "-n", 3, "-o", "out.h5")
    with h5py.File(granary.folder / "out.h5", "r+") as file:
        file.attrs["format_version"] = 2
    assert "format version 2" in granary.refusal("show", "out.h5")
    assert "format version 2" in granary.refusal("lu", "-i", "out.h5")


def test_writing_over_the_input_keeps_what_else_it_holds(granary):
    granary.write(A=np.eye(2), **{"notes/sample": [1, 2]})
    with h5py.File(granary.folder / "in.h5", "r+") as file:
        file.attrs.update(title="mine", weights=[0.5, 2])
    granary.run("lu", "-i", "in.h5", "-o", "in.h5")
    with h5py.File(granary.folder / "in.h5") as file:
        assert list(file["x"]) == [1, 1] and list(file["notes/sample"]) == [1, 2]
        assert file.attrs["title"] == "mine" and list(file.attrs["weights"]) == [0.5, 2]


def test_output_that_another_program_has_locked_is_replaced(granary):
    with h5py.File(granary.folder / "out.h5", "w"):
        granary.run(*QUICK, "-o", "out.h5")
    assert "stream.triad" in granary.run("show", "out.h5").stdout
