"""Clients on loopback ask the demo and click for a minute: python -m benchmarks.serving [CLIENTS] [SECONDS]

Each asks its next question as soon as it has a reply, and confirms one reply in ten. The server is then
killed, and every acknowledged click must be in the journal.
"""

import http.client
import json
import random
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import urlsplit

from everask import Workspace
from everask.demo import GRAPH

CLICK_SHARE = 0.1
FORMS = (
    "What is the capital of {country}?",
    "Which countries border {country}?",
    "How many people live in {city}?",
    "What currency do they use in the country that {city} is in?",
    "Which languages are spoken in {country}?",
    "What is the largest city in {country}?",
    "Which cities in {country} have more than {number} million people?",
    "Is {city} in {country}?",
    "{country}的人口是多少？",
)


def client(address: str, names: dict[str, list[str]], seed: int, until: float) -> dict[str, list]:
    rng, connection = random.Random(seed), http.client.HTTPConnection(urlsplit(address).netloc)
    seen: dict[str, list] = {"ask": [], "feedback": [], "lessons": [], "errors": []}

    def post(route: str, body: dict) -> dict:
        began = time.perf_counter()
        connection.request("POST", f"/api/{route}", json.dumps(body), {"Content-Type": "application/json"})
        response = connection.getresponse()
        content = json.loads(response.read())
        seen[route].append(time.perf_counter() - began)
        seen["errors"] += [content] if response.status != 200 else []
        return content

    while time.monotonic() < until:
        picked = {kind: rng.choice(some) for kind, some in names.items()}
        reply = post("ask", {"question": rng.choice(FORMS).format(number=rng.randint(1, 9), **picked)})
        if reply.get("candidates") and rng.random() < CLICK_SHARE:
            seen["lessons"].append(post("feedback", {"reply": reply["id"], "choice": 0})["lesson"]["id"])
    return seen


def main(clients: int = 16, seconds: int = 60) -> None:
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary, "demo")
        with Workspace.create(folder, GRAPH) as workspace:
            lists = {"country": "List all countries", "city": "List all cities"}
            names = {k: [a.label for a in workspace.ask(q).candidates[0].answers] for k, q in lists.items()}
        command = [sys.executable, "-m", "everask", "serve", "-w", folder, "--port", "0"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            address, began = server.stdout.readline().split()[-1], time.monotonic()
            try:
                with ThreadPoolExecutor(clients) as pool:
                    runs = list(
                        pool.map(lambda n: client(address, names, n, began + seconds), range(clients))
                    )
                took = time.monotonic() - began
            finally:
                server.kill()
        seen = {name: [item for run in runs for item in run[name]] for name in runs[0]}
        journal = sqlite3.connect(folder / "journal.sqlite")
        kept = {number for (number,) in journal.execute("SELECT id FROM lessons")}
        figures = {
            "asks_a_second": round(len(seen["ask"]) / took, 1),
            "ask_median_ms": round(1000 * statistics.median(seen["ask"])),
            "ask_p95_ms": round(1000 * statistics.quantiles(seen["ask"], n=20)[-1]),
            "click_p95_ms": round(1000 * statistics.quantiles(seen["feedback"], n=20)[-1]),
            "clicks": len(seen["lessons"]),
            "lost_clicks": len(seen["lessons"]) - len(kept.intersection(seen["lessons"])),
            "errors": len(seen["errors"]),
            "retrained_up_to_lesson": journal.execute("SELECT max(newest_lesson) FROM models").fetchone()[0],
        }
        print(json.dumps(figures))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
