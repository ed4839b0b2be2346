"""Running benchmarks, each in a process of its own."""

import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from datetime import date
from pathlib import Path

from benchmarks.harness import page, results
from benchmarks.harness.catalogue import TRAINED_ON, Run
from benchmarks.harness.checkout import ROOT, Source

_TRAINED_RANKERS = ROOT / "build" / "rankers"


def _figures(printed: str) -> results.Figures:
    """The scorer of topics prints a transfer's line after that of training alone."""
    *before, last = (json.loads(line) for line in printed.splitlines() if line.startswith("{"))
    return dict(last, alone=before[0]) if before else dict(last)


class Runner:
    def __init__(self, source: Source, shared: Path, rankers: Path | None) -> None:
        self._source, self._data, self._rankers = source, shared / "data", rankers
        self._places = {"scorers": shared / "acceptance", "data": self._data, "scratch": source.folder}
        self._places |= {name: source.folder / f"{name}.sqlite" for name in ("concepts", "dumps")}

    def run_all(self, runs: Sequence[Run], jobs: int) -> list[str]:
        """Returns the names of those that failed."""
        self._prepare_rankers(runs)
        self._prepare_concepts(runs)
        failed, done = [], 0
        for timed, workers in ((False, jobs), (True, 1)):
            pool = ThreadPoolExecutor(workers)
            started = {pool.submit(self._measure, run): run.name for run in runs if run.timed == timed}
            try:
                for job in as_completed(started):
                    name, done = started[job], done + 1
                    try:
                        result = job.result()
                    except (subprocess.CalledProcessError, ValueError) as error:
                        failed.append(name)
                        print(f"[{done}/{len(runs)}] {name} failed: {error}", flush=True)
                        continue
                    results.keep(name, result)
                    page.write()
                    print(
                        f"[{done}/{len(runs)}] {name}, {result['seconds']} s: {result['figures']}", flush=True
                    )
            finally:
                pool.shutdown(cancel_futures=True)  # so that an interrupt does not wait for the queue
        return failed

    def _python(self, arguments: Sequence[str | Path], settings: dict[str, str], show: bool = False) -> str:
        folder = self._source.folder
        paths = [str(folder / "src"), str(folder), *filter(None, [os.environ.get("PYTHONPATH")])]
        inherited = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith("EVERASK_") and name != "OMP_NUM_THREADS"
        }
        return subprocess.run(
            [sys.executable, *arguments],
            cwd=folder,
            env=inherited | settings | {"PYTHONPATH": os.pathsep.join(paths)},
            stdout=None if show else subprocess.PIPE,
            encoding="utf-8",
            check=True,
        ).stdout

    def _ranker(self, name: str) -> Path:
        return self._source.folder / f"{name.removesuffix('_zh')}.npz"

    def _prepare_rankers(self, runs: Sequence[Run]) -> None:
        wanted, folder = {self._ranker(run.unseen) for run in runs if run.unseen}, self._rankers
        if wanted and folder is None:
            folder = _TRAINED_RANKERS
            folder.mkdir(parents=True, exist_ok=True)
            print(f"Training a ranker without each set, into {folder}; --rankers reuses them", flush=True)
            sets = [self._data / "qa" / name for name in TRAINED_ON]
            options = ["--leave-out", str(folder), "--output", str(folder / "all.npz")]
            self._python(["-m", "training", *sets, *options], _settings(Run("", "")), show=True)
        for copy in wanted:
            if folder is None or not (folder / copy.name).exists():
                sys.exit(f"{folder} has no {copy.name}. Leave --rankers out to train it.")
            shutil.copy(folder / copy.name, copy)

    def _prepare_concepts(self, runs: Sequence[Run]) -> None:
        wiki = self._data / "wiki"
        for name, sources in (("concepts", [wiki]), ("dumps", sorted(wiki.rglob("*.xml*")))):
            if any(f"{{{name}}}" in run.command for run in runs):
                print(f"Building the store of {name}", flush=True)
                self._python(
                    ["-m", "everask", "topics", "wiki", *sources, "--concepts", self._places[name]], {}
                )

    def _measure(self, run: Run) -> results.Result:
        print(f"      {run.name} ...", flush=True)
        settings, began = _settings(run), time.monotonic()
        if run.unseen:
            settings["EVERASK_RANKER"] = str(self._ranker(run.unseen))
        figures = _figures(
            self._python([word.format(**self._places) for word in run.command.split()], settings)
        )
        return {
            "commit": self._source.commit,
            "date": date.today().isoformat(),
            "hardware": results.hardware(),
            "seconds": round(time.monotonic() - began),
            "load": round(os.getloadavg()[0], 1),
            "figures": figures,
        }


def _settings(run: Run) -> dict[str, str]:
    settings = {} if run.every_core else {"OMP_NUM_THREADS": "1"}
    return settings if run.spacy else settings | {"EVERASK_PARSER": "chain"}
