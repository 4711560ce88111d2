"""Run benchmarks, and put what each prints between its markers in docs/performance.md.

python -m benchmarks DATA_FOLDER [NAME ...]
"""

import re
import subprocess
import sys
from pathlib import Path

from benchmarks.harness import data_folder

PAGE = Path(__file__).parent.parent / "docs" / "performance.md"
FLAGS = {"mining": ["--chart", PAGE.parent / "images" / "speed.svg"]}


def main():
    data, known = data_folder(), re.findall(r"<!-- figures: (\w+) -->", PAGE.read_text())
    if unknown := set(sys.argv[2:]) - set(known):
        sys.exit(f"There is no benchmark {unknown.pop()}. Choose from {', '.join(known)}.")
    for name in sys.argv[2:] or known:
        command = [sys.executable, "-m", f"benchmarks.{name}", data, *FLAGS.get(name, [])]
        figures = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
        print(figures)
        before, marker, rest = PAGE.read_text().partition(f"<!-- figures: {name} -->\n")
        PAGE.write_text(before + marker + figures + rest[rest.index("<!-- end -->") :])


if __name__ == "__main__":
    main()
