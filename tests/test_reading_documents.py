import json
import random

import pytest

from everask.errors import EveraskError
from everask.reading import documents
from everask.reading.documents import documents_in, paragraphs
from everask.reading.passages import LONGEST_SENTENCE, sentences


def texts(tmp_path, name, content, encoding="utf-8"):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
    return [paragraph.text for file in documents_in(tmp_path / name) for paragraph in paragraphs(file)]


def pdf(*lines):
    from io import BytesIO

    from pypdf import PdfWriter
    from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject

    def entries(**values):
        return DictionaryObject({NameObject(f"/{key}"): value for key, value in values.items()})

    writer, stream, output = PdfWriter(), DecodedStreamObject(), BytesIO()
    page = writer.add_blank_page(600, 800)
    font = entries(Type=NameObject("/Font"), Subtype=NameObject("/Type1"), BaseFont=NameObject("/Helvetica"))
    page[NameObject("/Resources")] = entries(Font=entries(F=font))
    stream.set_data(
        ("BT /F 12 Tf 14 TL 50 700 Td " + " T* ".join(f"({line}) Tj" for line in lines) + " ET").encode()
    )
    page.replace_contents(stream)
    writer.write(output)
    return output.getvalue()


@pytest.mark.parametrize(
    ("encoding", "ending"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("cp1252", "\r")]
)
def test_text_is_unwrapped_but_headings_and_items_stay_apart(tmp_path, encoding, ending):
    lines = [
        "Staff news",
        "Zoë Marsh, who joined us at the café in May, works for",
        "Acme. She is well.",
        "",
        "- One",
        "- Two",
    ]
    assert texts(tmp_path, "a.txt", ending.join(lines), encoding) == [
        "Staff news",
        "Zoë Marsh, who joined us at the café in May, works for Acme. She is well.",
        "One",
        "Two",
    ]


def test_a_few_accents_are_not_taken_for_chinese(tmp_path):
    assert texts(tmp_path, "a.html", "<p>Zoë Marsh works for Acme. Raë Fâdô</p>") == [
        "Zoë Marsh works for Acme. Raë Fâdô"
    ]


def test_chinese_lines_join_without_a_space(tmp_path):
    lines = "王芳于去年五月加入了我们在上海的研发部门，她现在是\n华星公司的经理。"
    assert texts(tmp_path, "a.txt", lines, "gb18030") == [lines.replace("\n", "")]


def test_markup_code_and_struck_text_are_left_out(tmp_path):
    html = "<title>T</title><script>x()</script><h1>News</h1><p><b>Ivy</b> &amp; Jo<br>left.<del>No.</del><li>Item"
    assert texts(tmp_path, "a.HTML", html) == ["News", "Ivy & Jo left.", "Item"]
    markdown = "---\ntitle: x\n---\n# News\n**Ivy** works\nfor [Acme](a.html). ~~No.~~\n\n```\ncode\n```\n"
    assert texts(tmp_path, "a.md", markdown) == ["News", "Ivy works for Acme."]


def test_pdf_lines_are_joined_and_have_their_page(tmp_path):
    assert texts(tmp_path, "a.pdf", pdf("Ivy is an engi-", "neer at Acme.")) == [
        "Ivy is an engineer at Acme."
    ]
    assert next(paragraphs(tmp_path / "a.pdf")).place == "page 1"


def test_json_lines_may_be_records_or_strings(tmp_path):
    rows = [{"id": 1, "text": "One."}, {"Body": "Two."}, "Three.", {"text": None}]
    assert texts(tmp_path, "a.jsonl", "\n\n".join(map(json.dumps, rows))) == ["One.", "Two.", "Three."]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonl", '{"text": "x"}\n{oops', "line 2 is not JSON"),
        ("a.jsonl", '{"id": 1}', "line 1 has no text"),
        ("a.pdf", "not one", "cannot be read as a PDF"),
        ("a.pdf", pdf(), "may be a scan"),
        ("a.docx", "x", "Save it as one of"),
        ("a.txt", random.Random(0).randbytes(4001), "not text in a known encoding"),
    ],
    ids=range(6),
)
def test_a_bad_document_says_what_is_wrong(tmp_path, name, content, message):
    with pytest.raises(EveraskError, match=message):
        texts(tmp_path, name, content)


def test_a_file_past_the_limit_is_refused_unread(tmp_path):
    with (tmp_path / "big.txt").open("wb") as file:
        file.truncate(documents.MOST_BYTES + 1)
    with pytest.raises(EveraskError, match="larger than 200 MB"):
        next(paragraphs(tmp_path / "big.txt"))


@pytest.mark.parametrize("seed", range(10))
def test_sentences_keep_every_character_and_are_bounded(seed):
    chance = random.Random(seed)
    pieces = ["Dr.", "Lee", "3.5", "U.S.", "works", "你好", "(", '"', *[".", "。", "?"] * (seed % 2)]
    text = " ".join(chance.choices(pieces, k=600))
    found = list(sentences(text))
    assert "".join("".join(found).split()) == "".join(text.split())
    assert max(map(len, found)) <= LONGEST_SENTENCE
