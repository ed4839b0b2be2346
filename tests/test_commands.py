"""The command line."""

import json
import re

import pytest
from conftest import HARBOUR, PREFIXES


@pytest.fixture
def ask(everask, harbour):
    return lambda *arguments, **options: everask("ask", "-w", harbour.path, *arguments, **options)


def test_init_summarises_and_reloads(everask, tmp_path):
    assert "everask init data.ttl" in everask("init", status=1)
    assert "everask init" in everask("ask", "Who?", status=1)
    (tmp_path / "h.ttl").write_bytes(HARBOUR.read_bytes())
    assert "boat (5)" in everask("init", "h.ttl")
    (tmp_path / "h.ttl").write_bytes(HARBOUR.read_bytes() + b":b6 a :Yacht .")
    assert json.loads(everask("init", "--json"))["classes"]["boat"] == 6


def test_ask_shows_the_answer_then_the_reading_and_on_request_more(ask):
    plain = ask("Who owns Petrel?")
    assert plain.startswith("Tomas O'Rourke\nRead as: the owner of Petrel")
    assert "SELECT" not in plain
    detailed = ask("Who", "owns", "Petrel", "--sparql", "--facts")
    assert "SELECT DISTINCT" in detailed
    assert "Petrel | owner | Tomas O'Rourke" in detailed


def test_an_unsure_reply_leads_with_its_reason(ask):
    assert ask("Who owns the Kittiwake?").startswith('Not sure. I don\'t know the name "Kittiwake".')


def test_a_file_of_questions_gives_a_line_of_json_for_each(ask, tmp_path):
    (tmp_path / "q.txt").write_text("What colour is Petrel?\n\nHow many boats are there?\n")
    replies = [json.loads(line) for line in ask("--file", "q.txt", "--json").splitlines()]
    assert [reply["candidates"][0]["answers"][0]["label"] for reply in replies] == ["blue", "5"]


def test_the_prompt_goes_on_after_a_refusal(ask):
    shown = ask(typed=f"{'boat ' * 100}\nWhat colour is Petrel?\n:sparql\n:quit\nWho owns Petrel?\n")
    assert "blue" in shown
    assert "SELECT" in shown
    assert "Tomas" not in shown


def test_text_in_the_data_cannot_drive_the_terminal(everask, tmp_path):
    (tmp_path / "g.ttl").write_text(PREFIXES + ':Petrel :colour "\\u009B2J\\u001B]0;x\\u0007[red]blue" .')
    everask("init", "g.ttl")
    for options in ([], ["--json"]):
        shown = everask("ask", "What colour is Petrel?", *options)
        assert "[red]blue" in shown
        assert not re.search("[\x1b\x07\x9b]", shown)


def test_evaluate_scores_and_sorts_misses_by_cause(everask, harbour, tmp_path):
    (tmp_path / "q.csv").write_text(
        "question,answers\n"
        "What colour is Petrel?,Blue\n"
        "Is Petrel red?,no\n"
        "What colour is the Kittiwake?,purple\n"
        "What colour is Sea Lark?,12.5\n"
        "What colour is Grey Goose?,purple\n"
    )
    scores = json.loads(everask("evaluate", "q.csv", "-w", harbour.path, "--json"))
    assert (scores["f1"], scores["exact"]) == (40, 40)
    assert scores["causes"] == {"not linked": 1, "ranked too low": 1, "not proposed": 1}
    assert "Ranked too low: 1" in everask("evaluate", "q.csv", "-w", harbour.path)


def test_the_demo_answers_admits_what_it_cannot_and_learns(everask):
    *answered, unknown, missed, _, learned = map(json.loads, everask("demo", "--json").splitlines())
    firsts = [reply["candidates"][0]["answers"][0]["label"] for reply in (*answered, missed, learned)]
    assert firsts[:6] == ["Lima", "Belgium", "Japanese Yen", "14", "no", "巴西"]
    assert all(reply["confident"] for reply in (*answered, learned))
    assert not unknown["confident"]
    assert not missed["confident"]
    assert firsts[-2:] != ["+51", "+47"]
    assert firsts[-1] == "+47"


def test_feedback_history_and_forget(everask):
    everask("init", HARBOUR)
    assert "asked nothing" in everask("feedback", 1, status=1)
    everask("ask", "How do I hail Petrel?")
    assert "Give one of these" in everask("feedback", 1, "--none", status=1)
    assert "asks for the call sign of Petrel" in everask("feedback", "--answer", "KX-4411")
    assert everask("ask", "How do I hail Sea Lark?").startswith("KX-4410")
    shown = everask("history")
    assert '"hail" means call sign' in shown
    assert "[property 1]" in shown
    assert "Forgot 1 lesson." in everask("forget", 1)
    assert everask("ask", "How do I hail Sea Lark?").startswith("Not sure")


def test_the_prompt_takes_feedback(everask):
    everask("init", HARBOUR)
    shown = everask(
        "ask", typed="How do I hail Petrel?\n:none\n:answer KX-4411\nHow do I hail Sea Lark?\n:1\n"
    )
    assert "Lesson 1: those answers are wrong." in shown
    assert "Lesson 3:" in shown
    assert "the call sign of Sea Lark" in shown.splitlines()[-2] + shown.splitlines()[-1]


def test_teach_lists_what_it_could_not_explain_and_a_curve_leaves_no_trace(everask, tmp_path):
    everask("init", HARBOUR)
    boats = {"Petrel": "9", "Sea Lark": "12.5", "Grey Goose": "24", "Étoile du Nord": "18", "Kittiwake": "77"}
    (tmp_path / "q.csv").write_text(
        "question,answers\n" + "".join(f"{n} from stem to stern?,{a}\n" for n, a in boats.items())
    )
    curve = json.loads(everask("evaluate", "q.csv", "--learn", "--json"))["curve"]
    assert (curve[0]["confident"], curve[-1]["confident"], curve[-1]["f1"]) == (0, 50, 50)
    assert json.loads(everask("history", "--json"))["lessons"] == []
    shown = everask("teach", "q.csv")
    assert "Learned from 4 of 5" in shown
    assert "Kittiwake from stem to stern?: the question names nothing" in shown
