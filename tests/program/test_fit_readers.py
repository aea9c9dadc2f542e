"""A spectrum gives the same fit in every format, and a damaged one a message."""

import numpy as np
import pytest
import spectrum_files as files

CHANNELS = np.arange(80)
COUNTS = np.random.default_rng(1).poisson(90 * np.exp(-((CHANNELS - 30) / 4) ** 2 / 2) + 5)
EDGES = np.arange(81) - 0.5
PEAK = ["--model", "h*gauss(x,m,s)+b", "--start", "h=80,m=29,s=3,b=4"]
FLAT = ["--model", "a", "--start", "a=1"]


def saved(granary, name, content):
    (granary.folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return name


def centre(answer):
    return answer["parameters"]["m"]["value"]


@pytest.fixture
def wanted(granary):
    return granary.answer("fit", "-i", granary.write(counts=COUNTS, edges=EDGES), *PEAK)


def test_every_format_gives_the_same_fit(granary, wanted):
    lines = [str(count) for count in COUNTS]
    np.save(granary.folder / "a.npy", COUNTS.astype(">u2"))
    np.save(granary.folder / "table.npy", np.c_[CHANNELS, COUNTS])
    sources = [[saved(granary, "a.txt", "\n".join(lines))], ["a.npy"], ["table.npy", "--statistic", "poisson"],
               [saved(granary, "b.csv", "\ufeffCs-137, 5 min\r\n\r\nCounts;\r\n" + ";\r\n".join(lines))],
               [saved(granary, "c.csv", "name,n\n" + "".join(f"ch,{line}\n" for line in lines)), "--columns", "n"],
               [saved(granary, "a.Spe", files.spe(COUNTS))], [saved(granary, "b.SPE", files.spe(COUNTS).lower())]]
    for kind, method in zip("CSILFD", [b"ZL", b"L4", b"ZS", None, b"ZL", b"ZS"]):
        content = files.root_file(method, h=files.root_histogram(COUNTS, EDGES, kind=kind, variances=COUNTS))
        sources.append([saved(granary, f"{kind}.root", content) + (":h;1" if method else "")])
    for source in sources:
        record = granary.json("fit", "-i", *source, *PEAK)
        assert record["warnings"] == [] and record["answer"]["statistic_type"] == "poisson", source
        assert centre(record["answer"]) == pytest.approx(centre(wanted), rel=1e-9), source


@pytest.mark.parametrize("gap", ["n/a", "#DIV/0!", '"#N/A"'])
@pytest.mark.parametrize("channel", [0, 7])
def test_a_gap_in_a_single_column_shifts_no_channel(granary, gap, channel):
    cells = [gap if k == channel else str(count) for k, count in enumerate(COUNTS)]
    name = saved(granary, "a.csv", "\n".join(["counts", *cells]))
    assert f"line {channel + 2}: " in granary.refusal("fit", "-i", name, *PEAK)
    assert granary.answer("fit", "-i", name, *PEAK, "--skip-missing", "-o", "out.h5")["missing_points"] == 1
    assert granary.read("out.h5", "counts")[8:].tolist() == COUNTS[8:].tolist()


def test_a_blank_row_among_counts_is_warned_of_unless_all_are_spaced_so(granary):
    lines = [str(count) for count in COUNTS]
    assert granary.json("fit", "-i", saved(granary, "a.txt", "\n\n".join(lines)), *PEAK)["warnings"] == []
    [warning] = granary.json("fit", "-i", saved(granary, "a.txt", "\n".join([*lines[:5], "", *lines[5:]])),
                             *PEAK)["warnings"]
    assert "line 6 has no count" in warning


@pytest.mark.parametrize("text, cause", [
    ('950\n"1,077"\n990\n', "--decimal"), ("950\n1.077\n990\n", "--decimal"),
    ("1 2\n#VALUE! 3\n3 4\n", "line 2: column 1 holds '#VALUE!'")])
def test_what_could_be_misread_is_refused(granary, text, cause):
    assert cause in granary.refusal("fit", "-i", saved(granary, "a.txt", text), *FLAT)


def test_a_spe_file_has_its_first_channel_and_its_energy_scale(granary, wanted):
    name = saved(granary, "a.spe", files.spe(COUNTS, 100, "5,0 2,0E+000 1e-7"))
    flags = ["fit", "-i", name, *PEAK[:3]]
    assert centre(granary.answer(*flags, "h=80,m=129,s=3,b=4")) == pytest.approx(centre(wanted) + 100)
    energy = granary.answer(*flags, "h=80,m=264,s=6,b=4", "--calibrated")
    assert centre(energy) == pytest.approx(5 + 2 * (centre(wanted) + 100) + 1e-7 * 130 ** 2, abs=1e-4)


@pytest.mark.parametrize("content, flags, complaint", [
    (files.spe(COUNTS), ["--calibrated"], "no energy scale"),
    (files.spe(COUNTS, 0, "0 1 -0.01"), ["--calibrated"], "does not rise at channel 5"),
    (files.spe(COUNTS)[:300], [], "the channels 0 to 79 are announced, but"),
    (files.spe(COUNTS).replace("0 79", "0 99999999999"), [], "line 6: the first and the last"),
    (files.spe([1, "x", 3]), [], "line 8: found 'x'"), (files.spe([1, -2, 3]), [], "line 8 has the count -2"),
    (files.spe(COUNTS) * 2, [], "a second spectrum"), ("1\n2\n", [], "no section $DATA"),
    (files.spe(COUNTS), ["--columns", "1,2"], "are for tables")])
def test_a_bad_spe_file_is_refused(granary, content, flags, complaint):
    assert complaint in granary.refusal("fit", "-i", saved(granary, "a.spe", content), *FLAT, *flags)


def test_a_large_npy_array_is_rows_or_one_histogram(granary, wanted):
    np.save(granary.folder / "a.npy", np.asfortranarray([COUNTS] * 9))
    rows = granary.answer("fit", "-i", "a.npy", *PEAK)
    assert rows["fits"] == 9 and centre(rows) == pytest.approx(centre(wanted), abs=1e-3)
    image = granary.answer("fit", "-i", "a.npy", "--model", "h*gauss(x,m,s)+b+c*y", "--start", PEAK[3] + ",c=0")
    assert image["ndf"] == 9 * 80 - 5 and centre(image) == pytest.approx(centre(wanted))
    np.save(granary.folder / "a.npy", np.ones((2, 2, 2)))
    assert "the shape (2, 2, 2)" in granary.refusal("fit", "-i", "a.npy", *FLAT)


def test_root_histograms_of_two_dimensions_and_with_weights(granary):
    counts, edges, edges_y = COUNTS[:12].reshape(3, 4), [0, 1, 3, 7, 8], [0, 2, 4, 6]
    name = saved(granary, "a.root", files.root_file(
        image=files.root_histogram(counts, edges, edges_y),
        weighted=files.root_histogram([2.0, 0, 5], [0, 1, 2, 3], variances=[4, 0, 1]), tree=("TTree", b"")))
    granary.run("fit", "-i", name + ":image", *FLAT, "--integrate", "-o", "out.h5")
    assert [granary.read("out.h5", key).tolist() for key in ["counts", "edges", "edges_y"]] == [
        counts.tolist(), edges, edges_y]
    record = granary.json("fit", "-i", name + ":weighted", *FLAT, ranks=2)
    assert record["answer"]["parameters"]["a"]["value"] == pytest.approx(4.4)
    assert "1 of its bins" in record["warnings"][0]
    assert "It has image, weighted" in granary.refusal("fit", "-i", name, *FLAT)
    assert "there is no other" in granary.refusal("fit", "-i", name + ":other", *FLAT)
    assert "is a TTree" in granary.refusal("fit", "-i", name + ":tree", *FLAT)
    assert "would replace" in granary.refusal("fit", "-i", name + ":image", *FLAT, "-o", name)


def test_a_damaged_root_file_is_refused(granary):
    kind, body = files.root_histogram(COUNTS, EDGES)
    for content in [files.root_file(h=(kind, body))[:-9], files.root_file(b"XZ", h=(kind, body)), b"",
                    files.root_file(h=(kind, body.replace(b"\0\0\0\x50", b"\x7f\0\0\x50"))),
                    files.root_file(h=("TH2F", body))]:
        assert "a.root: " in granary.refusal("fit", "-i", saved(granary, "a.root", content) + ":h", *FLAT)


def test_a_file_of_functions_serves_formulas_and_its_output_stands_alone(granary, wanted):
    saved(granary, "f.txt",
          "My shapes\nhalf = 0.5  # of the square\nBell(m, s) = exp(-half *\n  ((x-m)/s)^2);\nUnused(a) = a")
    flags = ["fit", "-i", "in.h5", "--functions", "f.txt", "--model", "h*bell(m,s)+b", *PEAK[2:]]
    assert centre(granary.answer(*flags, "-o", "out.h5")) == pytest.approx(centre(wanted))
    assert "would replace" in granary.refusal(*flags, "-o", "f.txt")
    saved(granary, "f.txt", "\n\nBell(m, s) = exp(-(x-m)^2 s)")
    assert "f.txt: line 3: cannot read the definition of Bell" in granary.refusal(*flags)
    assert centre(granary.answer("fit", "-i", "out.h5")) == pytest.approx(centre(wanted))


def test_real_spectra_are_read_whole(granary, reference):
    for name, total, bins in [("digibase_5min_30_1.spe", None, 1024), ("nai_detector.spe", None, 1001),
                              ("uproot-hepdata-example.root:hpx", 74994, 100),
                              ("uproot-hepdata-example.root:hpxpy", 74985, 1600)]:
        granary.run("fit", "-i", reference / "spectra" / name, *FLAT, "-o", "out.h5")
        counts = granary.read("out.h5", "counts")
        if total is None:
            total = sum(map(int, (reference / "spectra" / name).read_text().split("$DATA:")[1].split()[2:2 + bins]))
        assert (counts.sum(), counts.size) == (total, bins)
