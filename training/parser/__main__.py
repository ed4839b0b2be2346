"""Train the parser, and then fit its confidence. Each stage keeps its work, so a run that stops can be resumed."""

import argparse
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

from everask import EveraskError
from everask.answering.proposers.parser import grammar
from everask.answering.proposers.parser.decoding import WEIGHTS
from everask.models import hub
from everask.models.runtime import MOST_TOKENS, Runtime
from everask.models.sentences import MULTILINGUAL
from training.parser.calibrating import calibrate, cases
from training.parser.corpus import Source, sources
from training.parser.preparing import is_held_out, prepare

_CASES_A_SET = {"sheets": 24, "spider": 40, "defog": 20, "graphs": 130}
"""The few sets of plain questions give more each, to keep the kinds in balance."""


def _prepare(data: Path, work: Path) -> list[Source]:
    """Returns the sets that load."""
    files, counts, loaded = hub.model_files(MULTILINGUAL), Counter[str](), []
    runtime, found = Runtime(files.tokenizer, files.network, MOST_TOKENS, 1), list(sources(data))
    (work / "examples").mkdir(parents=True, exist_ok=True)
    for done, source in enumerate(found):
        print(f"Preparing {done + 1} of {len(found)}: {source.name}", flush=True)
        try:
            for origin in ("written", "generated"):
                target = work / "examples" / f"{source.group}-{source.folder.name}-{origin}.xz"
                if not target.exists():
                    counts += prepare(source, work, runtime, target, origin == "generated")
            loaded.append(source)
        except EveraskError as error:
            print(f"  left out: {str(error).splitlines()[0]}")
    print(", ".join(f"{cause}: {count}" for cause, count in counts.most_common()))
    return loaded


def _fit(work: Path, minutes: float) -> None:
    import torch
    from safetensors.torch import load_file

    from training.parser.exporting import export
    from training.parser.fitting import Parser, fit

    device = "cuda" if torch.cuda.is_available() else "cpu"
    with TemporaryDirectory() as folder:
        hub.download(MULTILINGUAL, [hub.WEIGHTS], Path(folder))
        parser = Parser(load_file(Path(folder, hub.WEIGHTS), device), grammar.allowed()).to(device)
    fit(parser, sorted((work / "examples").glob("*.xz")), work / "checkpoint.pt", minutes)
    export(parser, WEIGHTS)


def main() -> None:
    arguments = argparse.ArgumentParser("python -m training.parser", description=__doc__)
    arguments.add_argument("data", type=Path, help="the folder with tables/, qa/spider_train and qa/defog")
    arguments.add_argument("work", type=Path, help="a folder for workspaces, examples and the checkpoint")
    arguments.add_argument(
        "--minutes", type=float, default=240, help="how long to train in all; 0 keeps the weights"
    )
    chosen = arguments.parse_args()
    loaded = _prepare(chosen.data, chosen.work)
    if chosen.minutes:
        _fit(chosen.work, chosen.minutes)
    found = []
    for source in filter(is_held_out, loaded):
        print(f"Calibrating on {source.name}", flush=True)
        found += cases(source, chosen.work, _CASES_A_SET[source.group])
    calibrate(found)


if __name__ == "__main__":
    main()
