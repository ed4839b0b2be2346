import bz2
import gzip
import subprocess
import sys
from pathlib import Path

import pytest

from everask.engines.graph.graph import Graph
from everask.errors import EveraskError
from everask.snapshots import read_manifest
from everask.topics.concepts import ConceptStore, add_file, add_graph
from everask.topics.concepts.store import Relation
from everask.topics.expansion import Expander
from everask.topics.wording import wording_of

DUMP = (Path(__file__).with_name("topics_data") / "pages.xml").read_bytes()


@pytest.fixture
def store(tmp_path):
    with ConceptStore(tmp_path / "store.sqlite", create=True) as store:
        yield store


@pytest.fixture
def add(store):
    def add(name, content):
        path = store.path.with_name(name)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return add_file(store, path)

    return add


def senses(store, key):
    return {concept for concept, _ in store.senses(key)}


@pytest.mark.parametrize(
    ("name", "pack"), [("a.xml", bytes), ("a.XML.GZ", gzip.compress), ("a.xml-p1p9.bz2", bz2.compress)]
)
def test_a_dump_gives_every_relation(store, add, name, pack):
    add(name, pack(DUMP))
    assert senses(store, "mercury") == {"mercury (planet)", "mercury (element)"}
    assert senses(store, "liquid silver") == senses(store, "quicksilver") == {"mercury (element)"}
    assert store.linked("mercury (planet)", Relation.ASSOCIATION) == ["planet", "sun", "orbit"]
    assert store.linked("mercury (planet)", Relation.HYPERNYM) == ["planet", "planets"]
    assert store.linked("metals", Relation.HYPERNYM) == ["materials"]
    assert not senses(store, "gossip")
    assert senses(store, "苹果") == {"苹果公司", "苹果 (水果)"}
    assert senses(store, "软件程序") == {"软件"}
    assert store.linked("电子计算机", Relation.HYPERNYM) == ["机器"]


def test_only_trustworthy_synonyms(store, add):
    add("pages.xml", DUMP)
    add(
        "groups.tsv",
        "Aa01\tsynonym\tcar\tauto\tmachine\nAb01\tsynonym\tmachine\tdevice\nAc01\trelated\ttea\tcoffee",
    )
    assert store.synonyms("QuickSilver") == ["Mercury (element)"]
    assert store.synonyms("电脑") == ["电子计算机"]
    assert store.synonyms("car") == ["auto"]
    for doubtful in ("Mercury", "liquid silver", "Mercury poisoning", "machine", "tea", "", "unheard of"):
        assert store.synonyms(doubtful) == []


@pytest.mark.parametrize(
    ("question", "sense"),
    [("How long is the orbit of Mercury?", "planet"), ("Is there mercury in thermometers?", "element")],
)
def test_context_chooses_the_sense(store, add, question, sense):
    add("pages.xml", DUMP)
    mentions = Expander(store).mentions(wording_of(question).words)
    chosen = {found.concept for mention in mentions for found, _ in mention.senses}
    assert {concept for concept in chosen if "mercury" in concept} == {f"mercury ({sense})"}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gb18030"])
@pytest.mark.parametrize("separator", ",;\t")
def test_lists_as_people_save_them(store, add, encoding, separator):
    add(
        "Synonyms.csv",
        "我们公司常用的同义词\r\n\r\n笔记本电脑|手提电脑|\r\n".replace("|", separator).encode(encoding),
    )
    assert store.synonyms("手提电脑") == ["笔记本电脑"]


def test_plain_articles(store, add):
    add("articles.jsonl", '{"title": "Otter", "text": "The otter is a mammal of rivers."}')
    assert "mammal" in store.linked("otter", Relation.ASSOCIATION)


def test_adding_again_replaces_and_a_failure_changes_nothing(store, add):
    add("synonyms.tsv", "car\tauto")
    add("synonyms.tsv", "car\tmotor")
    add("pages.xml", DUMP)
    with pytest.raises(EveraskError, match="not well-formed"):
        add("pages.xml", DUMP[:400])
    assert store.synonyms("car") == ["motor"]
    assert store.synonyms("quicksilver")


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        (
            "a.xml",
            b'<!DOCTYPE m [<!ENTITY a "aa"><!ENTITY b "&a;&a;">]><mediawiki>&b;</mediawiki>',
            "DOCTYPE",
        ),
        ("a.xml.gz", gzip.compress(b"<mediawiki>" + b"<a/>        " * 3_000_000), "times its size"),
        ("a.xml", b"<mediawiki><page><text>" + b"a" * 17 * 2**20, "page of over"),
        ("a.xml", b"<mediawiki>" + b"<a>" * 99, "not a MediaWiki dump"),
        ("a.xml", b"<html/>", "not a MediaWiki dump"),
        ("a.xml.bz2", bz2.compress(DUMP)[:99], "file is whole"),
        ("words.tsv", b"a\tb", "--kind"),
        ("links.tsv", b"", "no row"),
        ("a.jsonl", b"{}", "not an article"),
        ("a.pdf", b"", "not named as a dump"),
    ],
    ids=range(10),
)
def test_refusals(add, name, content, cause):
    with pytest.raises(EveraskError, match=cause):
        add(name, content)


def test_another_file_is_not_taken_for_a_store(tmp_path):
    with pytest.raises(EveraskError, match="no concept store"):
        ConceptStore(tmp_path / "notes")
    (tmp_path / "notes").write_text("Do not lose these notes.")
    with pytest.raises(EveraskError, match="Cannot use"):
        ConceptStore(tmp_path / "notes", create=True)


def test_a_graph(store, load, tmp_path):
    load(""":birch a :Supplier; rdfs:label "Birch Ltd"; skos:altLabel "桦木公司"; :supplies :bolt .
        :bolt rdfs:label "Bolt" . :Supplier rdfs:subClassOf :Company .""").close()
    add_graph(store, Graph(read_manifest(tmp_path / "graph0").folder(tmp_path / "graph0")))
    [birch] = senses(store, "birch ltd")
    assert store.synonyms("桦木公司") == ["Birch Ltd"]
    assert "supplier" in store.linked(birch, Relation.HYPERNYM)
    assert set(store.linked(birch, Relation.ASSOCIATION)) == senses(store, "bolt")


def test_looking_up_imports_nothing_heavy():
    code = "import sys, everask.topics.concepts; print({'sklearn', 'rjieba', 'mwparserfromhell'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
