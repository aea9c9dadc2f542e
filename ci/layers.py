"""Checks the rules of the layout in docs/architecture.md, and prints each line that breaks one.

    python3 ci/layers.py [ROOT]
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

LAYERS = ["core", "io", "apps"]
# The modules of core that any other may use, and those that are built on another.
SHARED_MODULES = {"runtime", "halo", "minimize"}
BUILT_ON = {"musr": {"fit"}, "amplitude": {"fit"}, "ceilings": {"stream", "pingpong"}}
# What the program's shared code may use. Every other module of core and io belongs to some kernel.
NEUTRAL_MODULES = {"core/runtime", "core/ceilings", "io/arrays", "io/hdf5", "io/npy", "io/results", "io/text",
                   "io/xdmf", "io/include"}
COMMAND_LIST = {"apps/commands.hpp", "apps/commands.cpp"}
# The one part of the Python module's C++ that belongs to a kernel.
PYTHON_FORMULAS = "apps/python/formulas.cpp"
# The shared code's own keys, which a kernel's answer may happen to have too.
SHARED_KEYS = {"warnings", "lines", "ended_by", "kernels", "skipped", "failed", "burn_in", "verdict", "budget",
               "seconds", "telemetry", "measured_again"}

INCLUDE = re.compile(r'#include\s*["<]([^">]+)[">]')
STRING = re.compile(r'"((?:[^"\\]|\\.)*)"')
COMMENT = re.compile(r'("(?:[^"\\]|\\.)*")|//.*')
ANSWER_KEY = re.compile(r'\banswer(?:\(\))?(?:\[|(?:\.|->)(?:contains|at|value|find|count)\(|, )"(\w+)"')


def module_of(path: str) -> str:
    return "/".join(path.split("/")[:2])


def is_shared_program_code(path: str) -> bool:
    is_kernels_own = path.startswith("apps/kernels/") or path == PYTHON_FORMULAS
    return path.startswith("apps/") and not is_kernels_own and path not in COMMAND_LIST


def dependency_fault(path: str, header: str) -> str | None:
    """Rule 1. Both paths are from the root."""
    own, used = path.split("/"), header.split("/")
    if "detail" in used:
        is_its_test = path.startswith(f"tests/{module_of(header)}/")
        if module_of(path) != module_of(header) and not is_its_test:
            return f"only {module_of(header)} and its tests may include its detail/"
    if own[0] not in LAYERS:
        return None
    if used[0] not in LAYERS or LAYERS.index(used[0]) > LAYERS.index(own[0]):
        return "dependencies point one way: apps -> io -> core"
    is_face = path.endswith(".hpp") and "detail" not in own
    if is_face and "detail" in used:
        return "a header that other modules use would hand them its detail/"
    if "device" in used and (own[0] != "core" or (is_face and "host" in own)):
        return "device/ needs Kokkos, which io, apps and the headers in host/ do without"
    if "include" in own and "include" not in used:
        return "an installed header can include only installed headers"
    if own[0] == used[0] == "core" and used[1] not in {own[1], *SHARED_MODULES, *BUILT_ON.get(own[1], ())}:
        return "a module of core uses only the shared ones: " + ", ".join(sorted(SHARED_MODULES))
    return None


def naming_fault(code: str, header: str | None, kernels: set[str]) -> str | None:
    """Rule 2, for one line of the program's shared code, without its comment."""
    if header:
        is_kernels_own = header.startswith("apps/kernels/") or (
            not header.startswith("apps/") and module_of(header) not in NEUTRAL_MODULES)
        return f"{header} belongs to a kernel" if is_kernels_own else None
    for kernel in sorted(kernels):
        # Text names it as a command or in a rate's name. "does not fit" is plain English.
        as_text = re.compile(rf"^{kernel}$|\b{kernel}\.[a-z]|granary {kernel}\b")
        if re.search(rf"\b{kernel}(::|_command|_presenter)", code) or any(map(as_text.search, STRING.findall(code))):
            return f"it names the kernel {kernel}"
    for key in ANSWER_KEY.findall(code):
        if key not in SHARED_KEYS:
            return f"the key {key} of an answer belongs to a kernel"
    return None


def faults(root: Path) -> Iterator[str]:
    installed = {f"granary/{path.name}": path.relative_to(root).as_posix() for path in root.glob("**/include/granary/*")
                 if path.relative_to(root).parts[0] in LAYERS}
    kernels = {path.parent.name for path in root.glob("apps/kernels/*/command.cpp")}
    sources = [path for folder in [*LAYERS, "tests"] for path in sorted((root / folder).rglob("*"))
               if path.suffix in (".cpp", ".hpp", ".cu")]
    for source in sources:
        path = source.relative_to(root).as_posix()
        for number, line in enumerate(source.read_text().splitlines(), 1):
            code = COMMENT.sub(lambda match: match[1] or "", line)
            header = None
            fault = None
            if included := INCLUDE.match(code):
                header = installed.get(included[1], included[1])
                if ".." in header.split("/") or ('"' in code and (source.parent / header).is_file()):
                    fault = "name a header by its path from the root"
                elif (root / header).is_file():
                    fault = dependency_fault(path, header)
                else:
                    continue  # another project's, or one that the build writes
            if not fault and is_shared_program_code(path):
                fault = naming_fault(code, header, kernels)
            if source.suffix == ".hpp" and re.search(r"\bKOKKOS_(CLASS_)?LAMBDA\b", code):
                fault = "a kernel in a header must be a struct: nvcc's lambdas can crash when several files share one"
            if fault:
                yield f"{path}:{number}: {fault}"


if __name__ == "__main__":
    found = list(faults(Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).resolve().parents[1]))
    print("\n".join(found) or "The layout keeps its rules.")
    sys.exit(1 if found else 0)
