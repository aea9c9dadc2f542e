"""What the gate says of single ranks and late rounds. tests/apps/gate_test.cpp has its statistics."""

import re

import pytest
from result_files import ceilings, gpus, of_ranks, rate, swept, write_results


@pytest.fixture
def gate(granary):
    def judge(base, new, base_ranks, new_ranks=None, *, ratio=0.95, expect):
        """`expect` has the kind, rate and rank of each failure."""
        write_results(granary.folder / "base.h5", base, ranks=base_ranks)
        write_results(granary.folder / "new.h5", new, ranks=new_ranks or base_ranks)
        result = granary.json("compare", "base.h5", "new.h5", "--fail-below", ratio, status=1 if expect else 0)["gate"]
        assert (result["passed"], result["ratio"]) == (not expect, ratio)
        assert sorted((each["kind"], each["rate"], each["rank"]) for each in result["failures"]) == sorted(expect)
        return result["failures"]
    return judge


def failed(granary, *flags):
    return granary.run("compare", "base.h5", "new.h5", "--fail-below", 0.95, *flags, status=1)


def test_slow_gpus_are_named_in_every_form(granary, gate):
    slow = [1, 4, 6]
    first, *_ = gate(of_ranks("a.b", [100] * 8), of_ranks("a.b", [10 if k in slow else 100 for k in range(8)]), gpus(8),
                     expect=[("slow", "a.b", k) for k in slow])
    assert {key: first[key] for key in ["file", "host", "device", "uuid", "value", "base", "ratio"]} == {
        "file": 1, "host": "node0", "device": "Accelerator", "uuid": "GPU-node-1", "value": 10, "base": 100,
        "ratio": 0.1}
    done = failed(granary)
    assert re.findall(r"a.b is at 0.100 of the base on rank (\d) \((\w+), Accelerator", done.stderr) == [
        ("1", "node0"), ("4", "node1"), ("6", "node1")]
    assert re.search("a.b .* one rank .* FAILED: 0.10x on rank 1; 3 ranks fail", done.stdout)
    markdown = failed(granary, "--markdown").stdout
    assert markdown.startswith("**The gate at 0.95 FAILED") and "rank 6 (node1" in markdown
    assert granary.json("compare", "base.h5", "new.h5")["gate"] is None


def test_missing_ranks_rates_and_rounds(granary, gate):
    base = of_ranks("a.b", [1] * 8) + of_ranks("a.c", [1] * 8)
    for ranks in [gpus(8)[:2] + gpus(8)[3:], gpus(12)[:2] + gpus(12)[3:]]:
        [lost] = gate(base, of_ranks("a.b", [1] * len(ranks)) + of_ranks("a.c", [1] * len(ranks)), gpus(8), ranks,
                      expect=[("missing_rank", None, 2)])
        assert lost["message"] == "the base's rank 2 (node0, Accelerator, GPU-node-2) is missing"
    gate(base, of_ranks("a.b", [1] * 12) + of_ranks("a.c", [1] * 5 + [None] + [1] * 6), gpus(8), gpus(12),
         expect=[("missing", "a.c", 5)])
    assert "a.c is missing on rank 5 (node1, Accelerator" in failed(granary).stderr
    gate(of_ranks("a.b", [1, 1]), of_ranks("a.b", [[1] * 9, [1] * 3]), gpus(2), expect=[("missing_rounds", "a.b", 1)])
    gate(of_ranks("a.b", [1, 1]), [rate("a.b", 0.5, rank=0), rate("a.b", 1, rank=1, error=1.0)], gpus(2),
         expect=[("slow", "a.b", 0), ("unverified", "a.b", 1)])


@pytest.mark.parametrize("late, kind", [(17, "slow"), (4, "late"), (1, None)])
def test_late_rounds(granary, gate, late, kind):
    sound, sagging = [100] * 20, [100] * (20 - late) + [40] * late
    gate([rate("a.b", v) for v in sound], [rate("a.b", v) for v in sagging], gpus(1),
         expect=[(kind, "a.b", -1)] if kind else [])
    gate(of_ranks("a.b", [sound] * 3), of_ranks("a.b", [sound, sagging, sound]), gpus(3),
         expect=[(kind, "a.b", 1)] if kind else [])
    if kind == "late":
        done = failed(granary)
        assert "a.b is at 0.400 of the base in the last 4 rounds on rank 1 (node0" in done.stderr
        assert "FAILED: 0.40x in the last 4 rounds on rank 1" in done.stdout


def test_samples_are_rounds_only_if_they_took_long(gate):
    for seconds, expected in [(1, [("late", "a.b", -1)]), (1e-3, [])]:
        gate([rate("a.b", 1, seconds=[seconds] * 20)], [rate("a.b", 1, seconds=[seconds] * 16 + [3 * seconds] * 4)],
             gpus(1), expect=expected)


def test_links_of_unequal_speed(gate):
    def links(*values):
        return of_ranks("pingpong.host", values)

    gate(links(5, 5), links(5, 0.02), gpus(4), expect=[("slow", "pingpong.host", 1)])
    gate(links(5, 5), links(5), gpus(4), expect=[("missing", "pingpong.host", 1)])
    base = links(50, 50, 5, 5)
    gate(base, links(5, 5, 50, 50), gpus(8), expect=[("slow", "pingpong.host", 0), ("slow", "pingpong.host", 1)])
    gate(base, links(5, 50, 5, 50), gpus(8), gpus(8)[::-1], expect=[])
    gate(base, links(5, 0.02, 5, 50), gpus(8), gpus(8, hosts="other"), expect=[("slow", "pingpong.host", 1)])


def test_ranks_are_known_by_host_and_device(gate):
    old, new = {"host": "a", "device": "Old"}, {"host": "b", "device": "New"}
    base = of_ranks("a.b", [10, 100])
    gate(base, of_ranks("a.b", [100, 10]), [old, new], [new, old], ratio=0.99, expect=[])
    gate(base, of_ranks("a.b", [100, 10]), [old, new], expect=[("slow", "a.b", 1)])
    elsewhere = [{**own, "host": f"c{k}"} for k, own in enumerate([old, old, new, old, new])]
    gate(base, of_ranks("a.b", [10, 10, 100, 10, 50]), [old, new], elsewhere, expect=[("slow", "a.b", 4)])
    # Each rank's free memory may set its size.
    gate(base, [rate("a.b", 10, size=7, rank=0), rate("a.b", 100, size=9, rank=1)], [old, new], expect=[])


def test_rates_of_all_ranks_together(granary, gate):
    base = [rate("a.b", 10), rate("collective.allreduce", 10)]
    slower = [rate("a.b", 5), rate("collective.allreduce", 5)]
    gate(base, slower, gpus(4), expect=[("slow", "a.b", -1), ("slow", "collective.allreduce", -1)])
    gate(base, slower, gpus(4), gpus(8), expect=[("slow", "a.b", -1)])
    done = failed(granary)
    assert "on all ranks together" in done.stderr and "leaves out collective.allreduce" in done.stderr
    assert "8 × Accelerator has 8 ranks, not 4" in done.stdout


def test_a_stopped_run_fails_and_as_a_base_gets_a_warning(granary):
    words = ["run", "--size", "small", "--only", "nbody", "--no-tune", "--repeat", 1]
    granary.stopped(*words, "--duration", "1h", "-o", "new.h5", at="round 2")
    granary.run(*words, "-o", "base.h5")
    done = granary.run("compare", "base.h5", "new.h5", "--fail-below", 1e-6, status=1)
    assert "new.h5: its run failed: stopped by SIGTERM" in done.stderr
    assert "the base's own run failed" in granary.run("compare", "new.h5", "base.h5", "--fail-below", 1e-6).stderr


def test_the_message_fits_on_a_screen(granary, gate):
    names = ["a.b", "a.c"]
    gate([each for name in names for each in of_ranks(name, [100] * 100)],
         [each for name in names for each in of_ranks(name, [50] * 77 + [10] + [50] * 22)], gpus(100),
         expect=[("slow", name, k) for name in names for k in range(100)])
    done = failed(granary)
    lines = done.stderr.splitlines()
    assert len(lines) + len(done.stdout.splitlines()) < 30 and "rank 77" in lines[0] and "92 more rank" in lines[-2]


def test_the_table_agrees_with_the_gate(granary, gate):
    gate([rate("a.b", 10)], [rate("a.b", 9, seconds=[0.9, 1, 1])], gpus(1), expect=[])
    text = granary.run("compare", "base.h5", "new.h5", "--fail-below", 0.95).stdout
    assert "0.90x  within the noise" in text and text.endswith("The gate at 0.95 passed.\n")
    gate(ceilings(1, 1) + [swept("a.b", n, 1) for n in (10, 100)],
         ceilings(1, 1) + [swept("a.b", 10, 2), swept("a.b", 100, 1)], gpus(1), expect=[("slow", "a.b", -1)])
    assert re.search("a.b +10 .*FAILED: 0.50x", failed(granary).stdout)
