"""Break-even sizes, rooflines and the gate, on files whose answers are known."""

import csv
import re

import numpy as np
import pytest
from result_files import ceilings, rate, swept, write_results, write_two_sweeps


def test_break_even_with_and_without_transfers(granary):
    cpu, gpu = write_two_sweeps(granary.folder)
    for files, winner in [((cpu, gpu), 1), ((gpu, cpu), 0)]:
        near, far = (sweep["break_even"][1] for sweep in granary.json("compare", *files)["sweeps"])
        assert near["kernel"]["size"] == pytest.approx(10000) and near["kernel"]["between"] == ["8192", "16384"]
        assert near["with_transfers"]["size"] == pytest.approx(50000) and near["with_transfers"]["winner"] == winner
        assert far["with_transfers"]["size"] is None and far["with_transfers"]["winner"] == 1 - winner
        assert far["with_transfers"]["range"] == ["256", "262144"]
    text = granary.run("compare", cpu, gpu).stdout
    assert re.search("near.rate .* Accelerator wins from 10,000 cells +Accelerator wins from 50,000 cells", text)
    assert re.search(r"far.rate .* Accelerator wins from 10,000 cells +CPU \(2 threads\) wins at every size", text)
    assert not re.search(r"\bother\b", text)
    assert "level" in granary.run("compare", cpu, cpu).stdout


def test_break_even_is_the_last_crossing_and_ignores_wrong_results(granary):
    times = {10: 0.5, 100: 2, 1000: 0.5, 10000: 0.5}
    base = write_results(granary.folder / "a.h5", [swept("a.b", n, 1) for n in [*times, 100000]])
    other = write_results(granary.folder / "b.h5",
                          [swept("a.b", n, t) for n, t in times.items()] + [swept("a.b", 100000, 9, error=1.0)])
    [found] = granary.json("compare", base, other)["sweeps"]
    assert found["break_even"][1]["kernel"]["size"] == pytest.approx(10**2.5)
    single = write_results(granary.folder / "c.h5", [swept("a.b", 10, 1, precision="f32"), rate("c.d", 1)])
    double = write_results(granary.folder / "d.h5", [swept("a.b", 10, 1), rate("c.d", 1)])
    assert "precisions differ (f32, f64)" in granary.run("compare", single, double).stdout


def curve(name, rates, **more):
    """At 1000, 2000, 4000, ... cells, in GB/s."""
    return [swept(name, 1000 * 2**k, 8e-6 * 2**k / value, **more) for k, value in enumerate(rates)]


def test_speed_ups_come_from_each_machines_plateau(granary):
    """One of the CPU's curves ends in a disturbed point, and the other has a peak in its cache."""
    cpu = write_results(granary.folder / "cpu.h5", curve("a.b", [1, 7.1, 7.2, 4]) + curve("c.d", [90, 31, 30, 29.5]))
    gpu = write_results(granary.folder / "gpu.h5", curve("a.b", [1, 9, 99, 700, 708, 710]) + curve("c.d", [1, 30, 59]),
                        ranks=[{"device": "NVIDIA H100 80GB HBM3", "uuid": "GPU-1"}])
    record = granary.json("compare", cpu, gpu)
    (base, level), (cached, rising) = (sweep["plateau"] for sweep in record["sweeps"])
    assert [each["size"] for each in (base, level, cached, rising)] == ["2000", "32000", "8000", "4000"]
    assert [level["speedup"], rising["speedup"]] == pytest.approx([100, 2])
    assert rising["still_rises"] and not level["still_rises"] and base["still_falls"] and not cached["still_falls"]
    assert record["machines"] == ["CPU (2 threads)", "NVIDIA H100 80GB HBM3"]
    text = granary.run("compare", cpu, gpu).stdout
    assert "Speed-up of H100 over CPU (2 threads)" in text and "The base ran on 2 CPU threads" in text
    assert re.search(r"\na +100x .* 2000, falling +32000\nc +2.00x .* 8000 +4000, rising\n", text)
    assert "175x" not in text
    rows = csv.DictReader(granary.run("compare", cpu, gpu, "--csv").stdout.splitlines())
    assert [row["size"] for row in rows if row["on_plateau"] == "true" and row["name"] == "a.b"] == ["2000", "32000"]


def test_pinned_copies_are_measured_or_else_estimated(granary):
    def gpu(name, **more):
        copies = [rate(f"ceiling.{way}_device_{kind}", value, precision="bytes")
                  for way in ["to", "from"] for kind, value in [("pinned", 50), ("pageable", 5)]]
        points = [swept("a.b", n, 1e-3, 1e-5 + n / 5e9, input_bytes=n / 2, output_bytes=n / 2) for n in (1, 10**8)]
        return write_results(granary.folder / name, copies + points, ranks=[{"device": "G", "uuid": "GPU-1"}], **more)

    cpu = write_results(granary.folder / "cpu.h5", [swept("a.b", n, n * 1e-9) for n in (1, 10**8)])
    timed = gpu("new.h5", answer={"pinned_transfer_seconds": {"a.b": {"1": 1e-5, "100000000": 3e-3}}})
    for name, seconds, estimated in [(timed, 3e-3, False), (gpu("old.h5"), 2.01e-3, True)]:
        [sweep] = granary.json("compare", cpu, name)["sweeps"]
        plateau, sizes = sweep["plateau"][1], sweep["break_even"][1]
        assert plateau["speedup_with_pinned_transfers"] == pytest.approx(0.1 / (1e-3 + seconds))
        assert plateau["speedup_with_transfers"] == pytest.approx(0.1 / 21.01e-3)
        assert sizes["kernel"]["size"] < sizes["with_pinned_transfers"]["size"] < sizes["with_transfers"]["size"]
        text = granary.run("compare", cpu, name).stdout
        assert "50 GB/s from pinned memory, and at 5 GB/s from pageable" in text
        assert ("estimated" in text) == plateau["pinned_is_estimated"] == estimated


def test_cost_and_energy_of_each_result(granary):
    cpu = write_results(granary.folder / "cpu.h5", curve("a.b", [10], watts=100.0, rank=0)
                        + curve("a.b", [10], watts=100.0, rank=1), ranks=[{}] * 2)
    gpu = write_results(granary.folder / "gpu.h5", curve("a.b", [400], watts=500.0, transfer=1e-6))
    priced = ["compare", cpu, gpu, "--price-per-hour", "0.72,3.6"]
    base, other = granary.json(*priced)["rates"][0]["figures"]
    assert [base["cost_of_work"], other["cost_of_work"]] == pytest.approx([10, 2.5])
    assert [base["cost_of_job"], other["cost_of_job"]] == pytest.approx([8e-7 * 1e-4, 1.02e-6 * 1e-3])
    text = granary.run(*priced).stdout
    assert re.search("a.b +million GB +10.00 +2.500 +4.00x", text)
    assert re.search("per joule +for the price .*\na +40.0x .* 8.00x +4.00x", text)
    assert "cost" not in granary.run("compare", cpu, gpu, "--json").stdout
    for prices, complaint in [("1", "1 price(s) for 2 file(s)"), ("1,0", "above 0"), ("1,$2", "$2")]:
        assert complaint in granary.refusal("compare", cpu, gpu, "--price-per-hour", prices)


def test_roofline_shares_and_their_harmonic_mean(granary):
    files = write_two_sweeps(granary.folder)
    near = granary.json("compare", *files)["sweeps"][0]
    assert [point["share"] for point in near["roofline"]] == pytest.approx([0.5, 0.25])
    assert near["portability"] == pytest.approx(1 / 3) and near["roofline"][0]["bound"] == "memory"
    assert re.search(r"near.rate +50.0% +2\^18 +memory +25.0% +2\^20 +memory +33.3%",
                     granary.run("compare", *files).stdout)

    def machine(name, **attributes):
        rates = [*ceilings(1000, 10), rate("ceiling.product", 20), swept("a.b", 10**9, 0.2, **attributes)]
        return write_results(granary.folder / name, rates, ranks=[{}] * (2 if name == "two.h5" else 1))

    others = [machine("product.h5", matrix_product=1), machine("two.h5"), machine("wrong.h5", error=1.0)]
    [found] = granary.json("compare", machine("plain.h5"), *others)["sweeps"]
    assert [point["share"] for point in found["roofline"]] == pytest.approx([0.5, 0.25, 0.25, 0])
    assert found["roofline"][0]["bound"] == "arithmetic" and found["portability"] == 0


@pytest.mark.parametrize("samples", [3, 10, 100])
def test_gate_passes_twenty_repeats_and_fails_a_slowdown(granary, samples):
    random = np.random.default_rng(samples)

    def measured(name, speed):
        # 2% of scatter, and now and then a sample that something has disturbed.
        seconds = [random.lognormal(0, 0.02, samples) / speed for _ in range(5)]
        seconds[random.integers(5)][0] *= 2
        return write_results(granary.folder / name,
                             [rate(f"k.r{k}", 1 / np.median(s), seconds=s) for k, s in enumerate(seconds)])

    base = measured("base.h5", 1)
    assert not granary.run("compare", base, *(measured(f"{k}.h5", 1) for k in range(20)), "--fail-below", 0.95).stderr
    slow = granary.run("compare", base, measured("slow.h5", 0.8), "--fail-below", 0.95, status=1)
    assert len(re.findall(r"k.r\d is at 0.[78]", slow.stderr)) == 5


def test_gate_allows_for_the_rounds_of_a_burn_in(granary):
    base = write_results(granary.folder / "base.h5", [rate("a.b", value) for value in [100, 80, 120, 101, 99]])
    done = granary.run("compare", base, write_results(granary.folder / "a.h5", [rate("a.b", 78)]), "--fail-below", 0.95)
    assert "noise could hide a further drop of over 15% in a.b" in done.stderr
    granary.run("compare", base, write_results(granary.folder / "b.h5", [rate("a.b", 74)]), "--fail-below", 0.95,
                status=1)


def test_gate_names_what_is_missing_or_wrong_and_what_has_changed(granary):
    base = write_results(granary.folder / "base.h5", [rate("a.gone", 1), rate("a.wrong", 1), rate("a.same", 1)],
                         ranks=[{"driver": "550"}], time="yesterday")
    new = write_results(granary.folder / "new.h5",
                        [rate("a.wrong", 1, error=np.nan), rate("a.same", 1), rate("a.new", 1, error=1.0)],
                        ranks=[{"driver": "570", "threads": "1"}], compiler="g++ 13", time="today")
    done = granary.run("compare", base, new, "--fail-below", 0.95, status=1)
    assert re.findall(r"(a\.\w+) is (\w+)", done.stderr) == [
        ("a.gone", "missing"), ("a.wrong", "unverified"), ("a.new", "unverified")]
    assert "differs from the base's in: driver, threads, compiler\n" in done.stderr
    assert re.search("driver +550 +570", done.stdout) and "today" not in done.stdout
    assert granary.json("compare", base, new)["differences"]["compiler"] == ["g++ 12", "g++ 13"]


def test_gate_excuses_only_the_sizes_that_a_sweep_did_not_reach(granary):
    def sweep(name, sizes):
        return write_results(granary.folder / name, ceilings(1, 1) + [swept("a.b", n, n) for n in sizes])

    base = sweep("base.h5", [1, 2, 4])
    granary.run("compare", base, sweep("short.h5", [1, 2]), "--fail-below", 0.95)
    for sizes in [[1, 4], []]:
        assert "missing" in granary.run("compare", base, sweep("new.h5", sizes), "--fail-below", 0.95, status=1).stderr


def test_a_wrong_point_a_failed_kernel_and_a_wrong_base_never_pass_unseen(granary):
    def sweep(name, wrong=None, sizes=(10, 100, 1000), **more):
        points = [swept("a.b", n, 1e-6, error=float(n == wrong)) for n in sizes]
        return write_results(granary.folder / name, ceilings(16, 100) + points, **more)

    good, bad = sweep("good.h5"), sweep("bad.h5", wrong=100)
    assert granary.json("compare", good, bad)["sweeps"][0]["portability"] == 0
    assert re.search("a.b +100 .*FAILED", granary.run("compare", good, bad).stdout)
    assert "unverified in the base" in granary.run("compare", bad, good, "--fail-below", 0.95, status=1).stderr
    cut = sweep("cut.h5", sizes=[10], answer={"ended_by": {"a": "failure"}})
    assert "ended in a failure" in granary.run("compare", good, cut, "--fail-below", 0.95, status=1).stderr


def test_a_run_meets_the_nearest_size_of_a_sweep(granary):
    sweep = write_results(granary.folder / "sweep.h5", [swept("a.b", n, 1) for n in (10, 100, 1000)])
    run = write_results(granary.folder / "run.h5", [rate("a.b", 1, size=120)])
    assert "has size 100, not 120" in granary.run("compare", run, sweep).stdout
    assert "has size 120, not 100" in granary.run("compare", sweep, run).stdout


def test_text_stays_text_in_markdown_and_csv(granary):
    nasty = "=1+1|<b>*x*</b> [a](http://b) www.c.org @d `e`\n# f"
    base = write_results(granary.folder / "a.h5", [rate("=a.b", 2)])
    other = write_results(granary.folder / "b.h5", [rate("=a.b", 3)], compiler=nasty)
    lines = granary.run("compare", base, other, "--markdown").stdout.splitlines()
    assert "| =a.b | 1000 | f64 | GB/s | 2.000 | - | 3.000 | - | 1.50x |" in lines
    assert lines[-1] == (r"| compiler | g++ 12 | =1+1&#124;&#60;b&#62;\*x\*&#60;/b&#62; \[a\](http&#58;//b) "
                         r"www&#46;c.org &#64;d \`e\` \# f |")
    rows = list(csv.DictReader(granary.run("compare", base, other, "--csv").stdout.splitlines()))
    assert [(row["name"], row["value"], row["speedup"]) for row in rows] == [("'=a.b", "2", "1"), ("'=a.b", "3", "1.5")]
    assert "only one of" in granary.refusal("compare", base, other, "--csv", "--markdown")
