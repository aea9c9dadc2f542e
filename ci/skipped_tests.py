"""Prints the tests that the latest ctest run skipped, with their reasons.

    python3 ci/skipped_tests.py BUILD
"""

import re
import sys
from pathlib import Path

# Several ranks may each name the place before the first of them gives the reason.
GTEST_SKIP = re.compile(r"^(\S+:\d+): Skipped\n(?:\1: Skipped\n)*(.*)", re.MULTILINE)

if __name__ == "__main__":
    log = (Path(sys.argv[1]) / "Testing/Temporary/LastTest.log").read_text(errors="replace")
    skipped = []
    for name, output in re.findall(r"^\d+/\d+ Test: (\S+)$(.*?)^<end of output>", log, re.MULTILINE | re.DOTALL):
        by_pytest = re.findall(r"^SKIPPED \[\d+\] (.*)", output, re.MULTILINE)
        by_gtest = [f"{Path(place).name}: {reason}" for place, reason in GTEST_SKIP.findall(output)]
        skipped += [f"{name}: {what}" for what in by_pytest + by_gtest]
    for line in dict.fromkeys(skipped):  # every rank says the same
        print(line)
