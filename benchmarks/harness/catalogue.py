"""Every run: its name, and the Python command line that prints its figures as JSON."""

from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

OFFICE = ("office_museum", "office_fleet", "office_clinic")
TRAINED_ON = (*OFFICE, "geoquery", "geoquery_zh", "worldcup", "nlpcc2016", "metaqa", "webquestions")
SPIDER = tuple(f"spider/{name}" for name in ("concert_singer", "orchestra", "pets_1", "world_1"))
REMOVAL = {**dict.fromkeys((*OFFICE, "geoquery"), 4), "worldcup": 3, "metaqa": 2}
"""The damaged copies of each kind to build: fewer of a large graph."""
TOPICS = ("trec", "hit", "cmmlu", "clinc150", "zhihu", "baike14")
TRANSFER = ("hit_subcats", "cmmlu_subcats", "csl_titles", "news_zhihu")
_SPIDER_WORDINGS = {
    "english": "",
    "chinese": "--field question_zh",
    "followups": "--questions followups.jsonl",
}
_SAMPLES = {"worldcup": 600, "nlpcc2016": 600, "metaqa": 1000}


class Run(NamedTuple):
    name: str
    command: str
    """May name {scorers}, {data}, {scratch}, and the concept stores {concepts} and {dumps}."""
    unseen: str | None = None
    """The set that the ranker must not have been trained on."""
    timed: bool = False
    """Whether it runs alone."""
    spacy: bool = False
    """Whether a spaCy pipeline is used, if one is installed."""
    every_core: bool = False


def _scored(kind: str, name: str, options: str) -> Run:
    unseen = name if name in TRAINED_ON else None
    return Run(f"{kind}/{name}", f"{{scorers}}/qa.py {{data}}/qa/{name} {options}", unseen)


def _answering() -> Iterator[Run]:
    for name in ("sheets", "sheets_blind", "databench"):
        yield _scored("cold", name, "cold")
    for name in ("sheets", "sheets_blind"):
        yield _scored("unanswerable", name, "cold --questions unanswerable.jsonl")
    for kind, options in _SPIDER_WORDINGS.items():
        yield _scored(kind, "spider", f"cold {options}")
    for mode in ("cold", "clicks", "taught"):
        for name in TRAINED_ON + SPIDER * (mode == "cold"):
            size = 600 if (mode, name) == ("clicks", "metaqa") else _SAMPLES.get(name)
            yield _scored(mode, name, f"{mode} --test {size}" if size else mode)
    yield _scored("noisy", "metaqa", "clicks --test 600 --noise 0.2")
    for name in OFFICE:
        yield _scored("unanswerable", name, "cold --questions unanswerable.jsonl")
    for name, copies in REMOVAL.items():
        yield Run(f"removal/{name}", f"-m benchmarks.removal {{data}}/qa/{name} --copies {copies}", name)
    for name in ("sheets", "spider_train"):
        yield Run(f"translation/{name}", f"-m benchmarks.translation {{scorers}} {{data}}/qa/{name}")
    yield Run("neqa", "-m benchmarks.neqa {data}/qa/webquestions --test 300", "webquestions", spacy=True)


def _speed() -> Iterator[Run]:
    for name in ("office_museum", "office_fleet", "metaqa", "webquestions"):
        yield Run(f"latency/{name}", f"-m benchmarks.latency {{data}}/qa/{name}", name, timed=True)
    for name in ("process", "lessons", "hub", "table", "grouping"):
        yield Run(f"speed/{name}", f"-m benchmarks.{name}", timed=True)
    yield Run("speed/table10", "-m benchmarks.table 10000000", timed=True)
    yield Run("serving", "-m benchmarks.serving", timed=True, every_core=True)
    for size in (1, 10):
        command = f"-m benchmarks.scale {size * 10**6} {{scratch}}/scale{size}"
        yield Run(f"scale/{size}", command, timed=True, every_core=True)


def _endpoints() -> Iterator[Run]:
    for name in ("geoquery", "metaqa"):
        scorer = f"{{scorers}}/qa.py {{data}}/qa/{name} cold --test 300"
        yield Run(f"endpoint/{name}/embedded", scorer, timed=True)
        for server in ("oxigraph", "virtuoso"):
            served = f"-m benchmarks.endpoints {server} {{data}}/qa/{name}/graph.nt.gz"
            yield Run(f"endpoint/{name}/{server}", f"{served} -- {scorer} --endpoint URL", timed=True)
    counted = "-m benchmarks.endpoints oxigraph {data}/qa/metaqa/graph.nt.gz {data}/qa/metaqa/train.jsonl"
    yield Run("endpoint/requests/whole", counted, timed=True)
    yield Run("endpoint/requests/sampled", f"{counted} --sample", timed=True)


def _reading() -> Iterator[Run]:
    tasks = (("webnlg", "grow", 0), ("finre", "open", 10), ("conll04", "open", 0), ("conll04", "open", 10))
    for name, mode, shots in (*tasks, ("fewrel", "unseen", 0), ("fewrel", "unseen", 5)):
        command = f"{{scorers}}/reading.py {{data}}/relations/{name} {mode} --shots {shots}"
        yield Run(f"reading/{name}/{shots}", command, spacy=True)
    for name in ("grow", "patterns", "slots", "speed"):
        command = f"-m benchmarks.reading {name} {{data}}/relations {{scratch}}/reading-{name}"
        yield Run(f"reading_study/{name}", command, timed=name == "speed", spacy=True)


def _topics() -> Iterator[Run]:
    def scored(name: str, folder: str, options: str = "") -> Run:
        return Run(f"topics/{name}", f"{{scorers}}/topics.py {{data}}/topics/{folder} {store} {options}")

    def studied(measure: str, name: str, folders: Sequence[str], options: str) -> Run:
        paths = " ".join(f"{{data}}/topics/{folder}" for folder in folders)
        command = f"-m benchmarks.topics {measure} {paths} {options}"
        return Run(f"topics_study/{measure}/{name}", command, timed=measure == "scale")

    store = "--concepts {concepts}"
    yield from (scored(f"{name}/few", name, "--per-leaf 5") for name in TOPICS)
    yield from (scored(f"{name}/transfer", f"transfer_{name}") for name in TRANSFER)
    yield from (scored(f"{name}/all", name) for name in TOPICS)
    for name in TOPICS:
        yield studied("calibration", f"{name}/few", [name], f"{store} --per-leaf 5")
        yield studied("calibration", f"{name}/all", [name], store)
        yield studied("ablation", f"{name}/few", [name], f"{store} --per-leaf 5")
        yield studied("ablation", f"{name}/1500", [name], f"{store} --train 1500")
        yield studied("coverage", f"{name}/dumps", [name], "--concepts {dumps}")
        yield studied("coverage", f"{name}/lists", [name], store)
    yield from (studied("ablation", name, [f"transfer_{name}"], store) for name in TRANSFER)
    for language, name in (("english", "clinc150"), ("chinese", "zhihu")):
        yield studied("scale", f"{language}/50", [name], f"{store} --train 50")
        yield studied("scale", f"{language}/500", [name], f"{store} --train 500")._replace(every_core=True)
    yield studied("scale", "pooled", TOPICS[1:], store)


RUNS = (*_answering(), *_speed(), *_endpoints(), *_reading(), *_topics())


def chosen(patterns: Sequence[str]) -> list[Run]:
    """In the patterns' order. A pattern matches a whole name, or its first parts."""
    matches = (
        run
        for pattern in patterns
        for run in RUNS
        if fnmatchcase(run.name, pattern) or fnmatchcase(run.name, f"{pattern}/*")
    )
    return list(dict.fromkeys(matches))
