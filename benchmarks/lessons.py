"""Time a click, and a question with 200 lessons and with 20,000.

The lessons are real digests of a few hundred questions, copied under other wordings.
"""

import json
import random
import statistics
import tempfile
import time
from pathlib import Path

from everask import Example, Workspace
from everask.answering.memory.templates import Template
from everask.demo import GRAPH

ASKS = ["capital", "currency", "population", "calling code", "continent"]

with tempfile.TemporaryDirectory() as folder, Workspace.create(Path(folder, "w"), GRAPH) as workspace:
    rng, graph = random.Random(0), workspace.answerer.graph
    countries = next(
        trait
        for trait in graph.schema.class_traits.values()
        if graph.schema.class_info(trait).label.lower() == "country"
    )
    names = [graph.labels.term(node).label for node in graph.schema.members(countries).tolist()]
    questions = rng.sample([f"What is the {what} of {name}?" for what in ASKS for name in names], 400)
    workspace.teach(
        Example(q, [a.label for a in workspace.ask(q).candidates[0].answers]) for q in questions[:200]
    )
    workspace.retrain()

    def median_ask() -> float:
        times = []
        for question in questions[200:]:
            start = time.perf_counter()
            workspace.ask(question)
            times.append(time.perf_counter() - start)
        return round(1000 * statistics.median(times), 1)

    few = median_ask()
    memory = workspace.answerer.memory
    real, words = (
        [d for d in memory.digests.values() if d.fits],
        rng.sample(workspace.answerer.language.lexicon.everyday_words, 2000),
    )
    for number in range(201, 20_001):
        digest, extra = rng.choice(real), tuple(rng.sample(words, 2))
        fit = digest.fits[0]._replace(form=extra + digest.fits[0].form)
        if fit.template and number % 4 == 0:
            last = fit.template.nodes[-1]._replace(label=extra[0], parent=0)
            fit = fit._replace(
                template=Template(fit.template.kind, (*fit.template.nodes, last), fit.template.pattern)
            )
        memory.add(digest._replace(lesson=-number, key=str(number), fits=(fit,)))
    many = median_ask()

    clicks = []
    for question in questions[200:215]:
        reply = workspace.ask(question)
        start = time.perf_counter()
        workspace.feedback(reply.id, 0)
        clicks.append(time.perf_counter() - start)
    click = round(1000 * statistics.median(clicks), 1)
    print(json.dumps({"few_ms": few, "many_ms": many, "ratio": round(many / few, 1), "click_ms": click}))
