"""Ranks, nodes' totals and energy in the output of `show`, `compare` and `report`."""

import csv
import re

import manual
import pytest
from result_files import gpus, of_ranks, rate, write_results


def csv_rows(granary, *words):
    return list(csv.DictReader(granary.run(*words, "--csv").stdout.splitlines()))


def test_node_totals_sum_only_what_ranks_measure_alone(granary):
    others = [*of_ranks("link.ring", [5] * 4), *of_ranks("pingpong.host", [5] * 4), rate("a.joint", 7),
              *of_ranks("a.latency", [2] * 4, unit="us")]
    base = write_results(granary.folder / "a.h5", of_ranks("a.b", [1, [1, 2, 9], 3, 4]) + others, ranks=gpus(4, 2))
    result = granary.json("show", base)
    assert len(result["results"]) == 19
    assert [(each["name"], each["host"], each["ranks"], each["value"]) for each in result["node_totals"]] == [
        ("a.b", "node0", 2, 3), ("a.b", "node1", 2, 7)]
    assert [row["node_total"] for row in csv_rows(granary, "show", base)] == ["3"] * 4 + ["7"] * 2 + [""] * 13
    text = granary.run("show", base).stdout
    assert "that single rank's" in text and re.search("node1 +2 +a.b +7.000 +GB/s", text)

    other = write_results(granary.folder / "b.h5", of_ranks("a.b", [2.5] * 4) + others, ranks=gpus(4))
    text = granary.run("compare", base, other).stdout
    assert re.search("a.b +1000 +f64 +GB/s +one rank ", text) and re.search("a.joint .* GB/s +all ranks ", text)
    assert re.search(r"a.b +1000 +f64 +GB/s +5.000 +3.000 +node0 +10.00 +2.00x", text)
    first, second = granary.json("compare", base, other)["rates"][0]["figures"]
    assert (first["of"], first["lowest"]["rank"], first["node_total"], second["node_total"]) == ("one rank", 0, 5, 10)
    assert [row["node_total"] for row in csv_rows(granary, "compare", base, other)[:3]] == ["5", "10", ""]
    granary.run("report", base, other)
    page = (granary.folder / "report.html").read_text()
    assert "Node totals" in page and ">one rank<" in page


def test_many_ranks_have_a_row_for_each_rate(granary):
    rates = of_ranks("a.b", [10] * 13 + [1] + [10] * 25 + [12]) + of_ranks("a.c", [10] * 40)
    rates[-2]["error"] = 1.0
    text = granary.run("show", write_results(granary.folder / "a.h5", rates, ranks=gpus(40))).stdout
    assert re.findall("^a.b .*", text, re.M)[0].split()[:7] == ["a.b", "each", "10.00", "GB/s", "1.000", "13", "12.00"]
    assert text.count("a.b") == 2 and re.search("a.c .*FAILED on rank 38\n", text)
    assert re.search("10 +a.b +40.00 +GB/s +31.00 +node3 +42.00", text)
    assert re.search("10 +a.c +- +GB/s +- +node9", text)


def test_csv_says_where_and_when(granary):
    ranks = [{"host": "=a", "uuid": "GPU-1"}, {"host": "b"}]
    rates = [rate("a.b", 1, rank=0, start_time="noon"), rate("a.c", 1)]
    rows = csv_rows(granary, "show", write_results(granary.folder / "a.h5", rates, ranks=ranks, time="today"))
    assert [[row[key] for key in ["host", "device", "time", "uuid", "watts"]] for row in rows] == [
        ["'=a", "CPU", "noon", "GPU-1", ""], ["", "CPU", "today", "", ""]]
    [row] = csv_rows(granary, "show", write_results(granary.folder / "b.h5", rates[:1], answer={"time": 2.5}))
    assert list(row)[11:16] == ["tolerance", "time", "host", "device", "rate.time"]
    assert (row["time"], row["rate.time"]) == ("2.5", "noon")


def test_energy(granary):
    rounds = [rate("a.b", 600 / seconds, seconds=[seconds], watts=watts)
              for seconds, watts in [(1, 90), (3, 50), (2, 60)]]
    base = write_results(granary.folder / "a.h5", [*rounds, rate("a.c", 1)])
    results = granary.json("show", base)["results"]
    assert [(each["watts"], each["joules"]) for each in results] == [(90, 90), (50, 150), (60, 120), (None, None)]
    assert [row["joules"] for row in csv_rows(granary, "show", base)] == ["90", "150", "120", ""]
    text = granary.run("show", base).stdout
    assert re.search("a.b +300.0 .* yes +60.00 +120.0 +5.000 GB/J\n", text)
    manual.assert_shows(manual.Step("show", ["...", "name rate unit spread size precision verified",
                                             "a.b 1 GB/s 0% 1000 f64 yes", "..."]), text)

    other = write_results(granary.folder / "b.h5", [rate("a.b", 3000, watts=200.0), rate("a.c", 1)])
    assert re.search("a.b .* GB/J +5.000 +60.00 +15.00 +200.0 +3.00x\n\n?$", granary.run("compare", base, other).stdout)
    assert "| f64 | GB/J | 5.000 |" in granary.run("compare", base, other, "--markdown").stdout
    row = csv_rows(granary, "compare", base, other)[1]
    assert (row["work_per_joule"], row["per_joule_unit"], row["per_joule_ratio"]) == ("15", "GB/J", "3")
    known, unknown = (each["figures"][1] for each in granary.json("compare", base, other)["rates"])
    assert known["per_joule_ratio"] == pytest.approx(3) and unknown["work_per_joule"] is None

    plain = write_results(granary.folder / "c.h5", [rate("a.b", 1)])
    for flags in [[], ["--markdown"], ["--csv"], ["--json"]]:
        assert "joule" not in granary.run("compare", plain, plain, *flags).stdout
