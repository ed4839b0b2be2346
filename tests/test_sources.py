"""Finding RDF files and reading their triples."""

import bz2
import gzip
import json
import lzma
import re
import zipfile
from collections.abc import Callable
from pathlib import Path

import pytest

from everask.errors import EveraskError
from everask.sources.files import find_files, read_triples

BASE = "https://everask.invalid/base/"
RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
ZOE, NAME = "<http://e.org/zoe>", "<http://e.org/name>"
FACT = (ZOE, NAME, '"Zoë"')
LINE = f'{ZOE} {NAME} "Zoë" .\n'
TURTLE = '@prefix : <http://e.org/> .\n:zoe :name "Zoë" .\n'
JSON_LD = '{"@id": "http://e.org/zoe", "name": "Zoë", "@context": {"@vocab": "http://e.org/"}}'
OWL_XML = f'<Ontology xmlns="http://www.w3.org/2002/07/owl#" xmlns:rdf="{RDF}"><Declaration/></Ontology>'


def xml(properties: str = "<e:name>Zoë</e:name>", prolog: str = "", about: str = "http://e.org/zoe") -> str:
    return (
        f'{prolog}<rdf:RDF xmlns:rdf="{RDF}" xmlns:e="http://e.org/">\n'
        f'<rdf:Description rdf:about="{about}">\n{properties}\n</rdf:Description>\n</rdf:RDF>\n'
    )


SAMPLES = {
    "a.ttl": TURTLE,
    "a.nt": LINE,
    "a.nq": f'{ZOE} {NAME} "Zoë" <http://e.org/graph> .\n',
    "a.trig": f"<http://e.org/graph> {{ {LINE} }}",
    "a.n3": TURTLE,
    "a.rdf": xml(prolog='<?xml version="1.0" encoding="UTF-8"?>\n'),
    "a.xml": xml(),
    "a.owl": xml(prolog="<!-- an ontology -->\n"),
    "turtle.owl": TURTLE,
    "lines.owl": LINE,
    "json.owl": JSON_LD,
    "a.jsonld": JSON_LD,
    "a.json": JSON_LD,
}


def write(path: Path, content: str | bytes) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def archive(path: Path, members: dict[str, str | bytes]) -> Path:
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as file:
        for name, content in members.items():
            file.writestr(name, content)
    return path


def read(*sources: Path) -> list[tuple[str, str, str]]:
    return list(read_triples(find_files(sources)))


def values(path: Path) -> list[str]:
    return [value for _, _, value in read(path)]


@pytest.mark.parametrize("mark", ["", "\ufeff"])
@pytest.mark.parametrize("name", SAMPLES)
def test_every_format_loads_with_or_without_a_byte_order_mark(tmp_path: Path, name: str, mark: str) -> None:
    path = write(tmp_path / name, mark + SAMPLES[name].replace("\n", "\r\n"))
    assert read(path) == read(tmp_path) == [FACT]


@pytest.mark.parametrize("name", ["a.ttl", "a.rdf", "a.json"])
@pytest.mark.parametrize(
    ("suffix", "pack"), [(".gz", gzip.compress), (".bz2", bz2.compress), (".xz", lzma.compress)]
)
def test_compressed_files_load_in_any_letter_case(
    tmp_path: Path, name: str, suffix: str, pack: Callable[[bytes], bytes]
) -> None:
    write(tmp_path / (name + suffix).upper(), pack(SAMPLES[name].encode()))
    assert read(tmp_path) == [FACT]


def test_an_archive_is_read_like_a_folder(tmp_path: Path) -> None:
    members: dict[str, str | bytes] = {
        "data/a.rdf": xml(),
        "data/b.nt.gz": gzip.compress(LINE.encode()),
        "__MACOSX/data/._a.rdf": b"\0\5",
        "README.txt": "hello",
        "package.json": "{}",
    }
    assert read(archive(tmp_path / "dump.ZIP", members)) == [FACT, FACT]


def test_folders_are_searched_in_order_for_data_alone(tmp_path: Path) -> None:
    wanted = [write(tmp_path / name, TURTLE) for name in ("a.ttl", "b/c.ttl", "d.ttl")]
    for name in (".hidden.ttl", ".git/e.ttl", "notes.txt", "~$open.xlsx", "Thumbs.db"):
        write(tmp_path / name, TURTLE)
    write(tmp_path / "package.json", '{"name": "x", "@id": 3}')
    write(tmp_path / "logo.xml", f'<svg xmlns:rdf="{RDF}"><rdf:RDF/></svg>')
    archive(tmp_path / "photos.zip", {"a.jpg": b"\xff"})
    (tmp_path / "b/loop").symlink_to(tmp_path)
    assert find_files([tmp_path, str(tmp_path / "b/../a.ttl")]) == wanted


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("a.csv.gz", "Unpack it"),
        ("a.pdf", "unknown format"),
        ("a.gz", "unknown format"),
        ("a.tar.gz", "Unpack it"),
        ("a.zip", "damaged"),
    ],
)
def test_other_files_are_refused_with_the_cause(tmp_path: Path, name: str, cause: str) -> None:
    with pytest.raises(EveraskError, match=f"{name}.*{cause}"):
        find_files([write(tmp_path / name, "x")])


def test_sources_without_data_are_refused(tmp_path: Path) -> None:
    for source, cause in [
        (str(tmp_path / "absent.ttl"), "does not exist"),
        (str(tmp_path), "holds no RDF"),
        ("https://everask.invalid/sparql", "endpoint alone"),
        ("", "does not exist"),
    ]:
        with pytest.raises(EveraskError, match=f"{re.escape(source)}.*{cause}"):
            find_files([source])


def test_blank_nodes_are_apart_between_files_and_the_same_between_runs(tmp_path: Path) -> None:
    for name in ("a.ttl", "b.ttl"):
        write(tmp_path / name, "_:x <p> [], _:x .")
    assert [(subject, value) for subject, _, value in read(tmp_path)] == [
        ("_:f0b0", "_:f0b1"),
        ("_:f0b0", "_:f0b0"),
        ("_:f1b0", "_:f1b1"),
        ("_:f1b0", "_:f1b0"),
    ]


def test_relative_iris_agree_between_formats(tmp_path: Path) -> None:
    write(tmp_path / "a.ttl", f'<#zoe> {NAME} "Zoë" .')
    write(tmp_path / "b.nt", f'<#zoe> {NAME} "Zoë" .')
    write(tmp_path / "c.rdf", xml(about="#zoe"))
    write(tmp_path / "d.jsonld", JSON_LD.replace("http://e.org/zoe", "#zoe"))
    assert read(tmp_path) == [(f"<{BASE}#zoe>", NAME, '"Zoë"')] * 4


def test_triple_terms_are_skipped(tmp_path: Path) -> None:
    assert read(write(tmp_path / "a.ttl", f"<a> <says> <<( <b> <c> <d> )>> .\n{LINE}")) == [FACT]


@pytest.mark.parametrize("name", ["a.ttl", "a.nt"])
def test_odd_terms_load(tmp_path: Path, name: str) -> None:
    odd = [
        "<http://e.org/a b|{c}%>",
        '"x"@abcdefghijklmnop',
        '"many"^^<http://www.w3.org/2001/XMLSchema#int>',
    ]
    assert values(write(tmp_path / name, "".join(f"{ZOE} {NAME} {term} .\n" for term in odd))) == odd


def test_underscored_language_tags_are_mended_and_nothing_else_is(tmp_path: Path) -> None:
    turtle = '''<a> <p> [], "@jo_b", <it's>, # "
        "x"@en_US, """say "hi"@a_b """@zh_CN, 'y\\'@c_d', [] .'''
    assert values(write(tmp_path / "a.ttl", turtle)) == [
        "_:f0b0",
        '"@jo_b"',
        f"<{BASE}it's>",
        '"x"@en-us',
        '"say \\"hi\\"@a_b "@zh-cn',
        '"y\'@c_d"',
        "_:f0b1",
    ]


def test_language_tags_agree_between_formats(tmp_path: Path) -> None:
    write(tmp_path / "a.nq", f'{ZOE} {NAME} "x"@en_US <http://e.org/g> .')
    write(tmp_path / "b.jsonld", '{"http://e.org/name": {"@value": "x", "@language": "en_US"}}')
    write(tmp_path / "c.rdf", xml('<e:name xml:lang="en_US">x</e:name><e:name xml:lang="">y</e:name>'))
    assert values(tmp_path) == ['"x"@en-us'] * 3 + ['"y"']


@pytest.mark.parametrize(
    ("encoding", "text"), [("ISO-8859-1", "Zoë"), ("windows-1252", "€5"), ("GBK", "北京"), ("UTF-16", "北京")]
)
def test_xml_is_read_in_its_declared_encoding(tmp_path: Path, encoding: str, text: str) -> None:
    content = xml(f"<e:name>{text}</e:name>", f'<?xml version="1.0" encoding="{encoding}"?>')
    write(tmp_path / "a.xml", content.encode(encoding))
    assert values(tmp_path) == [f'"{text}"']


def test_xml_entities_and_escapes_are_expanded(tmp_path: Path) -> None:
    doctype = "<!DOCTYPE rdf:RDF [<!ENTITY host 'http://e.org'> <!ENTITY e '&host;/'>]>"
    content = xml('<e:name>a &amp; <![CDATA[<b>]]>\n"c"</e:name>', doctype, about="&e;zoe")
    assert read(write(tmp_path / "a.owl", content)) == [(ZOE, NAME, '"a & <b>\\n\\"c\\""')]


@pytest.mark.parametrize(
    "context", ["https://schema.org", ["http://schema.org/", {"x": "a:x"}], {"@import": "http://schema.org"}]
)
def test_the_schema_org_context_is_built_in(tmp_path: Path, context: object) -> None:
    content = json.dumps({"@context": context, "id": "http://e.org/zoe", "type": "Person", "name": "Zoë"})
    assert set(read(write(tmp_path / "a.jsonld", content))) == {
        (ZOE, f"<{RDF}type>", "<http://schema.org/Person>"),
        (ZOE, "<http://schema.org/name>", '"Zoë"'),
    }


def nested_entities(levels: int) -> str:
    entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(levels))
    return xml(f"<e:name>&e{levels};</e:name>", f'<!DOCTYPE r [<!ENTITY e0 "{"ha" * 50}">{entities}]>')


def nested_xml(depth: int) -> str:
    return xml('<e:p rdf:parseType="Resource">' * depth + "</e:p>" * depth)


def nested_json(depth: int) -> str:
    return '{"http://e.org/p":' * depth + "1" + "}" * depth


BROKEN: dict[str, tuple[str | bytes, str]] = {
    "dot.ttl": (TURTLE + ":a :b :c :d .", "line 3: A dot is expected"),
    "prefix.ttl": (TURTLE + "x:a :b :c .", "line 3: .*prefix x:"),
    "cut.ttl": (TURTLE + ":a :b", "line 3: Unexpected end"),
    "cut.nt": (LINE + LINE[:30], "line 2: Unexpected end"),
    "open-iri.ttl": (TURTLE + ":a :b <http://e.org/c ;\n :d <e> .", "line 3: .*lacks its closing >"),
    "after-odd-tag.ttl": (TURTLE + ':a :b "c"@en_US .\n:a :b .', "line 4"),
    "latin.ttl": (TURTLE.encode("latin-1"), "line 2: it is not UTF-8"),
    "wide.ttl": (TURTLE.encode("utf-16"), "line 1: it is not UTF-8"),
    "rules.n3": (TURTLE + "{ :a :b :c } => { :d :e :f } .", "line 3: .*plain Turtle"),
    "cut.nt.gz": (gzip.compress(LINE.encode() * 3)[:-6], "line 4: the file is cut short"),
    "plain.ttl.xz": (TURTLE, "not packed as its name says"),
    "cut.rdf": (xml().removesuffix("\n</rdf:RDF>\n"), "line 4: the file is cut short"),
    "tags.rdf": (xml("<e:name>x</e:nam>"), "line 3: mismatched tag"),
    "text.rdf": (xml("<e:name>x</e:name>\n<name>x</name>"), "line 4"),
    "encoding.rdf": (xml(prolog='<?xml version="1.0" encoding="klingon"?>'), "unknown encoding: klingon"),
    "codec.rdf": (xml(prolog='<?xml version="1.0" encoding="zlib"?>'), "cannot be decoded"),
    "external.rdf": (
        xml("<e:name>&x;</e:name>", '<!DOCTYPE r [<!ENTITY x SYSTEM "x.txt">]>'),
        "entity x.txt",
    ),
    "laughs.rdf": (nested_entities(9), "entities expand"),
    "page.xml": ("<html><body/></html>", "not RDF/XML"),
    "xml.owl": (OWL_XML, "OWL/XML.*Convert it"),
    "functional.owl": ("# x\nPrefix(:=<http://e.org/>)\nOntology()", "functional.*Convert it"),
    "comma.jsonld": ('{\n"@id": "a"\n"b": 1}', "line 3: it is not valid JSON"),
    "id.jsonld": ('{"@id": 5}', "@id value must be a string"),
    "plain.json": ('{"name": "Zoë"}', "no triples.*@context"),
    "remote.jsonld": ('{"a": {"@context": "https://everask.invalid/c"}}', "invalid/c.*not fetched"),
    "deep.jsonld": (nested_json(201), "200 levels"),
    "deeper.jsonld": (nested_json(100_000), "200 levels"),
    "terms.jsonld": (
        json.dumps({"@context": {f"t{n}": f"t{n + 1}:x" for n in range(500)}, "t0": 1}),
        "200 levels",
    ),
    "deep.rdf": (nested_xml(100_000), "line 3: .*200 levels"),
    "deep.ttl": ("<a> <b> " + "<<( <a> <b> " * 100_000 + "1" + " )>>" * 100_000 + ".", "200 levels"),
    "long.nt": (f'{ZOE} {NAME} "{"x" * 17 * 2**20}" .', "longer than 16 MB"),
}


@pytest.mark.parametrize("name", BROKEN)
def test_a_broken_file_gives_its_name_line_and_cause(tmp_path: Path, name: str) -> None:
    content, message = BROKEN[name]
    with pytest.raises(EveraskError, match=f"{re.escape(name)}.*{message}"):
        read(write(tmp_path / name, content))


def test_a_broken_member_is_named_with_its_archive(tmp_path: Path) -> None:
    with pytest.raises(EveraskError, match=r"b\.ttl in .*a\.zip, line 3"):
        read(archive(tmp_path / "a.zip", {"b.ttl": TURTLE + "oops ."}))


def test_nesting_within_the_limit_loads(tmp_path: Path) -> None:
    assert len(read(write(tmp_path / "a.jsonld", nested_json(200)))) == 200
    assert len(read(write(tmp_path / "a.rdf", nested_xml(198)))) == 198
    assert len(read(write(tmp_path / "a.ttl", "<a> <p> " + "[ <p> " * 50_000 + "1" + "]" * 50_000 + "."))) > 0


def test_a_decompression_bomb_is_refused(tmp_path: Path) -> None:
    megabyte = gzip.compress(b"#" * (2**20 - 1) + b"\n")
    with pytest.raises(EveraskError, match=r"bomb\.nt\.gz unpacks to more than 500 times"):
        read(write(tmp_path / "bomb.nt.gz", megabyte * 2000))


def test_progress_rises_to_one(tmp_path: Path) -> None:
    files = [write(tmp_path / name, LINE * 50_000) for name in ("a.nt", "b.nt")]
    shares: list[float] = []
    assert sum(1 for _ in read_triples(files, lambda _, share: shares.append(share or 0))) == 100_000
    assert shares == sorted(shares)
    assert shares[-1] == 1
    assert len(set(shares)) > 4
