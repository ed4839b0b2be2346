"""Run the benchmarks, keep each result in benchmarks/results.json, and write docs/figures.md."""

import argparse
import sys
import tempfile
from pathlib import Path

from benchmarks.harness import page
from benchmarks.harness.catalogue import chosen
from benchmarks.harness.checkout import freeze
from benchmarks.harness.runner import Runner


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    add = parser.add_argument
    add(
        "shared", nargs="?", type=Path, help="a folder with acceptance/ and data/; without it, nothing is run"
    )
    add("--only", nargs="+", default=["*"], metavar="PATTERN", help="such as cold, or '*/office_*'")
    add("--list", action="store_true", help="name the runs, and stop")
    add(
        "--rankers",
        type=Path,
        metavar="DIR",
        help="SET.npz fitted without each set; else they are trained first",
    )
    add("--jobs", type=int, default=1, metavar="N", help="runs at a time; those that measure speed go alone")
    add("--commit", metavar="REV", help="measure this commit's product, not the working tree's")
    args = parser.parse_args()
    if unknown := [pattern for pattern in args.only if not chosen([pattern])]:
        parser.error(f"no run matches {', '.join(unknown)}; --list names them")
    runs = chosen(args.only)
    if args.list:
        print(*(run.name for run in runs), sep="\n")
    elif args.shared is None:
        page.write()
    elif not all((args.shared / part).is_dir() for part in ("acceptance", "data")):
        parser.error(f"{args.shared} must hold acceptance/ and data/")
    else:
        with tempfile.TemporaryDirectory(prefix="everask-benchmarks-") as scratch:
            source = freeze(Path(scratch), args.commit)
            failed = Runner(source, args.shared.resolve(), args.rankers).run_all(runs, args.jobs)
        if failed:
            sys.exit(f"These failed, and keep their earlier results: {' '.join(failed)}")


if __name__ == "__main__":
    main()
