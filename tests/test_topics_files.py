import json
from pathlib import Path
from xml.etree import ElementTree

import pytest
from typer.testing import CliRunner

from everask.cli.topics import app
from everask.errors import EveraskError
from everask.topics.taxonomy import read_questions, read_taxonomy

DATA = Path(__file__).with_name("topics_data")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", "topic,owner\nIT > Wi/Fi,Ana\n薪资,\n"),
        ("a.csv", "Topics\r\n\r\n Level 1;LEVEL_2;Owner\r\nIT;Wi/Fi;Ana\r\n;;\r\n薪资;;\r\n"),
        ("a.csv", '```csv\n"topic","owner"\n"IT > Wi/Fi","Ana"\n"薪资",""\n```'),
        ("a.tsv", "Owner\tCategory\tSub-category\nAna\tIT\tWi/Fi\n\t薪资\n"),
        ("a.jsonl", '{"Path": ["IT", "Wi/Fi"], "owner": "Ana"}\n\n{"topic": "薪资", "owner": null}'),
        ("a.json", '[{"topic": "IT>Wi/Fi", "owner": "Ana"}, ["薪资"]]'),
    ],
)
def test_taxonomies(tmp_path, name, text):
    (tmp_path / name).write_bytes(text.encode("utf-8-sig"))
    assert read_taxonomy(tmp_path / name) == {("IT", "Wi/Fi"): "Ana", ("薪资",): None}


def test_a_path_on_each_line(tmp_path):
    (tmp_path / "a.jsonl").write_text('["IT", "Printers"]\n["Pay"]\n')
    assert list(read_taxonomy(tmp_path / "a.jsonl")) == [("IT", "Printers"), ("Pay",)]


@pytest.mark.parametrize(
    ("read", "name", "text", "cause"),
    [
        (read_taxonomy, "a.csv", "IT,Printers\n", "no header"),
        (read_taxonomy, "a.csv", "topic,owner\nIT,Ana\nIT,Bo\n", "line 3: IT already belongs"),
        (read_taxonomy, "a.csv", "level 1,level 2\n,Printers\n", "line 2: .* skips a level"),
        (read_questions, "a.csv", "question,topic\nWell, why?,IT\n", "line 2: there are more cells"),
        (read_questions, "a.csv", 'question,topic\n"Why?,IT\nHow?,IT\n', "quotation marks"),
        (read_questions, "a.csv", "question,topic,Topic\n", "two columns"),
        (read_questions, "a.csv", "question,topic\n", "holds no questions"),
        (read_questions, "a.jsonl", '{"topic": "IT"}', "line 1: there is no question"),
        (read_questions, "a.jsonl", '{"question": "Why?", "topic": [["IT"]]}', "not a topic"),
        (read_questions, "a.xlsx", "", "Save it as"),
    ],
)
def test_unclear_files_are_explained(tmp_path, read, name, text, cause):
    (tmp_path / name).write_text(text)
    with pytest.raises(EveraskError, match=cause):
        read(tmp_path / name)


def test_the_commands(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("EVERASK_WORKSPACE", raising=False)

    def run(*arguments):
        done = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
        assert done.exit_code == 0, done.output
        return done.stdout

    assert json.loads(run("wiki", DATA / "pages.xml", "--json"))["synonyms"] == 2
    Path("more.txt").write_text("Is the canteen open late?\n打印机没有纸了\n", encoding="utf-8")
    options = ["--taxonomy", DATA / "taxonomy.csv", "--concepts", ".everask/concepts.sqlite"]
    assert "2 unlabelled" in run("train", DATA / "desk.csv", *options, "--unlabelled", "more.txt")
    found = [json.loads(line)["leaf"] for line in run("predict", "more.txt", "--json").splitlines()]
    assert found == [["Building", "Canteen"], ["IT", "Printers"]]
    assert "from printer" in run("predict", "-q", "Why is the printer so slow?", "--words")
    scores = json.loads(run("evaluate", DATA / "desk.csv", "--picture", "confusion.svg", "--json"))
    assert [level["accuracy"] for level in scores["levels"]] == [1, 1]
    assert "IT > Printers" in ElementTree.parse("confusion.svg").getroot().itertext()
    with pytest.raises(EveraskError, match="has a topic"):
        run("train", "more.txt")
