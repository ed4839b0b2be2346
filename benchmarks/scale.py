"""Build and ask a generated graph of a given size: python -m benchmarks.scale TRIPLES FOLDER

Companies, cities and people's names follow Zipf's law, so there are hubs and namesakes. Each step runs in a
process of its own, which gives its peak memory.
"""

import json
import os
import random
import statistics
import subprocess
import sys
import time
import urllib.request
from itertools import accumulate
from pathlib import Path

import psutil

BASE, LABEL = "http://example.org/", "<http://www.w3.org/2000/01/rdf-schema#label>"
TYPE, XSD = "<http://www.w3.org/1999/02/22-rdf-syntax-ns#type>", "http://www.w3.org/2001/XMLSchema#"
SYLLABLES = [c + v + end for c in "bdfghklmnprstvz" for v in "aeiou" for end in ("", "n", "r", "l")]
JOBS = ["engineer", "nurse", "teacher", "driver", "chemist", "lawyer", "cook", "pilot"]
FORMS = (
    "Where does {person} live?",
    "What is the salary of {person}?",
    "Who is the manager of the manager of {person}?",
    "In which city is the employer of {person} based?",
    "How many people live in {city}?",
    "Which nurses have the employer {company}?",
    "Which employee of {company} has the highest salary?",
    "What is the average salary of people in {city}?",
)


def generate(triples: int, folder: Path) -> None:
    rng, people = random.Random(0), triples // 7

    def names(count: int) -> list[str]:
        return ["".join(rng.choices(SYLLABLES, k=rng.randint(2, 3))).title() for _ in range(count)]

    def skewed(count: int) -> list[int]:
        return rng.choices(
            range(count), cum_weights=list(accumulate(1 / (n + 1) for n in range(count))), k=people
        )

    first, last, cities = names(5_000), names(people // 5), names(people // 500)
    companies = [f"{name} {rng.choice(['Works', 'Group', 'Foods'])}" for name in names(people // 50)]
    persons = [f"{first[a]} {last[b]}" for a, b in zip(skewed(len(first)), skewed(len(last)), strict=True)]
    homes, employers = skewed(len(cities)), skewed(len(companies))
    with (folder / "graph.nt").open("w") as file:

        def write(kind: str, number: int, name: str, **facts: str) -> None:
            said = [f"{TYPE} <{BASE}{kind.title()}>", f'{LABEL} "{name}"']
            said += [f"<{BASE}{link}> {value}" for link, value in facts.items()]
            file.writelines(f"<{BASE}{kind}/{number}> {fact} .\n" for fact in said)

        for at, name in enumerate(cities):
            write("city", at, name)
        for at, name in enumerate(companies):
            write("company", at, name, basedIn=f"<{BASE}city/{homes[at]}>")
        for at, name in enumerate(persons):
            links = {"livesIn": f"city/{homes[at]}", "employer": f"company/{employers[at]}"}
            links["manager"] = f"person/{at // 8}"
            salary, job = f'"{round(rng.lognormvariate(10.8, 0.5))}"^^<{XSD}integer>', f'"{rng.choice(JOBS)}"'
            write("person", at, name, salary=salary, job=job, **{k: f"<{BASE}{v}>" for k, v in links.items()})
    questions = [
        form.format(
            person=rng.choice(persons),
            city=cities[rng.choice(homes)],
            company=companies[rng.choice(employers)],
        )
        for form in FORMS * 25
    ]
    (folder / "questions.json").write_text(json.dumps(questions))


def timed(code: str, folder: Path) -> tuple[float, float, str]:
    """Seconds, peak gigabytes, and what it printed."""
    began = time.perf_counter()
    process = subprocess.Popen([sys.executable, "-c", code], cwd=folder, stdout=subprocess.PIPE, text=True)
    printed, (_, status, usage) = process.stdout.read(), os.wait4(process.pid, 0)
    assert not status
    return round(time.perf_counter() - began, 1), round(usage.ru_maxrss / 2**20, 2), printed


def served_gigabytes(folder: Path) -> float:
    """Of the server and its worker after every question, with shared pages counted once."""
    command = [sys.executable, "-m", "everask", "serve", "-w", folder / "w", "--port", "0", "--workers", "1"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        address = server.stdout.readline().split()[-1]
        for question in json.loads((folder / "questions.json").read_text()):
            body, headers = json.dumps({"question": question}).encode(), {"Content-Type": "application/json"}
            urllib.request.urlopen(urllib.request.Request(f"{address}api/ask", body, headers)).read()
        processes = [psutil.Process(server.pid), *psutil.Process(server.pid).children()]
        size = sum(process.memory_full_info().pss for process in processes)
        server.terminate()
    return round(size / 2**30, 2)


ASK = """import json, time
began = time.perf_counter()
import everask
workspace = everask.Workspace.open("w")
times = [time.perf_counter() - began]
for question in json.load(open("questions.json")):
    began = time.perf_counter()
    workspace.ask(question).candidates[0].head(1000)
    times.append(time.perf_counter() - began)
print(json.dumps(times))"""
BULK = "import pyoxigraph; store = pyoxigraph.Store('bare'); store.bulk_load(path='graph.nt'); store.flush()"


def main(triples: int, folder: Path) -> None:
    folder.mkdir(parents=True)
    generate(triples, folder)
    build, peak, _ = timed("import everask; everask.Workspace.create('w', 'graph.nt').close()", folder)
    opening, *asks = json.loads(timed(ASK, folder)[2])
    figures = {"triples": triples, "build_s": build, "build_gb": peak, "bare_load_s": timed(BULK, folder)[0]}
    figures |= {"open_s": round(opening, 2), "ask_median_ms": round(1000 * statistics.median(asks))}
    figures |= {"ask_p95_ms": round(1000 * statistics.quantiles(asks, n=20)[-1])}
    print(json.dumps(figures | {"server_gb": served_gigabytes(folder)}))


if __name__ == "__main__":
    main(int(sys.argv[1]), Path(sys.argv[2]))
