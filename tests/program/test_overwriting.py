"""An output that replaces its input keeps all else that the input holds."""

import h5py
import numpy as np
import pytest

OVER = ["-i", "in.h5", "-o", "in.h5", "--no-tune"]
V110 = ("v110", "v110")  # h5py's own "latest" may be beyond the HDF5 that granary was built with
LAYOUTS = {
    "oldest": {}, "latest": {"libver": V110, "track_order": True},
    "user block": {"libver": V110, "userblock_size": 1024},
    "pages": {"libver": V110, "fs_strategy": "page", "fs_persist": True},
    "free space kept": {"libver": V110, "fs_strategy": "fsm", "fs_persist": True},
}


def swept_once(u):
    u = u.astype(float)
    u[1:-1, 1:-1] = (u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:]) / 4
    return u


def furnish(file, u):
    """Gives a file the field, and one of everything that could be lost."""
    field = file.create_dataset("u", data=u, chunks=(2, 3), compression="gzip", shuffle=True, maxshape=(None, 6))
    field.attrs["unit"] = "K"
    file["height"] = np.arange(len(u))
    file["height"].make_scale("height")
    field.dims[0].attach_scale(file["height"])
    file.attrs.update(title="mine", weights=[0.5, 2], subject=field.ref)
    file.create_dataset("notes/regions", data=[field.regionref[1:3, 2]], dtype=h5py.regionref_dtype)
    file.create_dataset("notes/packed", data=np.arange(100), compression="lzf")
    file["notes/type"] = np.dtype("i2")
    file["notes/loop"] = file["notes"]
    file.update(same=file["height"], soft=h5py.SoftLink("/u"), dangling=h5py.SoftLink("/absent"),
                outside=h5py.ExternalLink("other.h5", "/data"), nowhere=h5py.ExternalLink("absent.h5", "/data"))


def check_furniture(file):
    field = file["u"]
    assert (field.compression, field.shuffle, field.chunks, field.maxshape) == ("gzip", True, (2, 3), (None, 6))
    assert field.attrs["unit"] == "K" and field.dims[0]["height"] == file["height"] == file["same"]
    assert file[file["height"].attrs["REFERENCE_LIST"][0][0]] == file[file.attrs["subject"]] == field
    assert file.attrs["title"] == "mine" and list(file.attrs["weights"]) == [0.5, 2]
    region = file["notes/regions"][0]
    assert file[region] == field and np.array_equal(field[region].ravel(), field[1:3, 2])
    assert file["notes/packed"].compression == "lzf" and list(file["notes/packed"]) == list(range(100))
    assert file["notes/type"].dtype == "i2" and file["notes/loop"] == file["notes"]
    paths = [file.get(name, getlink=True).path for name in ["soft", "dangling", "outside", "nowhere"]]
    assert paths == ["/u", "/absent", "/data", "/data"] and list(file["outside"]) == [7]


@pytest.mark.parametrize("layout, dtype", [*((name, "f8") for name in LAYOUTS), ("oldest", "i4"), ("latest", ">f4")])
def test_everything_else_is_kept(granary, layout, dtype):
    path, options = granary.folder / "in.h5", LAYOUTS[layout]
    u = (np.arange(30).reshape(5, 6) ** 2).astype(dtype)
    other = (granary.folder / granary.write("other.h5", data=[7])).read_bytes()
    with h5py.File(path, "w", **options) as file:
        furnish(file, u)
        if options:
            file.attrs["huge"] = file["u"].attrs["huge"] = np.arange(20000.0)
    block = b"#" * options.get("userblock_size", 0)
    with path.open("r+b") as file:
        file.write(block)

    for _ in range(2):
        warnings = granary.json("jacobi", *OVER, "--iterations", 2, "--checkpoint-every", 1)["warnings"]
        u = swept_once(swept_once(u))
        assert not any("make way" in warning for warning in warnings)
        with h5py.File(path) as file:
            check_furniture(file)
            assert np.array_equal(file["u"], u)
            assert not options or file.attrs["huge"][-1] == file["u"].attrs["huge"][-1] == 19999
        assert path.read_bytes().startswith(block) and (granary.folder / "other.h5").read_bytes() == other

    (granary.folder / "bad.h5").write_bytes(path.read_bytes().replace(b"mine", b"mind"))
    assert "damaged" in granary.refusal("show", "bad.h5")
    with h5py.File(path, "r+") as file:
        file["later"] = np.arange(1000)
    assert granary.json("show", "in.h5")["answer"]["total_iterations"] == 4


def test_what_stands_in_the_way_is_moved_and_named(granary):
    granary.write(A=2 * np.eye(2), b=[2, 4], x=[8, 9, 10])
    with h5py.File(granary.folder / "in.h5", "r+") as file:
        file.attrs["advice"] = "wear gloves"
    warnings = granary.json("lu", *OVER)["warnings"]
    assert "what was /x is now /replaced/x" in "".join(warnings)
    assert granary.json("show", "in.h5")["warnings"] == warnings
    with h5py.File(granary.folder / "in.h5", "r+") as file:
        assert list(file["x"]) == [1, 2] and list(file["replaced/x"]) == [8, 9, 10]
        assert file["replaced"].attrs["advice"] == "wear gloves"
        file["runs/note"] = 5
    assert "what was /runs is now /replaced/runs" in granary.run("lu", *OVER).stderr
    assert granary.read("in.h5", "replaced/runs/note") == 5 and granary.json("lu", *OVER)["warnings"] == []


def test_values_under_another_name_or_in_another_file_stay(granary):
    u = np.arange(16.0).reshape(4, 4) ** 2
    other = (granary.folder / granary.write("other.h5", start=u)).read_bytes()
    for link in [h5py.SoftLink("/start"), h5py.ExternalLink("other.h5", "/start")]:
        granary.write(start=u, u=link)
        granary.run("jacobi", *OVER, "--iterations", 1)
        assert np.array_equal(granary.read("in.h5", "u"), swept_once(u))
        assert np.array_equal(granary.read("in.h5", "start"), u)
        assert (granary.folder / "other.h5").read_bytes() == other


def test_sets_keep_what_lies_beside_their_data(granary):
    granary.write(**{"sets/0/x": [1, 2], "sets/0/y": [2, 4], "sets/1/x": [3], "sets/1/y": [6], "sets/1/log": [5]})
    for _ in range(2):
        granary.run("fit", *OVER, "--model", "a*x", "--start", "a=1")
        assert granary.read("in.h5", "sets/1/log") == 5 and granary.read("in.h5", "sets/1/model") == pytest.approx(6)


def test_a_file_that_cannot_be_kept_is_refused_before_computing(granary):
    granary.write(u=np.eye(3), runs=[1, 2])
    before = (granary.folder / "in.h5").read_bytes()
    assert "has a /runs of its own" in granary.refusal("jacobi", *OVER, "--iterations", 10**15)
    assert (granary.folder / "in.h5").read_bytes() == before
