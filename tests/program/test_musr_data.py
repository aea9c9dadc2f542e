"""Finding and reading muSR data."""

import csv
import random

import musr_files as files
import numpy as np
import pytest

COUNTS = files.simulated()
GROUPED = "fittype 0\nnorm 5\nbackgr.fit 6\nforward 1 3\ndata 110 2990\nfit 0.02 2.2"
XY = dict(parameters="1 Zero 0 0\n2 A 1 0.1\n3 B 1 0.1", theory="polynom 1 2 3", functions="",
          run="fittype 8\nxy-data 1 2\nfit 0 9")


def fitted_counts(granary, word, run=GROUPED):
    (granary.folder / "in.msr").write_text(files.msr(source=f"run MUE4 JPARC {word}", run=run, commands=""))
    answer = granary.answer("fit", "in.msr", "-o", "out.h5")
    return answer, granary.read("out.h5", "sets/0/x"), granary.read("out.h5", "sets/0/y")


@pytest.mark.parametrize("name", files.FORMATS)
def test_every_format_gives_the_same_points(granary, name):
    word, extension, writer = files.FORMATS[name]
    (granary.folder / f"run.{extension}").write_bytes(writer(COUNTS))
    answer, x, y = fitted_counts(granary, word, GROUPED + ("\nt0 100 98" if name == "wkm" else ""))
    bins = np.arange(126, 126 + len(x))
    assert len(x) in (2790, 2791) and x == pytest.approx((bins - 100) * files.BIN_NS / 1000, rel=1e-7)
    assert (y == COUNTS[0, bins] + COUNTS[2, bins - 2]).all()
    assert (answer["field"], answer["temperature"]) == pytest.approx((files.FIELD, files.TEMPERATURE))


@pytest.mark.parametrize("content", [files.mdu(COUNTS, "M3"), files.psi_bin(COUNTS, width=0, code=3)], ids=["M3", "1N"])
def test_bin_widths_from_codes(granary, content):
    (granary.folder / "run.bin").write_bytes(content)
    _, x, y = fitted_counts(granary, "PSI-BIN", "fittype 0\nnorm 5\nbackgr.fit 6\nforward 2\nfit 0 9")
    assert x == pytest.approx(np.arange(16, 3000 - 104) * 0.625e-3)
    assert (y == COUNTS[1, 120:]).all()


@pytest.mark.parametrize("word, text, columns", [
    ("ASCII", files.ASCII, "1 2"),
    ("ascii", "\ufeffdata\r\nx;y;error\r\n1;2.5;0.5\r\n;;\r\n2\t4\t0.25 % odd\r\n3 6.5 1\r\n", "1 2"),
    ("ASCII", "Results of run 7\n1,2.5,0.5\n2,4,0.25\n3,6.5,1", "1 2"),
    ("DAT", files.DAT, "1 2"),
    ("DAT", files.DAT.replace(" ", "\xa0"), "1 2"),
    ("DAT", "Scan of 3 runs in zero field\n\n" + files.DAT.replace(" ", "\t"), "t RATE"),
])
def test_tables_as_users_save_them(granary, word, text, columns):
    (granary.folder / "run.dat").write_text(text, newline="")
    (granary.folder / "in.msr").write_text(files.msr(source=f"run A B {word}", **XY).replace("1 2\nfit",
                                                                                             columns + "\nfit"))
    found = granary.answer("fit", "in.msr")["parameters"]
    assert [found["B"]["value"], found["A"]["value"]] == pytest.approx(
        np.polyfit([1, 2, 3], [2.5, 4, 6.5], 1, w=[2, 4, 1]))


@pytest.mark.parametrize("word, name, content, cause", [
    ("ASCII", "run.dat", b"DATA\n1 2,5\n2 4\n", "line 2: found '2,5', but this format takes no decimal comma"),
    ("ASCII", "run.dat", b"DATA\n1 2\n2 n/a\n", "line 3: found 'n/a'"),
    ("ASCII", "run.dat", b"DATA\n1 2 0\n2 4 1\n3 5 1\n", "x = 1 has an error of 0"),
    ("DAT", "run.dat", b"x y\n1 2\n3\n", "line 3: found 1 number(s), but line 1 has 2"),
    ("WKM", "run.nemu", files.wkm(COUNTS)[:-20], "'4' groups of '3000' channels"),
    ("PSI-BIN", "run.bin", files.psi_bin(COUNTS)[:-400], "truncated"),
    ("PSI-BIN", "run.bin", files.psi_bin(-COUNTS), "has the count -"),
    ("MUD", "run.msr", files.mud(COUNTS)[:-1], "truncated"),
    ("MUSR-ROOT", "run.root", files.musr_root(COUNTS, method=b"XZ"), "compressed as 'XZ'"),
    ("NEXUS", "run.nxs", b"\x0e\x03\x13\x01", "HDF4"),
    ("NEXUS", "run.nxs", files.nexus(COUNTS)[:-400], "truncated"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_bad_data_are_named(granary, word, name, content, cause):
    (granary.folder / name).write_bytes(content)
    (granary.folder / "in.msr").write_text(files.msr(source=f"run MUE4 B {word}", **(XY if name == "run.dat" else {})))
    assert cause in granary.refusal("fit", "in.msr")


@pytest.mark.parametrize("place, environment", [
    ("run.MDU", {}), ("RUN.MDU", {}), ("fits/run.mdu", {}), ("archive/run.mdu", {"MUSRFULLDATAPATH": "none:archive"}),
    ("archive/DATA/JPARC/MUE4/run.mdu", {"MUSRFULLDATAPATH": "archive"}), ("listed/run.mdu", {"MUSRFITPATH": "setup"}),
])
def test_data_are_found_by_musrfits_rules(granary, place, environment):
    for name, content in [("fits/in.msr", files.msr()), (place, ""),
                          ("setup/musrfit_startup.xml", "<musrfit><data_path>listed</data_path></musrfit>")]:
        (granary.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (granary.folder / name).write_text(content)
    (granary.folder / place).write_bytes(files.mdu(COUNTS))
    assert granary.answer("fit", "fits/in.msr", env={"HOME": "nowhere", **environment})["converged"]
    (granary.folder / place).unlink()
    assert "run.mdu was not found" in granary.refusal("fit", "fits/in.msr", env={"HOME": "nowhere", **environment})


def damaged(content, generator):
    if generator.random() < 0.2:
        return content[:generator.randrange(len(content))]
    result = bytearray(content)
    for _ in range(generator.choice([1, 3, 20])):
        at = generator.randrange(len(result) if generator.random() < 0.5 else min(len(result), 1100))
        result[at] = generator.choice([0, 0x7F, 0xFF, generator.randrange(256)])
    return bytes(result)


@pytest.mark.parametrize("name", [*files.FORMATS, "msr"])
def test_damaged_files_get_a_message_and_the_scan_goes_on(granary, name):
    generator = random.Random(name)
    word, extension, writer = files.FORMATS.get(name, files.FORMATS["T5"])
    data = writer(files.simulated(bins=300))
    inputs = [f"fit{k}.msr" for k in range(100)]
    for k, path in enumerate(inputs):
        text = files.msr(source=f"run{k} MUE4 PSI {word}", run=files.HISTOGRAM + "\nt0 100", commands="").encode()
        (granary.folder / path).write_bytes(damaged(text, generator) if name == "msr" and k > 0 else text)
        (granary.folder / f"run{k}.{extension}").write_bytes(data if name == "msr" or k == 0 else damaged(data,
                                                                                                          generator))
    rows = list(csv.DictReader(granary.run("fit", *inputs, "--csv", "--repeat", 1, status=2).stdout.splitlines()))
    assert [row["file"] for row in rows] == inputs and rows[0]["verified"] == "true"
    assert all(row["verified"] == "true" or row["failure"].startswith(row["file"]) for row in rows)
