"""Time a whole `everask ask` process, on two small tables with no lessons."""

import json
import subprocess
import sys
import tempfile
import timeit
from pathlib import Path
from statistics import median

from everask import Workspace


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        Workspace.create(folder, Path(__file__).parents[1] / "tests" / "bakery").close()
        command = [sys.executable, "-m", "everask", "ask", "total amount per customer", "-w", folder]
        times = timeit.repeat(lambda: subprocess.run(command, check=True, capture_output=True), number=1)
    print(json.dumps({"seconds": round(median(times), 2)}))


if __name__ == "__main__":
    main()
