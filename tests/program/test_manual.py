"""The commands in the README and the manual work, and print what the pages show."""

import json
import re
import shlex
import shutil
import sys

import manual
import pytest
from conftest import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# These are followed from top to bottom. ci/check-new-kernel follows the last walk-through, which builds the program.
FOLLOWED = ["README.md", "docs/first-comparison.md", "docs/accept-a-delivery.md", "docs/first-fit.md",
            "docs/first-scan.md"]
WITH_SAMPLE_OUTPUT = [f"docs/{name}.md" for name in ["stream", "nbody", "orbits", "jacobi", "poisson", "lu", "fit"]]


@pytest.fixture
def environment(granary, planted):
    """Puts the program under test wherever the pages look for one, with stand-ins for a cluster's commands."""
    simulated = planted()  # a check would fail on a busy machine, so it gets a simulated clock
    settings = shlex.join(f"{name}={value}" for name, value in simulated.environment.items()
                          if granary.environment.get(name) != value)
    launcher = shlex.quote(shutil.which(granary.command(ranks=1)[0]))
    shortened = f'case $1 in run) set -- "$@" --size small ;; sweep) set -- "$@" --budget 2s ;;\n' \
                f'check) exec env {settings} {shlex.quote(simulated.program)} "$@" --size small --duration 1 ' \
                f'--repeat 1 --memory-share 0.001 ;; esac\n' \
                f'exec {shlex.quote(granary.program)} "$@"'
    scripts = {"bin/granary": shortened, "build/openmp/bin/granary": shortened, "build/cuda/bin/granary": shortened,
               "bin/mpirun": f'exec {launcher} "$@"', "bin/srun": f'exec {launcher} -n 2 "$@"',
               "bin/python3": f'exec {shlex.quote(sys.executable)} "$@"', "bin/sbatch": "grep -q '^#SBATCH'"}
    for name, text in scripts.items():
        script = granary.folder / name
        script.parent.mkdir(parents=True, exist_ok=True)
        script.write_text(f"#!/bin/sh\n{text}\n")
        script.chmod(0o755)
    return {**granary.environment, "PATH": f"{granary.folder / 'bin'}:{granary.environment['PATH']}"}


@pytest.mark.parametrize("page", FOLLOWED)
def test_following_a_page(granary, environment, page):
    presets = [preset["name"] for preset in json.loads((ROOT / "CMakePresets.json").read_text())["buildPresets"]]
    steps = manual.steps(ROOT / page)
    assert len(steps) >= 4
    for step in steps:
        if step.command.startswith("cmake "):  # it needs a GPU's toolchain
            assert set(re.findall(r"--preset (\w+)", step.command)) <= set(presets)
        elif not step.command.startswith("./quickstart"):  # that is what runs this test
            manual.follow(step, granary.folder, environment)


@pytest.mark.parametrize("page", WITH_SAMPLE_OUTPUT)
def test_sample_output(granary, environment, page):
    [step] = [step for step in manual.steps(ROOT / page) if step.shown]
    manual.follow(step, granary.folder, environment)


@pytest.mark.parametrize("shown", [
    ["ndf 196", "m 661.9"], ["ndf 196"], ["m 661.7"], ["...", "ndf 195", "..."], ["ndf 196", "m 661.7", "s 12"]])
def test_an_outdated_sample_is_noticed(shown):
    output = "ndf  196\nm  661.7\n"
    manual.assert_shows(manual.Step("fit", ["...", "m 661.70001"]), output)
    with pytest.raises(AssertionError):
        manual.assert_shows(manual.Step("fit", shown), output)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", manual.BLOCK.sub("", page.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_and_paths_lead_somewhere(page):
    text = manual.BLOCK.sub("", page.read_text())
    for name, anchor in re.findall(r"\]\(([^:)#]*)(?:#([^)]+))?\)", text):
        target = page.parent / name if name else page
        assert target.exists() and (not anchor or anchor in anchors(target)), f"{name}#{anchor}"
    for path in re.findall(r"`((?:apps|ci|cmake|core|examples|io|tests)/[\w./-]*)`", text):
        assert (ROOT / path).exists() or "quadrature" in path, path
