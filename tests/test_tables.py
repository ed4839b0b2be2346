"""Tables as RDF: names, types, keys and joins, the files that hold them, and the mapping."""

import datetime
import sqlite3
import tempfile
from collections import defaultdict
from contextlib import closing
from pathlib import Path

import openpyxl
import pyoxigraph
import pytest

from everask import Workspace
from everask.engines.graph import rdf
from everask.engines.graph.labels import Labels, Naming, write_labels
from everask.engines.graph.store import Store, write_store
from everask.errors import EveraskError
from everask.sources.tables import grids
from everask.sources.tables.corrections import Corrections
from everask.sources.tables.load import load_tables
from everask.sources.tables.triples import TableTriples

STAFF = "id,name,title,salary,manager_id,team\n1,Ana,Chief,900,,Ops\n2,Bo,Clerk,500,1,Ops\n3,Cy,Cook,400,1,Galley\n"
TEAMS = "team,floor\nOps,1\nGalley,2\n"


class Loaded:
    """The triples as a person reads them: `facts[thing][property]` lists the values."""

    def __init__(self, files, corrections=None):
        with tempfile.TemporaryDirectory() as folder:
            tables = load_tables(files, Path(folder), Corrections(corrections))
            self.triples = list(TableTriples(Path(folder)))
        self.mapping, self.text, self.model = tables.mapping, "\n".join(tables.description), tables.model
        self.labels = {s: rdf.decode_literal(o).text for s, p, o in self.triples if p == f"<{rdf.LABEL}>"}
        self.facts = defaultdict(lambda: defaultdict(list))
        for s, p, o in self.triples:
            self.facts[self.shown(s)][self.shown(p)].append(("@" if o[0] == "<" else "") + self.shown(o))

    def shown(self, term):
        if term[0] == '"':
            return rdf.decode_literal(term).text
        return self.labels.get(term) or rdf.local_name(term[1:-1])

    def values(self, label):
        return [rdf.decode_literal(o) for _, p, o in self.triples if self.labels.get(p) == label]


@pytest.fixture
def load(tmp_path):
    def load(corrections=None, encoding="utf-8", **texts):
        for name, text in texts.items():
            (tmp_path / f"{name}.csv").write_bytes(text.encode(encoding))
        return Loaded([tmp_path / f"{name}.csv" for name in texts], corrections)

    return load


def one_column(header, cells):
    return f"name;{header}\n" + "".join(f'thing {i};"{cell}"\n' for i, cell in enumerate(cells))


def edited(mapping, heading, old, new):
    before, after = mapping.split(heading + "\n")
    return f"{before}{heading}\n{after.replace(old, new, 1)}"


@pytest.mark.parametrize(
    ("header", "cells", "expected", "datatype"),
    [
        ("size", ["900", "12,000.0", "n/a", ""], ["900", "12000"], "integer"),
        ("price", ["$1,200.50", "($3)", "-$4.25"], ["1200.5", "-3", "-4.25"], "decimal"),
        ("price", ["1.200 €", "12,5 €", "1 000,25 €"], ["1200", "12.5", "1000.25"], "decimal"),
        ("share", ["22.7%", "8%", "#DIV/0!"], ["22.7", "8"], "decimal"),
        ("价格", ["１２元", "1.5万元"], ["12", "15000"], "integer"),
        ("price", ["$5", "6 EUR"], ["5", "6"], "integer"),
        ("area", ["01569", "15690"], ["01569", "15690"], None),
        ("seat", ["12G", "14G"], ["12G", "14G"], None),
        ("build", ["1.2.10", "1.3.11"], ["1.2.10", "1.3.11"], None),
        ("due", ["01/02/2024", "25/12/2023"], ["2024-02-01", "2023-12-25"], "date"),
        ("due", ["01/02/2024", "12/25/23"], ["2024-01-02", "2023-12-25"], "date"),
        (
            "due",
            ["2020年3月5日", "5 Mar 2021", "March 5th, 2022"],
            ["2020-03-05", "2021-03-05", "2022-03-05"],
            "date",
        ),
        ("start date", ["45322", "20240201"], ["2024-01-31", "2024-02-01"], "date"),
        ("seen", ["2024-01-31 2:05 PM"], ["2024-01-31T14:05:00"], "dateTime"),
        ("active", ["TRUE", "false"], ["true", "false"], "boolean"),
        ("active", ["Yes", "No"], ["Yes", "No"], None),
        ("city", ["new  york", "New York", "NEW YORK", "New York "], ["New York"] * 4, None),
        ("region", ["NA", "EU"], ["NA", "EU"], None),
        ("skills", ["sail; row", "Row", "row;dive"], ["sail", "row", "row", "row", "dive"], None),
        ("kit", ["oar, net", "net, oar", "net"], ["oar", "net", "net", "oar", "net"], None),
        ("过敏", ["鸡肉、牛肉", "花粉"], ["鸡肉", "牛肉", "花粉"], None),
        ("owner", ["Lind, Bo", "Marr, Bo"], ["Lind, Bo", "Marr, Bo"], None),
        ("home", ["Leeds, UK", "York, UK", "UK"], ["Leeds, UK", "York, UK", "UK"], None),
        ("notes", ["late; wet", "wet; cold"], ["late; wet", "wet; cold"], None),
    ],
)
def test_cells(load, header, cells, expected, datatype):
    values = load(things=one_column(header, cells)).values(header)
    assert [value.text for value in values] == expected
    assert {value.datatype for value in values} == {datatype and rdf.XSD + datatype}


def test_a_stray_word_among_numbers_is_kept_and_reported(load):
    loaded = load(things=one_column("size", ["1", "2", "3", "about 4"]))
    assert [value.datatype for value in loaded.values("size")] == [rdf.XSD + "integer"] * 3 + [None]
    assert '"about 4"' in loaded.text


@pytest.mark.parametrize(
    ("cell", "other", "line", "expected"),
    [
        ("01/02/2024", "25/12/2024", 'date_order = "day-first"', "2024-02-01"),
        ("1.234", "0.5", 'decimal_mark = "."', "1.234"),
    ],
)
def test_an_ambiguity_is_settled_by_evidence_or_by_the_lines_in_the_message(
    load, cell, other, line, expected
):
    things = one_column("x", [cell])
    with pytest.raises(EveraskError, match=rf'things.csv, row 2, column "x": "{cell}"') as raised:
        load(things=things)
    lines = str(raised.value).split("\n", 1)[1]
    assert line in lines
    assert load(lines, things=things).facts["thing 0"]["x"] == [expected]
    assert load(things=things, more=one_column("y", [other])).facts["thing 0"]["x"] == [expected]
    earlier = load(things=one_column("x", [other])).mapping
    assert load(earlier, things=things).facts["thing 0"]["x"] == [expected]


def test_joins_by_id_by_name_and_to_the_same_table(load):
    trips = "trip_no,staff_id,legs,doctor_name\nT-1,2,1,Dee\nT-2,3,2,Eve\nT-3,9,3,Fay\n"
    facts = load(staff=STAFF, teams=TEAMS, trips=trips).facts
    assert facts["Bo"]["manager"] == ["@Ana"]
    assert facts["Cy"]["team"] == ["@Galley"]
    assert facts["Galley"]["floor"] == ["2"]
    assert facts["T-1"] == {
        "type": ["@trip"],
        "trip no": ["T-1"],
        "staff": ["@Bo"],
        "legs": ["1"],
        "doctor name": ["Dee"],
    }
    assert facts["T-3"]["staff"] == ["9"]


def test_numbers_that_happen_to_be_ids_are_not_joined(load):
    towns = "id,name\n" + "".join(f"{i},Town {i}\n" for i in range(1, 2100))
    lands = "name,founded,towns,permit_no\nAr,1919,3,1001\nBe,-660,4,1002\nCo,1975,5,1003\n"
    assert "joins" not in load(towns=towns, lands=lands).text


def test_a_shared_name_is_not_joined_to_either_bearer(load):
    facts = load(people="id,name\n1,Al\n2,Al\n3,Bo\n4,Cy\n", boats="name,person\nTern,Al\nLark,Bo\n").facts
    assert (facts["Tern"]["person"], facts["Lark"]["person"]) == (["Al"], ["@Bo"])


def test_chinese_tables_in_gbk(load):
    staff = "姓名,部门,入职日期\n李梅,研发部,2020年3月5日\n王强,销售部,2021年1月9日\n赵敏,研发部,\n"
    facts = load(encoding="gbk", 员工表=staff, 部门="部门,城市\n研发部,杭州\n销售部,成都\n").facts
    assert facts["李梅"] == {
        "type": ["@员工"],
        "label": ["李梅"],
        "部门": ["@研发部"],
        "入职日期": ["2020-03-05"],
    }
    assert facts["研发部"]["城市"] == ["杭州"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_encodings(load, encoding):
    loaded = load(encoding=encoding, crew="name,city\nInês Marr,Köln\nRené Lind,Besançon\n")
    assert loaded.facts["Inês Marr"]["city"] == ["Köln"]
    assert ("read as Windows-1252" in loaded.text) == (encoding == "cp1252")


def test_only_the_name_names_a_row(load, tmp_path):
    people = "First Name,Last Name,Job Title,Nickname\nBo,Lind,Cook,Bobo\nCy,Marr,Mate,\n"
    loaded = load(
        people=people, visits='date,doctor_name,label\n2024-01-31,"Dee ""D""",x\n2024-02-01,Eve,y\n'
    )
    assert loaded.facts["Bo Lind"]["last name"] == ["Lind"]
    assert loaded.facts["Bo Lind"]["altLabel"] == ["Bobo"]
    assert loaded.facts["visit-1"]["doctor name"] == ['Dee "D"']
    written = "".join(f"{s} {p} {o} .\n" for s, p, o in loaded.triples)
    parsed = pyoxigraph.parse(written, pyoxigraph.RdfFormat.N_TRIPLES)
    assert [tuple(map(str, quad.triple)) for quad in parsed] == loaded.triples
    write_store(tmp_path, loaded.triples)
    store = Store(tmp_path)
    write_labels(tmp_path, store, "en")
    namings = dict(zip(store.properties, Labels(tmp_path, store).namings, strict=True))
    assert {naming for iri, naming in namings.items() if "/column/" in iri} == {Naming.NONE}


def test_keys_keep_iris_stable_and_duplicate_rows_count(load):
    header, *rows = STAFF.splitlines(keepends=True)
    links = ["2,Ops\n", "2,Galley\n", "3,Ops\n"]
    first = load(staff=STAFF, teams=TEAMS, shifts="staff_id,team\n" + "".join(links))
    second = load(
        staff=header + "".join(rows[::-1]), teams=TEAMS, shifts="staff_id,team\n" + "".join(links[::-1])
    )
    assert "key staff_id + team" in first.text
    assert set(first.triples) == set(second.triples)
    assert len({s for s, _, o in load(sales="item,sum\nTea,5\nTea,5\n").triples if o.startswith('"5"')}) == 2
    assert len({s for s, _, o in load(staff=STAFF + rows[1]).triples if o == '"Bo"'}) == 2


@pytest.mark.parametrize(
    "text",
    [
        "Boats, 2024\n\nname,length,crew\nTern,12.5,2\n,,\nLark,8,3\nTotal,20.5,5\n",
        "Exported:,2024-01-31\nname,length,crew\n,(m),\nTern,12.5,2\nLark,8,3\n\nSource: the harbour\n",
        "sep=;\r\n;name;length;crew;\r\n;Tern;12,5;2;\r\n;Lark;8;3;\r\n;合计;20,5;;\r\n",
        "name,length,crew\n,m,-\nTern,12.5,2\n-,-,-\nLark,8,3\n```\n",
        "NAME\tLength\tCrew \nTern\t12.5\t2\nNAME\tLength\tCrew\nLark\t8\t3",
    ],
)
def test_files_as_people_save_them(load, text):
    assert load(boats=text).triples == load(boats="name,length,crew\nTern,12.5,2\nLark,8,3\n").triples


def test_odd_headers_and_a_firm_called_total(load):
    facts = load(firms="name,size,Size,\nShell,5,6,7\nBP,4,1,1\nTotal,2,3,4\n").facts
    assert [facts["Total"][label] for label in ("size", "size 2", "column 4")] == [["2"], ["3"], ["4"]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "boats.csv is empty"),
        ('name,crew\n"Tern,2\nLark,3\n', "line 2: a quote"),
        ("name,crew\nTern,2\nLark,3\nSea, Lark,3\n", "row 4 has 3 cells"),
        ("Tern,12,2\nLark,8,3\n", "header_row = 1"),
    ],
)
def test_broken_files(load, text, message):
    with pytest.raises(EveraskError, match=message):
        load(boats=text)


def test_a_file_without_a_header(load):
    assert load("[tables.boats]\nheader_row = 0", boats="Tern,12\nLark,8\n").facts["Tern"]["column 2"] == [
        "12"
    ]


@pytest.mark.parametrize("name", ["a.xlsx", "a.xls", "a.ods", "a.db"])
def test_files_that_are_not_what_they_say(tmp_path, name):
    (tmp_path / name).write_text("name,crew\nTern,2\n" * 20)
    with pytest.raises(EveraskError, match=name):
        Loaded([tmp_path / name])


def test_limits(load, monkeypatch, tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = "x"
    book.save(tmp_path / "far.xlsx")
    with pytest.raises(EveraskError, match="reaches cell XFD1048576"):
        Loaded([tmp_path / "far.xlsx"])
    monkeypatch.setattr(grids, "MAX_CELLS", 10)
    with pytest.raises(EveraskError, match="limit of 10 cells"):
        load(staff=STAFF)


def test_workbooks(tmp_path):
    book = openpyxl.Workbook()
    rows = [
        ["Our boats"],
        [],
        ["Name", "Draught", "Built", "Port"],
        ["Tern", 1.234, datetime.date(2020, 3, 5), "Elm"],
    ]
    for row in [*rows, ["Lark", 2.345]]:
        book.active.append(row)
    book.active.merge_cells("D4:D5")
    ports, secret = book.create_sheet("Ports"), book.create_sheet("Pay")
    ports["C3"], ports["D3"], ports["C4"], ports["D4"] = "Port", "Berths", "Elm", 4
    secret["A1"], secret["A2"], secret.sheet_state = "name", "Hush", "hidden"
    book.create_sheet("Blank")
    book.save(tmp_path / "boats.xlsx")
    loaded = Loaded([tmp_path / "boats.xlsx"])
    assert [loaded.facts["Tern"][p] for p in ("type", "draught", "built")] == [
        ["@boat"],
        ["1.234"],
        ["2020-03-05"],
    ]
    assert loaded.facts["Lark"]["port"] == ["@Elm"]
    assert "Hush" not in loaded.facts
    shown = edited(loaded.mapping, "[tables.Pay]", "leave_out = true", "leave_out = false")
    assert "Hush" in Loaded([tmp_path / "boats.xlsx"], shown).facts


def test_sqlite_with_declared_keys(tmp_path):
    path = tmp_path / "club #1.db"
    with closing(sqlite3.connect(path)) as database:
        database.executescript("""
            CREATE TABLE people (name TEXT, n INTEGER PRIMARY KEY, photo BLOB);
            CREATE TABLE "sea races" (lane, heat, won REFERENCES people, time REAL, PRIMARY KEY (heat, lane));
            INSERT INTO people VALUES ('Ana', 1, x'00ff'), ('Bo', 2, NULL);
            INSERT INTO "sea races" VALUES (1, 7, 2, 1.234), (2, 7, 1, NULL);
        """)
    assert Loaded([path]).facts["7,1"] == {
        "type": ["@sea race"],
        "lane": ["1"],
        "heat": ["7"],
        "won": ["@Bo"],
        "time": ["1.234"],
    }


def test_only_changes_override_inference(load):
    mapping = load(staff=STAFF).mapping
    assert load(mapping, staff=STAFF).mapping == mapping
    mapping = edited(mapping, "[tables.staff.columns.salary]", 'label = "salary"', 'label = "pay"')
    changed = STAFF.replace("500", "500.5").replace("team\n", "team,age\n").replace("Galley", "Galley,40")
    for _ in range(2):
        loaded = load(mapping, staff=changed)
        assert (loaded.facts["Bo"]["pay"], loaded.facts["Cy"]["age"]) == (["500.5"], ["40"])
        mapping = loaded.mapping
    assert mapping.count("# yours") == 1


def test_each_correction(load):
    corrections = """
        [tables.staff]
        class = "sailor"
        name = ["title", "name"]
        key = "name"
        columns.salary = { type = "text", aliases = ["wage"] }
        columns.manager_id = { join = "teams.floor" }
        columns.team = { join = "", list_separator = "l" }
    """
    loaded = load(corrections, staff=STAFF, teams=TEAMS)
    cook = loaded.facts["Cook Cy"]
    assert (cook["type"], cook["manager"], cook["team"]) == (["@sailor"], ["@Ops"], ["Ga", "ey"])
    assert loaded.facts["salary"]["altLabel"] == ["wage"]
    assert loaded.values("salary")[0].datatype is None
    assert loaded.labels["<https://everask.invalid/table/staff/row/Cy>"] == "Cook Cy"


def test_a_left_out_column_never_comes_back(load):
    people, boats = "ssn,name\nS77-1,Ana\nS77-2,Bo\n", "name,owner\nTern,S77-2\n"
    payments = "person_ssn,month\nS77-1,May\nS77-2,May\nS77-9,May\n"
    boats += "Lark,S77-1\n"
    mapping = load(people=people, boats=boats, payments=payments).mapping
    mapping = edited(mapping, "[tables.people.columns.ssn]", "leave_out = false", "leave_out = true")
    doubled = "ssn,name,SSN\nS77-1,Ana,S77-1\nS77-2,Bo,S77-2\n"
    for text in (people, people.replace("ssn", " S.S.N "), doubled):
        loaded = load(mapping, people=text, boats=boats, payments=payments)
        if text == people:
            assert loaded.facts["Tern"]["owner"] == ["@Bo"]
        assert "S77" not in str(loaded.triples) + loaded.mapping + loaded.text
        mapping = loaded.mapping
    with pytest.raises(EveraskError, match="sets leave_out, but the data has no such column"):
        load(mapping, people=people.replace("ssn", "tax id"))
    with pytest.raises(EveraskError, match="no such table"):
        load(mapping, persons=people)


def test_a_left_out_name_or_ambiguous_column_is_not_read(load):
    corrections = "[tables.things.columns]\nname.leave_out = true\nx.leave_out = true"
    assert "thing 0" not in str(load(corrections, things=one_column("x", ["01/02/2024"])).triples)


@pytest.mark.parametrize(
    ("corrections", "message"),
    [
        ("[tables.staff", "not valid TOML"),
        ("[staff]\nclass = 'x'", 'unknown entry "staff"'),
        ("[tables]\nstaff = 3", "must be a section"),
        ("[tables.staff.columns.salary]\nleaveout = true", 'salary] has the unknown setting "leaveout"'),
        ("[tables.staff.columns.salary]\ntype = 'money'", "salary] type cannot be 'money'"),
        ("[tables.staff.columns.title]\ntype = 'date'", '"Chief" is no date'),
        ("[tables.staff.columns.team]\njoin = 'crews'", 'team] join = "crews" names no column'),
        ("[tables.staff.columns.team]\njoin = 'staff.id'", "no value"),
        ("[tables.staff]\nname = ['nom']", 'name lists "nom"'),
        ("[tables.staff]\nkey = ['team']", "share that key"),
    ],
)
def test_mistakes_in_the_mapping(load, corrections, message):
    with pytest.raises(EveraskError, match=message):
        load(corrections, staff=STAFF)


def test_a_short_file_in_utf_8_is_never_taken_for_chinese(tmp_path):
    (tmp_path / "cats.csv").write_text("name,age\nZoë,3\n", encoding="utf-8")
    workspace = Workspace.create(tmp_path / "w", tmp_path / "cats.csv")
    assert [answer.label for answer in workspace.ask("Which cats are there?").candidates[0].answers] == [
        "Zoë"
    ]


AGENTS = "agent_id,first_name,last_name\n1,Ana,Roth\n2,Bo,Lind\n3,Cy,Marsh\n4,Di,Voss\n"


@pytest.mark.parametrize("header", ["sold_by", "holder_id", "Recipient"])
def test_numbers_join_to_people_where_the_header_names_a_role(load, header):
    policies = f"policy_id,{header}\n" + "".join(f"{i},{i % 4 + 1}\n" for i in range(1, 9))
    facts = load(agents=AGENTS, policies=policies).facts
    assert "@Bo Lind" in [value for values in facts["1"].values() for value in values]


@pytest.mark.parametrize("header", ["category_id", "passengers", "rating"])
def test_small_numbers_under_another_header_join_to_nothing(load, header):
    trips = f"trip_id,{header}\n" + "".join(f"{i},{i % 4 + 1}\n" for i in range(1, 9))
    facts = load(agents=AGENTS, trips=trips).facts
    assert "2" in [value for values in facts["1"].values() for value in values]


def test_a_prefix_on_every_header_and_common_abbreviations_are_read(load):
    facts = load(
        candidates="cand_id,cand_fst_nm,cand_lst_nm,cand_spend_amt\n1,Ana,Roth,5\n2,Bo,Lind,7\n"
    ).facts
    assert facts["Bo Lind"]["spend amount"] == ["7"]


def test_rows_without_a_key_are_called_by_a_first_column_that_tells_them_apart(load):
    assert load(bookings="Event,Guests\nRoth wedding,80\nLind wake,30\n").facts["Lind wake"]["guests"] == [
        "30"
    ]
