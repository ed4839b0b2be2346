"""Clicks and examples make the next answer better, and can be seen, corrected and undone."""

import itertools
import random
import subprocess
import sys
import time

import numpy as np
import pytest
from conftest import PREFIXES, labels

from everask import EveraskError, Example, Workspace
from everask.answering.memory.lexicon import phrases
from everask.answering.memory.similarity import FormIndex, Mixture
from everask.examples import read_examples
from everask.language import syntax
from everask.language.language import english
from everask.learning import learner
from everask.learning.alignment import Link, heaviest
from everask.models.encoder import shared_encoder
from everask.query import codec

PEOPLE = [
    f"{first} {last}"
    for first in ("Ana", "Dee", "Gus", "Ida", "Jon", "Kit")
    for last in ("Moss", "Pike", "Reed", "Vale", "Wren")
]
OFFICE = "\n".join(
    f':p{i} a :Employee ; rdfs:label "{name}" ; :mentor :p{(i + 7) % 30} ;'
    f" :manager :p{i // 6 * 6 + 1 if i % 6 != 1 else 0} ;"
    f' :desk "D{100 + i}" ; :locker "L{200 + i}" ; :team :t{i % 3} .'
    for i, name in enumerate(PEOPLE)
) + (
    '\n:t0 a :Team ; rdfs:label "Falcon" ; :city "Leeds" . :t1 a :Team ; rdfs:label "Heron" ; :city "York" .'
    ' :t2 a :Team ; rdfs:label "Osprey" ; :city "Hull" .'
    ' :r1 a :River ; rdfs:label "Aire" ; :source :s1 . :s1 rdfs:label "Malham" ; :height 377 .'
)


def mentor(i):
    return PEOPLE[(i + 7) % 30]


@pytest.fixture
def office(load):
    with load(OFFICE) as workspace:
        yield workspace


@pytest.fixture(params=["chain", "dependencies"])
def tree_kind(request, monkeypatch):
    if request.param == "chain":
        monkeypatch.setenv(syntax.SWITCH, "chain")
    elif not syntax.has_parser(english().pipeline):
        pytest.skip("spaCy's English pipeline is not installed")
    return request.param


def pick(workspace, question, answer, user=None):
    reply = workspace.ask(question)
    index = [{term.label for term in candidate.answers} for candidate in reply.candidates].index({answer})
    return workspace.feedback(reply.id, index, user=user)


def test_a_click_takes_effect_at_once_and_carries_over(office, tree_kind):
    assert not office.ask("Where does Dee Pike stash her coat?").confident
    outcome = pick(office, "Where does Ana Moss stash her coat?", "L200").outcome
    assert outcome.reading == "the locker of Ana Moss"
    same, alike = (office.ask(f"Where does {name} stash her coat?") for name in ("Ana Moss", "Dee Pike"))
    assert (labels(same), same.confident, same.wants_feedback) == ({"L200"}, True, False)
    assert (labels(alike), alike.confident) == ({"L206"}, True)


def test_a_lesson_does_not_leak_into_a_different_question(office):
    office.teach([Example("Who is the shepherd of Ana Moss?", [mentor(0)])])
    assert labels(office.ask("Who is the manager of Dee Reed?")) == {PEOPLE[0]}
    assert not office.ask("Who is the dentist of Dee Reed?").confident


def test_a_learned_phrase_works_in_other_wordings_and_directions(office):
    office.teach([Example("Who shepherds Ana Moss?", [mentor(0)])])
    assert labels(office.ask("Which employees does Gus Moss shepherd?")) == {PEOPLE[3]}
    assert ("shepherd", "mentor") in [row[:2] for row in office.history().lexicon]


def test_other_examples_decide_between_queries_that_fit_by_accident(load):
    facts = [("Ana", "Bo", "Bo"), ("Cy", "Di", "Ed"), ("Flo", "Gil", "Hal"), ("Ivo", "Jo", "Kai")]
    workspace = load("\n".join(f":{a} :alpha :{b} ; :omega :{c} ." for a, b, c in facts))
    workspace.teach([Example("Who shadows Ana?", ["Bo"])])
    assert len(next(iter(workspace.answerer.memory.digests.values())).fits) >= 2
    workspace.teach([Example("Who shadows Cy?", ["Ed"])])
    assert labels(workspace.ask("Who shadows Ivo?")) == {"Kai"}


def test_a_partly_wrong_list_still_teaches(office):
    members = PEOPLE[::3]
    (outcome,) = office.teach([Example("Who flies with Falcon?", [*members[:8], "Nobody Atall", PEOPLE[1]])])
    assert outcome.reading == "every employee whose team is Falcon"
    assert not outcome.exact
    assert not office.ask("Who flies with Falcon?").confident


def test_templates_generalise_over_properties_and_compose(office, tree_kind):
    office.teach(
        [Example("What is the desk of Ana Moss?", ["D100"]), Example("employees in Heron", PEOPLE[1::3])]
    )
    assert {template.kind for template in office.answerer.memory.templates.weights} == {tree_kind}

    def by_template(question):
        readings = office.answerer.retrieve(office.answerer.analyse(question)).readings()
        guides = ((r, g) for r in readings for g in r.guides if g.source == "template")
        return {office.answerer.candidate(r.proposal.query).reading: bool(g.inner) for r, g in guides}

    assert by_template("What is the source of the Aire?")["the source of Aire"] is False
    assert (
        by_template("What is the height of the source of the Aire?")["the height of the source of Aire"]
        is True
    )


def test_none_is_right_brings_other_answers(office):
    first = office.ask("What goes with Ana Moss?")
    second = office.feedback(first.id, None).second_round
    assert second.candidates
    assert not second.confident
    assert not {frozenset(c.answers) for c in first.candidates} & {
        frozenset(c.answers) for c in second.candidates
    }


def test_a_typed_answer_teaches_and_a_correction_replaces_it(office):
    for typed, expected in (("d100", "D106"), ("L200", "L206")):
        office.feedback(office.ask("Where is Ana Moss's spot?").id, answers=[typed])
        assert labels(office.ask("Where is Dee Pike's spot?")) == {expected}
    assert len(office.history().lessons) == 1


def test_an_unexplained_lesson_says_why_and_removes_confidence(office):
    outcomes = office.teach(
        [Example("What is the desk of Ana Moss?", ["Z999"]), Example("Why?", ["Leeds", "Malham", "377"])]
    )
    assert 'nothing called "Z999"' in outcomes[0].problem
    assert "names nothing" in outcomes[1].problem
    assert not office.ask("What is the desk of Ana Moss?").confident


def test_sparql_teaches_but_cannot_write_reach_out_or_hang(office, monkeypatch):
    monkeypatch.setattr("everask.engines.graph.user_sparql.SECONDS", 2)
    good = 'PREFIX service: <http://example.org/> SELECT ?x { ?p rdfs:label "Ana Moss" ; service:locker ?x }'
    queries = {
        "SELECT ?x { ?x <urn:mistyped> ?y }": "no rows",
        "DELETE WHERE { ?s ?p ?o }": "not a valid SELECT",
        "SELECT * { SERVICE <urn:nowhere> { ?s ?p ?o } }": "SERVICE",
        "PREFIX : <urn:> SELECT * { FILTER(1<2)sErViCe:x{ ?s ?p ?o } }": "valid",
        "SELECT (COUNT(*) AS ?n) { ?a ?b ?c . ?d ?e ?f . ?g ?h ?i . ?j ?k ?l . ?m ?n2 ?o }": "within 2 seconds",
    }
    examples = [Example(f"Question {n}", sparql=query) for n, query in enumerate(queries)]
    *refused, taught = office.teach([*examples, Example("Where is the stash of Ana Moss?", sparql=good)])
    for outcome, message in zip(refused, queries.values(), strict=True):
        assert message in outcome.problem
    assert taught.reading == "the locker of Ana Moss"


def test_forgetting_undoes_a_lesson_or_a_person(office):
    question = "Where is Dee Pike's spot?"
    office.teach([Example("Where is Ana Moss's spot?", ["D100"])], user="una")
    (later,) = office.teach([Example("Where is Ana Moss's spot?", ["L200"])], user="vik")
    assert office.forget(later.lesson.id) == 1
    assert labels(office.ask(question)) == {"D106"}
    assert office.forget(user="una") == 1
    assert not office.ask(question).confident
    assert office.history().as_json() == {"lessons": [], "templates": [], "lexicon": []}
    with pytest.raises(EveraskError, match="no lesson"):
        office.forget(user="una")


def test_an_export_teaches_another_workspace(office, load, tmp_path):
    pick(office, "Where does Ana Moss stash her coat?", "L200", user="una")
    office.teach([Example("Who shepherds Ana Moss?", [mentor(0)])])
    office.feedback(office.ask("What goes with Gus Reed?").id, None)
    command = [sys.executable, "-m", "everask", "export", "-w", office.path]
    (tmp_path / "lessons.jsonl").write_bytes(subprocess.run(command, capture_output=True, check=True).stdout)
    other = load(OFFICE)
    other.teach(read_examples(tmp_path / "lessons.jsonl"))
    summaries = [
        [(o.lesson.question, o.lesson.user, o.reading) for o in w.history().lessons] for w in (office, other)
    ]
    assert summaries[0] == summaries[1]
    assert len(summaries[0]) == 3


def test_lessons_survive_a_reload_and_follow_the_new_data(office, tmp_path):
    office.teach(
        [Example("Where is Ana Moss's spot?", ["L200"]), Example("Who shepherds Ana Moss?", [mentor(0)])]
    )
    (tmp_path / "new.ttl").write_text(PREFIXES + OFFICE.replace('"L2', '"K2').replace(":mentor", ":coach"))
    with Workspace.create(office.path, tmp_path / "new.ttl") as reloaded:
        assert labels(reloaded.ask("Where is Ana Moss's spot?")) == {"K200"}
        assert not reloaded.ask("Who shepherds Ana Moss?").confident
        assert "no longer" in reloaded.history().lessons[1].problem


def test_a_lesson_from_another_process_is_used(office):
    with Workspace.open(office.path) as other:
        other.teach([Example("Where is Ana Moss's spot?", ["L200"])])
    assert labels(office.ask("Where is Dee Pike's spot?")) == {"L206"}


def test_retraining_happens_by_itself_and_withstands_wrong_clicks(office):
    wordings = itertools.cycle([("Where is {}'s spot?", "L2"), ("Where does {} perch?", "D1")])
    for i, (wording, prefix) in zip(range(learner.RETRAIN_EVERY + 4), wordings, strict=False):
        answer = mentor(i) if i in (3, 8) else f"{prefix}{i:02}"
        office.feedback(office.ask(wording.format(PEOPLE[i])).id, answers=[answer])
    office.close()
    with Workspace.open(office.path) as reopened:
        assert labels(reopened.ask(f"Where is {PEOPLE[29]}'s spot?")) == {"L229"}
        assert labels(reopened.ask(f"Where does {PEOPLE[28]} perch?")) == {"D128"}
        assert reopened.answerer.memory.model.sparse.any()


def test_a_model_that_does_worse_on_held_out_lessons_is_not_adopted(office):
    """Every fifth lesson is held out; here those alone agree with the shipped ranker."""
    wanted = (f"{'D1' if number % 5 == 0 else 'L2'}{number:02}" for number in range(1, 16))
    office.teach(
        [Example(f"What is the desk of {PEOPLE[i]}?", [answer]) for i, answer in enumerate(wanted, 1)]
    )
    assert not office.retrain()
    assert not office.answerer.memory.model.sparse.any()


def test_it_learns_from_itself_only_when_told_to(office):
    office.ask("What is the desk of Ana Moss?")
    assert not office.history().lessons
    with Workspace.open(office.path, learn_from_itself=True) as eager:
        eager.ask("What is the desk of Ana Moss?")
        assert [outcome.lesson.kind for outcome in eager.history().lessons] == ["own"]


def test_bad_feedback_is_refused(office):
    reply = office.ask("What is the desk of Ana Moss?")
    for arguments, message in (
        ((reply.id, 9), "Pick one"),
        ((reply.id, -1), "Pick one"),
        (("zz", 0), "No single reply"),
    ):
        with pytest.raises(EveraskError, match=message):
            office.feedback(*arguments)
    assert not office.history().lessons


CLICKER = """
import itertools, sys, everask
workspace = everask.Workspace.open(sys.argv[1])
for number in itertools.count():
    reply = workspace.ask(f"What is the desk of Ana Moss, take {sys.argv[2]}x{number}?")
    print(workspace.feedback(reply.id, 0).lesson.id, flush=True)
"""


def test_killing_the_process_loses_no_acknowledged_lesson(office):
    rng, acknowledged = random.Random(0), set()
    for attempt in range(5):
        command = [sys.executable, "-c", CLICKER, office.path, str(attempt)]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
            acknowledged.add(int(process.stdout.readline()))
            time.sleep(rng.uniform(0, 2.5))
            process.kill()
            acknowledged |= set(map(int, process.stdout.read().split()))
        with Workspace.open(office.path) as reopened:
            assert acknowledged <= {outcome.lesson.id for outcome in reopened.history().lessons}


@pytest.mark.parametrize("seed", range(20))
def test_the_alignment_is_the_heaviest_that_shares_no_word_or_part(seed):
    rng = random.Random(seed)
    starts = [rng.randrange(5) for _ in range(9)]
    links = [
        Link(range(start, start + rng.randint(1, 2)), rng.randrange(3), rng.random()) for start in starts
    ]

    def allowed(chosen):
        used = [key for link in chosen for key in (*link.span, f"item {link.item}")]
        return len(used) == len(set(used))

    subsets = (
        subset for size in range(4) for subset in itertools.combinations(links, size) if allowed(subset)
    )
    chosen = heaviest(links, 6, 3)
    assert allowed(chosen)
    assert sum(link.weight for link in chosen) == pytest.approx(
        max(sum(k.weight for k in s) for s in subsets), abs=1e-3
    )


@pytest.mark.parametrize("seed", range(5))
def test_similarity_agrees_with_its_definition(seed):
    rng, encode = random.Random(seed), shared_encoder().encode
    words = ["who", "own", "boat", "ship", "build", "where", "harbour", "old"]
    query, *forms = dict.fromkeys(tuple(rng.sample(words, 4)) for _ in range(12))
    index = FormIndex(list, encode)
    for form in forms:
        index.add(form)
    grams = [[phrase for _, phrase in phrases(form)] for form in (query, *forms)]
    bank = [gram for row in grams[1:] for gram in row]

    def log_likelihood(model):
        smoothed = (
            0.7 * model.count(g) / 9 + 0.3 * (bank.count(g) + 1) / (len(bank) + 100) for g in grams[0]
        )
        return sum(map(np.log, smoothed))

    for at, similarity in index.nearest(query, Mixture(alpha=0.25, gamma=0.7)):
        likelihood = (log_likelihood(grams[at + 1]) - log_likelihood([])) / (
            log_likelihood(grams[0]) - log_likelihood([])
        )
        pairs = np.clip([[(encode(a) @ encode(b) - 0.25) / 0.75 for a in query] for b in forms[at]], 0, 1)
        embedded = (pairs.max(axis=0).mean() + pairs.max(axis=1).mean()) / 2
        assert similarity == pytest.approx(0.25 * likelihood + 0.75 * embedded, abs=1e-4)


def test_queries_round_trip_through_json_and_others_are_refused(harbour):
    questions = [
        "Which boats have no owner?",
        "longest trawler launched before 2000",
        "total length of the white boats",
    ]
    for candidate in (candidate for question in questions for candidate in harbour.ask(question).candidates):
        assert codec.decode_query(codec.encode(candidate.query)) == candidate.query
    for value in (
        3,
        {"Entity": [1]},
        {"And": [[]]},
        {"Follow": [{"Entity": ["a"]}, {"Entity": ["a"]}]},
        {"exit": []},
    ):
        with pytest.raises(ValueError, match="not a query"):
            codec.decode_query(value)
