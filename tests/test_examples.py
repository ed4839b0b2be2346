"""Files of questions, as people save them."""

import json

import pytest

from everask import EveraskError, Example
from everask.examples import read_examples

EXPECTED = [Example("Who owns Étoile, the trawler?", ["Inês", "Bo"]), Example("Who owns nothing?", [])]
CSV = 'question,answers\n"Who owns Étoile, the trawler?",Inês | Bo\nWho owns nothing?,\n'
ROWS = [{"question": example.question, "answers": example.answers} for example in EXPECTED]


def qald(example):
    bindings = [{"x": {"type": "literal", "value": answer}} for answer in example.answers]
    texts = [{"language": "de", "string": "Wer?"}, {"language": "en", "string": example.question}]
    return {"question": texts, "answers": [{"results": {"bindings": bindings}}]}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jsonl", "\n\n".join(map(json.dumps, ROWS)).encode()),
        ("a.json", json.dumps(ROWS, indent=2).encode("utf-8-sig")),
        ("a.json", json.dumps({"questions": [qald(example) for example in EXPECTED]}).encode()),
        ("a.csv", CSV.encode()),
        ("a.CSV", CSV.replace("\n", "\r\n").encode("cp1252")),
        ("a.csv", f"Questions\n,\n{CSV},\n".encode("utf-8-sig")),
        ("a.csv", "Answer;Question\nInês|Bo;Who owns Étoile, the trawler?\n;Who owns nothing?".encode()),
        (
            "a.tsv",
            "question\tanswers\nWho owns Étoile, the trawler?\tInês|Bo\nWho owns nothing?\t".encode("utf-16"),
        ),
    ],
)
def test_every_form_gives_the_same_examples(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    assert read_examples(tmp_path / name) == EXPECTED


def test_numbers_and_truth_values_become_text(tmp_path):
    (tmp_path / "a.jsonl").write_text(
        '{"question": "a", "answer": 3}\n{"question": "b", "answers": [{"boolean": true}]}'
    )
    assert [example.answers for example in read_examples(tmp_path / "a.jsonl")] == [["3"], ["true"]]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.jsonl", '{"question": "a"}\n{"question": }', "line 2"),
        ("a.jsonl", '{"question": "a"}\n\n{"answers": []}', "line 3: there is no question"),
        ("a.json", "[" * 100_000, "deeply nested"),
        ("a.csv", "ask,reply\na,b", 'no column named "question"'),
        ("a.csv", "question,answers\nWho, then?,Bo", "line 2: there are more cells"),
        ("a.txt", "\n", "no questions"),
    ],
)
def test_a_fault_is_named(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(EveraskError, match=message):
        read_examples(tmp_path / name)
