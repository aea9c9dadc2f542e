import ast
import doctest
import importlib
import inspect
import pkgutil
import re
import runpy
from pathlib import Path

import pytest
from conftest import ROOT

import granary

MODULES = ["granary", *(f"granary.{module.name}" for module in pkgutil.iter_modules(granary.__path__))]


def test_the_examples_in_docstrings():
    results = [doctest.testmod(importlib.import_module(name)) for name in MODULES]
    assert sum(result.failed for result in results) == 0
    for name in granary.__all__:
        if inspect.isfunction(function := getattr(granary, name)):
            assert ">>>" in function.__doc__


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_the_code_of_a_page(page):
    pytest.importorskip("matplotlib")
    blocks = re.findall(r"^```python\n(.*?)^```$", (ROOT / page).read_text(), re.MULTILINE | re.DOTALL)
    names = {}
    for block in blocks:
        if "cupy" not in block:
            exec(block, names)
    assert any(isinstance(value, granary.Fit) and value.converged for value in names.values())


def test_the_example_script(capsys, monkeypatch):
    pytest.importorskip("matplotlib")
    monkeypatch.setattr("sys.argv", ["fit_spectrum.py"])
    runpy.run_path("examples/fit_spectrum.py", run_name="__main__")
    assert "661.79" in capsys.readouterr().out and Path("spectrum.png").read_bytes().startswith(b"\x89PNG")


def test_the_stub_names_what_the_extension_has():
    def public(thing):
        return {name for name in vars(thing) if not name.startswith("_")}

    def declared(tree):
        names = {node.target.id if isinstance(node, ast.AnnAssign) else getattr(node, "name", "_")
                 for node in tree.body}
        return {name for name in names if not name.startswith("_")}

    stub = ast.parse((Path(granary.__file__).parent / "_core.pyi").read_text())
    assert declared(stub) == public(granary._core)
    for node in stub.body:
        if isinstance(node, ast.ClassDef):
            assert declared(node) == public(getattr(granary._core, node.name))


def test_the_flags_that_all_commands_share():
    solution = granary.solve([[2]], [1], full_output=True, repeat=3, profile="kernels.csv", json=True, no_tune=True)
    assert len(solution.rates[0]["seconds"]) == 3 and "granary::lu" in Path("kernels.csv").read_text()
    assert str(solution) == solution.to_json().strip() and solution.provenance["tuning"] == "off"
    assert granary.solve(n=50, condition=10).shape == (50,)
