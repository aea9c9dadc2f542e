"""ci/layers.py finds each way to break the layout's rules."""

import subprocess
import sys

import pytest
from conftest import ROOT

TREE = ["core/lu/detail/strip.hpp", "core/lu/host/driver.hpp", "core/lu/include/granary/lu.hpp",
        "core/runtime/device/launch.hpp", "core/runtime/host/context.hpp", "io/lu/matrix_file.hpp", "io/text/text.hpp",
        "apps/text/table.hpp", "apps/kernels/lu/command.cpp", "apps/kernels/lu/presenter.hpp",
        "apps/kernels/fit/command.cpp", "tests/support.hpp"]


def check(folder, path, line):
    for name in [*TREE, path]:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(line if name == path else "")
    return subprocess.run([sys.executable, ROOT / "ci/layers.py", folder], capture_output=True, text=True)


@pytest.mark.parametrize("path, line, complaint", [
    ("core/lu/host/a.cpp", '#include "io/text/text.hpp"', "one way"),
    ("io/lu/a.cpp", '#include "apps/text/table.hpp"', "one way"),
    ("apps/text/a.cpp", '#include "tests/support.hpp"', "one way"),
    ("io/lu/a.cpp", '#include "core/lu/detail/strip.hpp"', "only core/lu and its tests"),
    ("tests/core/fft/a.cpp", '#include "core/lu/detail/strip.hpp"', "only core/lu and its tests"),
    ("core/lu/host/a.hpp", '#include "core/lu/detail/strip.hpp"', "hand them its detail/"),
    ("core/lu/host/a.hpp", '#include "core/runtime/device/launch.hpp"', "needs Kokkos"),
    ("core/lu/include/granary/a.hpp", '#include "core/lu/host/driver.hpp"', "only installed headers"),
    ("core/fft/host/a.cpp", "#include <granary/lu.hpp>", "only the shared ones"),
    ("core/fft/host/a.cpp", '#include "../../lu/detail/strip.hpp"', "from the root"),
    ("core/lu/detail/a.hpp", "launch(KOKKOS_LAMBDA(Index i) {});", "must be a struct"),
    ("apps/text/a.cpp", '#include "apps/kernels/lu/presenter.hpp"', "belongs to a kernel"),
    ("apps/text/a.cpp", '#include "io/lu/matrix_file.hpp"', "belongs to a kernel"),
    ("apps/text/a.cpp", 'if (name == "lu") return;', "names the kernel lu"),
    ("apps/text/a.cpp", 'find("fit.bins");', "names the kernel fit"),
    ("apps/text/a.cpp", "lu::Settings settings;", "names the kernel lu"),
    ("apps/text/a.cpp", 'if (answer.contains("singular")) return;', "the key singular"),
    ("apps/text/a.cpp", 'number_in(answer, "residual");', "the key residual")])
def test_a_broken_rule_is_named_with_its_line(tmp_path, path, line, complaint):
    done = check(tmp_path, path, line)
    assert done.returncode == 1 and done.stdout.startswith(f"{path}:1: ") and complaint in done.stdout, done.stdout


@pytest.mark.parametrize("path, line", [
    ("core/lu/host/a.cpp", '#include "core/lu/detail/strip.hpp"'),
    ("tests/core/lu/a.cpp", '#include "core/lu/detail/strip.hpp"'),
    ("apps/kernels/lu/a.cpp", 'if (answer.contains("singular")) lu::solve();'),
    ("apps/commands.cpp", "lu_command();"),
    ("apps/text/a.cpp", 'warn("it does not fit"); // as in "lu.factor"')])
def test_what_the_rules_allow_passes(tmp_path, path, line):
    done = check(tmp_path, path, line)
    assert done.returncode == 0, done.stdout + done.stderr
