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
    assert re.search("near.rate .* other wins from 10000 cells +other wins from 50000 cells", text)
    assert re.search("far.rate .* other wins from 10000 cells +none in the range: base wins", text)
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


def test_roofline_shares_and_their_harmonic_mean(granary):
    files = write_two_sweeps(granary.folder)
    near = granary.json("compare", *files)["sweeps"][0]
    assert [point["share"] for point in near["roofline"]] == pytest.approx([0.5, 0.25])
    assert near["portability"] == pytest.approx(1 / 3) and near["roofline"][0]["bound"] == "memory"
    assert re.search(r"near.rate +50.0% +262144 +memory +25.0% +1048576 +memory +33.3%",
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
    assert "| =a.b | GB/s | 2.000 | 0.0% | 3.000 | 0.0% | 1.50x |" in lines
    assert lines[-1] == (r"| compiler | g++ 12 | =1+1&#124;&#60;b&#62;\*x\*&#60;/b&#62; \[a\](http&#58;//b) "
                         r"www&#46;c.org &#64;d \`e\` \# f |")
    rows = list(csv.DictReader(granary.run("compare", base, other, "--csv").stdout.splitlines()))
    assert [(row["name"], row["value"], row["speedup"]) for row in rows] == [("'=a.b", "2", "1"), ("'=a.b", "3", "1.5")]
    assert "only one of" in granary.refusal("compare", base, other, "--csv", "--markdown")
