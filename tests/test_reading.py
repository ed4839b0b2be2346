import os
import random
import sqlite3
import subprocess
import sys
from pathlib import Path

import pytest

from everask import Workspace
from everask.errors import EveraskError
from everask.reading import Relation
from everask.reading.documents import Paragraph
from everask.reading.facts import Decision, Fact
from everask.reading.passages import annotate
from everask.reading.reader import Reader

FIRM = Path(__file__).with_name("reading_data") / "firm.ttl"
XSD = "http://www.w3.org/2001/XMLSchema#"


@pytest.fixture(scope="module")
def firm(tmp_path_factory):
    with Workspace.create(tmp_path_factory.mktemp("firm") / "workspace", FIRM) as workspace:
        yield workspace


@pytest.fixture
def reader(firm, tmp_path):
    return Reader(tmp_path / "reading", firm.answerer)


@pytest.fixture
def read(reader, tmp_path):
    def run(text, **options):
        (tmp_path / "notes.txt").write_text(text, encoding="utf-8")
        return reader.read([tmp_path / "notes.txt"], **options)

    return run


def sure(facts):
    return {(f.subject.label, f.predicate.label, f.object.label) for f in facts if f.confident}


def staff_news(path, count=130):
    """Enough paragraphs for several chunks, of which only a few have a pair."""
    lines = [f"Nothing happened on day {n}." for n in range(count)]
    lines[::45] = ["Ivy Stone works for Acme.", "Jo Marsh works for Coro.", "Kai Roth works for Brix."]
    path.write_text("\n\n".join(lines))
    return path


def test_a_fact_comes_with_its_sentence_and_survives_json(read, reader, tmp_path):
    facts = read("Staff\n\nLee Park works for Brix. Ivy Stone works for Acme.")
    assert sure(facts) == {("Ivy Stone", "works for", "Acme")}
    assert facts[0].triple == tuple(f"http://example.org/{name}" for name in ("ivy", "worksFor", "acme"))
    assert facts[0].evidence == [("Ivy Stone works for Acme.", str(tmp_path / "notes.txt"), "line 3")]
    assert Fact.from_json(facts[0].as_json()) == facts[0]
    assert reader.proposals() == facts
    assert reader.proposals([Decision(facts[0], True)]) == facts[1:]


@pytest.mark.parametrize(
    "text",
    [
        "Ivy Stone never worked for Acme.",
        "Ivy Stone plans to work for Acme.",
        "Does Ivy Stone work for Acme?",
        "Ivy Stone visited Acme's office.",
        "Ivy Stone and Acme were both in the news.",
        "Ivy Stone works for Acme. Ivy Stone no longer works for Acme.",
        "Sam Hill works for Acme.",
        "Ivy Stone works for Acme Shipping.",
        "Ivy Stone works for Vale Pit.",
        "",
    ],
)
def test_what_is_not_plainly_said_of_a_known_pair_is_not_confident(read, text):
    assert not sure(read(text)) - {("Ivy Stone", "works for", "Acme Shipping")}


def test_dates_and_numbers_are_typed_and_converted(read):
    facts = read("Acme was founded on 5 March 2001. Vale Pit has a depth of 1.2 km.")
    assert {(f.object.value, f.datatype) for f in facts[:2]} == {
        ("2001-03-05", XSD + "date"),
        ("1200", XSD + "integer"),
    }


def test_new_names_get_stable_iris_and_short_names_and_pronouns_refer_back(read):
    facts = read("Nadia Okoye gave a talk. Okoye works for Coro.\n\nKai Roth is 40. He works for Acme.")
    found = {fact.subject.label: fact for fact in facts if fact.predicate.label == "works for"}
    assert found["Nadia Okoye"].triple[::2] == (
        "urn:everask:read:thing/nadia_okoye",
        "http://example.org/coro",
    )
    assert found["Kai Roth"].evidence[0].sentence == "Kai Roth is 40. He works for Acme."


def test_a_relation_needs_only_a_declaration_or_a_line_and_is_remembered(read, reader):
    sells = Relation("sells to", "sells to", "X sells goods to Y")
    facts = read("Jo Marsh is the landlord of Kai Roth. Acme sells its goods to Coro.", relations=[sells])
    assert sure(facts) == {("Kai Roth", "landlord", "Jo Marsh"), ("Acme", "sells to", "Coro")}
    assert reader.read() == facts


def test_decisions_move_facts_that_are_worded_alike(read, reader):
    facts = read("Ivy Stone consults for Acme. Jo Marsh consults for Coro. Kai Roth consults for Brix.")
    *taught, last = [fact for fact in facts if fact.predicate.label == "works for"]
    after = [
        {
            fact.id: fact.confidence
            for fact in reader.read(decisions=[Decision(fact, accepted) for fact in taught])
        }
        for accepted in (False, True)
    ]
    assert after[0].get(last.id, 0) < last.confidence < after[1][last.id]
    assert taught[0].id not in after[0] | after[1]


def test_phrases_name_the_properties_and_classes(read, reader):
    read("Lee Park is on the payroll of Brix. We met Acme and other outfits. Digs such as Tarn Pit are old.")
    found = {(phrase.text, phrase.iri.rpartition("/")[2]) for phrase in reader.phrases()}
    assert {("on the payroll of", "worksFor"), ("outfit", "Company")} <= found


def test_chinese_is_read_without_an_entailment_model(load, tmp_path):
    workspace = load(
        ':导师 rdfs:label "导师" . :a a :人 ; rdfs:label "王芳" ; :导师 :b . :b a :人 ; rdfs:label "李明" .'
        ':c a :人 ; rdfs:label "赵磊" . :d a :人 ; rdfs:label "孙丽" . :e a :人 ; rdfs:label "周强" .'
    )
    (tmp_path / "a.txt").write_text(
        "王芳的导师是李明。赵磊的导师是孙丽。周强的导师不是李明。周强见过孙丽。", encoding="utf-8"
    )
    assert sure(Reader(tmp_path / "reading", workspace.answerer).read(tmp_path / "a.txt")) == {
        ("赵磊", "导师", "孙丽")
    }


def test_without_entailment_only_a_wording_with_precedents_is_confident(load, tmp_path):
    names = ["王芳", "李明", "赵磊", "孙丽", "周强", "吴敏", "郑涛", "陈静", "刘洋", "杨帆"]
    turtle = "".join(f':{name} rdfs:label "{name}" .' for name in names)
    workspace = load(
        turtle + ':导师 rdfs:label "导师" . :王芳 :导师 :李明 . :赵磊 :导师 :孙丽 . :周强 :导师 :吴敏 .'
    )
    (tmp_path / "a.txt").write_text(
        "{}师从{}。{}师从{}。{}师从{}。{}师从{}。{}感谢了导师和{}。".format(*names), encoding="utf-8"
    )
    facts = Reader(tmp_path / "reading", workspace.answerer).read(tmp_path / "a.txt")
    assert facts[0].subject.label == "郑涛"
    assert sure(facts) <= {("郑涛", "导师", "陈静")}


def test_a_folder_is_kept_in_step_and_a_bad_file_in_it_is_passed_over(reader, tmp_path):
    (folder := tmp_path / "docs").mkdir()
    for name, text in {
        "a.md": "Ivy Stone works for Acme.",
        "b.txt": "Jo Marsh works for Coro.",
        "c.pdf": "x",
    }.items():
        (folder / name).write_text(text)
    assert len(sure(reader.read([folder]))) == 2
    assert ["c.pdf" in reason for reason in reader.skipped] == [True]
    activities = []
    reader.read([folder], progress=lambda activity, share: activities.append(activity))
    assert not {"Reading a.md", "Reading b.txt", "Judging sentences"} & set(activities)
    (folder / "a.md").write_text("Ivy Stone works for Brix.")
    (folder / "b.txt").unlink()
    assert sure(reader.read([folder])) == {("Ivy Stone", "works for", "Brix")}


def test_mistakes_are_explained_and_leave_no_trace(read, reader, tmp_path):
    assert reader.proposals() == reader.phrases() == []
    with pytest.raises(EveraskError, match="no file or folder"):
        reader.read([tmp_path / "absent.txt"])
    with pytest.raises(EveraskError, match="no model folder"):
        reader.read(entailment=str(tmp_path / "absent"))
    assert sure(read("Ivy Stone works for Acme."))
    with sqlite3.connect(tmp_path / "reading" / "reading.sqlite") as connection:
        connection.execute("pragma user_version = 99")
    with pytest.raises(EveraskError, match="has format 99"):
        reader.proposals()


def test_reading_resumes_after_a_kill(firm, reader, tmp_path):
    news = staff_news(tmp_path / "news.txt")
    script = f"""
import os, pathlib, everask
from everask.reading.reader import Reader
def die(activity, share):
    if share > 0.5:
        os.kill(os.getpid(), 9)
answerer = everask.Workspace.open({str(firm.path)!r}).answerer
Reader(pathlib.Path({str(tmp_path / "reading")!r}), answerer).read({str(news)!r}, progress=die)
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == -9
    with sqlite3.connect(tmp_path / "reading" / "reading.sqlite") as connection:
        done = connection.execute("select rowid, digest from chunks order by rowid").fetchall()
        assert len(done) == 2
        facts = reader.read([news])
        assert connection.execute("select rowid, digest from chunks where rowid <= 2").fetchall() == done
    assert len(sure(facts)) == 3
    assert facts == Reader(tmp_path / "afresh", firm.answerer).read([news])


def test_two_workers_give_the_same_facts_even_if_one_dies(firm, reader, tmp_path):
    from distributed import Client, LocalCluster, WorkerPlugin

    class DieOnce(WorkerPlugin):
        def transition(self, key, start, finish, **details):
            if finish == "executing" and not (tmp_path / "died").exists():
                (tmp_path / "died").touch()
                os._exit(1)

    news = staff_news(tmp_path / "news.txt")
    alone = reader.read([news])
    options = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": str(tmp_path)}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster, Client(cluster) as client:
        address = cluster.scheduler_address
        assert Reader(tmp_path / "whole", firm.answerer).read([news], cluster=address) == alone
        client.register_plugin(DieOnce())
        assert Reader(tmp_path / "hurt", firm.answerer).read([news], cluster=address) == alone
        assert (tmp_path / "died").exists()


@pytest.mark.parametrize("seed", range(4))
def test_any_text_gives_orderly_mentions(firm, seed):
    pieces = "Ivy|Stone|Acme|Sam Hill|He|The firm|U.S.|of|&|1,200.5|31 February 2001|2001-13-40|-3|km"
    pieces += "|王芳|《书》|公司|二〇二〇年五月"
    pieces = [*pieces.split("|"), *" .,;()?'\"。，-/ßİﬁ😀\u0301²"]
    chance = random.Random(seed)
    texts = [
        chance.choice(["", " "]).join(chance.choices(pieces, k=chance.randint(1, 25))) for _ in range(60)
    ]
    for passage in annotate(firm.answerer.graph.folder, list(map(Paragraph, texts))):
        bounds = [0, *(at for mention in passage.mentions for at in mention.span), len(passage.text)]
        assert bounds == sorted(bounds), passage.text
        assert all(
            mention.start < mention.end and mention.label != "2001-02-31" for mention in passage.mentions
        )
