"""Reads a build's compile_commands.json, in which most source files are hidden inside unity files.

    python3 ci/compile_commands.py BUILD units     the files that the compiler is given, unity files included
    python3 ci/compile_commands.py BUILD sources   each source file, a tab, and a command that checks its syntax alone
"""

import json
import re
import shlex
import sys
from pathlib import Path


def sources_in(unit: Path) -> list[str]:
    if unit.parent.name != "Unity":
        return [str(unit)]
    return re.findall(r'#include "(.*)"', unit.read_text())


def syntax_check(command: str, source: str) -> str:
    words = shlex.split(command)
    return shlex.join([*words[:words.index("-o")], "-fsyntax-only", source])


if __name__ == "__main__":
    build, wanted = sys.argv[1:]
    for entry in json.loads((Path(build) / "compile_commands.json").read_text()):
        if wanted == "units":
            print(entry["file"])
            continue
        for source in sources_in(Path(entry["file"])):
            print(f"{source}\t{syntax_check(entry['command'], source)}")
