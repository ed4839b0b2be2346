"""What cells, columns and tables are taken to mean, and the files that they come from."""

import datetime
import sqlite3
from contextlib import closing

import duckdb
import pytest
from tabular import Stored, workbook

from everask.errors import EveraskError


def column_of(header, cells):
    return f"Name;{header}\n" + "".join(f'thing {at};"{cell}"\n' for at, cell in enumerate(cells))


@pytest.mark.parametrize(
    ("header", "cells", "values"),
    [
        (
            "Amount",
            [" $ 1,100.00 ", " $ (400.00)", " $ -   ", "($5)", "7-", "−3"],
            [1100, -400, 0, -5, -7, -3],
        ),
        ("Amount", ["(1.200,50 €)", "3,-", "- €"], [-1200.5, 3, 0]),
        ("Value", ["100", "1.2M", "3k", "$2bn", "$1.5m", "4 million"], [100, 1.2e6, 3e3, 2e9, 1.5e6, 4e6]),
        ("Price", ["1.250 €", "3.500 €", "900 €"], [1250, 3500, 900]),
        ("Price", ["Rs. 1,20,000", "Rs. 50"], [120000, 50]),
        ("Area", ["12 m2", "7.5 m²"], [12, 7.5]),
        ("Mass", ["1.5e-3", "2E2"], [0.0015, 200]),
        ("Account", ["4000.10", "4000.1"], ["4000.10", "4000.1"]),
        ("Code", ['=""007""', "012"], ["007", "012"]),
        ("Flat", ["4B", "12B"], ["4B", "12B"]),
        ("Flat", ["7", "12", "30", "224B"], ["7", "12", "30", "224B"]),
        ("Views", ["950", "12K", "3B"], [950, 12e3, 3e9]),
        ("Case", ["24/0100", "11/0101"], ["24/0100", "11/0101"]),
        ("Season", ["2018-19", "2019-20"], ["2018-19", "2019-20"]),
        ("OrderDateKey", ["20240131", "20240201"], ["2024-01-31", "2024-02-01"]),
        ("Sales to Date", ["45000", "12000"], [45000, 12000]),
        ("Created at", ["1704153600", "1711929661"], ["2024-01-02 00:00:00", "2024-04-01 00:01:01"]),
        ("Timestamp", ["1704153600000"], ["2024-01-02"]),
        ("Due date", ["2460311.5", "45322"], ["2024-01-02", "2024-01-31"]),
        ("Revenue", ["1704153600", "1711929661"], [1704153600, 1711929661]),
        ("Born", ["14/03/45", "21/07/80", "02/01/62"], ["1945-03-14", "1980-07-21", "1962-01-02"]),
        ("Expires", ["14/03/45", "21/07/29"], ["2045-03-14", "2029-07-21"]),
        (
            "Seen",
            ["Tue, 5th Sept 2023", "Mar 6, 2023", "07-Jan-23"],
            ["2023-09-05", "2023-03-06", "2023-01-07"],
        ),
        (
            "Seen",
            ["2024-03-01T10:30:00+01:00", "2024-03-01T10:00:00Z"],
            ["2024-03-01 09:30:00", "2024-03-01 10:00:00"],
        ),
        ("Seen", ["2024-03-01T23:30:00.5-08:00"], ["2024-03-01 23:30:00"]),
        ("Duration", ["9:45:00", "26:10:30"], [9.75, 26.175]),
        ("Hours worked", ["7:30", "8:15"], [7.5, 8.25]),
        ("Lap", ["1:30", "2:15"], [1.5, 2.25]),
        ("Start", ["9:05", "2:30 PM"], ["09:05:00", "14:30:00"]),
        ("Region", ["NA", "EMEA", "n/a"], ["NA", "EMEA", None]),
        ("Market", ["NA", "Europe"], ["NA", "Europe"]),
        ("Colour", ["NA", "Red"], [None, "Red"]),
        (
            "Track",
            ["Evenflow", "Even Flow", "C", "C#", "A+", "A"],
            ["Evenflow", "Even Flow", "C", "C#", "A+", "A"],
        ),
    ],
)
def test_cells(stored, header, cells, values):
    found = stored(column_of(header, cells))
    assert (found.cells(header), [cause for cause in found.causes if cause != "units"]) == (values, [])


@pytest.mark.parametrize(
    ("header", "cells", "cause"),
    [
        ("Amount", ["1", "2", "5", "about 4"], "strays"),
        ("Amount", ["1", "2", "#REF!"], "strays"),
        ("Amount", ["1", "TBD", "5"], "strays"),
        ("Age", ["34", "-99", "41"], "sentinel"),
        ("Contract end", ["15-Mar-55", "15-Mar-30"], "two_ways"),
        ("Price", ["1.859 €", "1.799 €"], "two_ways"),
        ("Tickets created", ["45000", "44000"], "two_ways"),
        ("Born", ["14/03/25", "21/07/38", "02/01/62"], "two_ways"),
        ("Length", ["3:45", "4:10"], "clock"),
        ("Margin", ["12%", "0.3"], "fraction"),
        ("Seen", ["2024-03-01T23:30:00-08:00", "2024-03-02T01:00:00+09:00"], "zones"),
    ],
)
def test_each_line_that_a_doubt_offers_settles_it(stored, header, cells, cause):
    found = stored(text := column_of(header, cells))
    assert found.causes == [cause]
    heading, options = found.table.doubts[0].setting.split("\n")
    for option in options.split("  # or: "):
        assert stored(text, found.mapping.replace(f"# {options}", option)).causes == []
        assert stored(text, f"{heading}\n{option}").causes == []


@pytest.mark.parametrize(
    ("usual", "odd", "value", "causes"),
    [
        ("123", "007", "007", []),
        ("1.5", "(2.25)", -2.25, []),
        ("1.5", "soon", None, ["strays"]),
        ("2024-01-31", "5 Mar 2021", "2021-03-05", []),
        ("Red", " red", "Red", []),
    ],
)
def test_one_odd_cell_in_a_long_table_is_noticed(stored, usual, odd, value, causes):
    cells = [usual] * 25_000
    cells[12_346] = odd
    found = stored("Shop,Value\n" + "".join(f'x,"{cell}"\n' for cell in cells))
    assert (found.cells("Value")[12_346], found.causes) == (value, causes)


def test_money_keeps_its_cents(tmp_path):
    from everask.query.data_model import DATABASE
    from everask.sources.tables.corrections import Corrections
    from everask.sources.tables.load import load_tables

    (path := tmp_path / "sales.csv").write_text(column_of("Amount", ["$90,071,992,547,409.93", "$0.01"]))
    load_tables([path], tmp_path, Corrections(None))
    with closing(duckdb.connect(tmp_path / DATABASE)) as database:
        assert str(database.execute("SELECT sum(Amount) FROM sales").fetchall()[0][0]) == "90071992547409.94"


def test_a_workbook_s_formats(stored):
    day = datetime.timedelta(days=1, hours=2)
    rows = [
        ["Part", "Margin", "Code", "Cost", "Lead time", "Size"],
        ["a", (0.225, "0%"), (7, "000"), (1.5, '"$"0.00'), (day, "[h]:mm"), 1.234],
        ["b", (0.08, "0%"), (12, "000"), (900, "[$¥-411]0"), (day / 26, "[h]:mm"), 2.345],
    ]
    found = stored({"parts.xlsx": {"Sheet1": rows}})
    assert list(found.rows["parts"][0].values())[1:] == ["a", 22.5, "007", 1.5, 26, 1.234, "USD"]
    assert (found.table.column("Margin").unit, found.table.column("Cost").unit_column) == (
        "%",
        "Cost currency",
    )


@pytest.mark.parametrize(
    ("header", "cells", "meaning"),
    [
        ("Revenue ($m)", [5, 7], ("sum", "USD", 1e6)),
        ("Cost £000", [5, 7], ("sum", "GBP", 1e3)),
        ("Budget (in thousands)", [5, 7], ("sum", "", 1e3)),
        ("投资额（万元）", [5, 7], ("sum", "CNY", 1e4)),
        ("Umsatz in TEUR", [5, 7], ("sum", "EUR", 1e3)),
        ("amount_cents", [5, 7], ("sum", "", 0.01)),
        ("Revenue ($m)", ["1.2M", "3M"], ("sum", "USD", 1)),
        ("Cost (£/kg)", [5, 7], ("mean", "GBP", 1)),
        ("VAT 20%", [5, 7], ("sum", "", 1)),
        ("Length (m)", [5, 7], ("sum", "m", 1)),
        ("weight_kg", [5, 7], ("sum", "kg", 1)),
        ("Growth %", [5, 7], ("mean", "%", 1)),
        ("Discount", [0.2, 0.15], ("mean", "fraction", 1)),
        ("Discount", [20.5, 15], ("sum", "", 1)),
        ("Hourly rate", [20, 15], ("mean", "", 1)),
        ("Unit price", [20, 15], ("mean", "", 1)),
        ("转化率", [2, 15], ("mean", "", 1)),
        ("Age", [20, 15], ("mean", "", 1)),
        ("List price", [20, 15], ("mean", "", 1)),
        ("零售价", [20, 15], ("mean", "", 1)),
        ("Wage/hr", [20, 15], ("mean", "", 1)),
        ("Height cm", [120, 150], ("mean", "cm", 1)),
        ("Enjoyment (1-5)", [2, 5], ("mean", "", 1)),
        ("Finish", [3, 1, 2, 8, 5, 4, 7, 6], ("mean", "", 1)),
        ("Number of stars", [20, 15], ("sum", "", 1)),
        ("Day of month", [20, 15], (None, "", 1)),
        ("Founded", [1920, 2015], (None, "", 1)),
        ("Balance", [20, 15], ("sum", "", 1)),
    ],
)
def test_a_measure_s_unit_scale_and_way_of_adding_up(stored, header, cells, meaning):
    column = stored(column_of(header, cells)).table.column(header)
    assert (column.aggregation, column.unit, column.scale) == meaning


def test_a_caption_gives_the_scale(stored):
    table = stored("Budget,,\n单位：万元,,\n项目,投资额,人数\n甲,5,3\n乙,7,4\n").table
    assert (table.column("投资额").scale, table.column("人数").scale) == (1e4, 1)


def test_ratios_balances_and_currencies(stored):
    rows = "Ad,Visits,Signups,Conversion rate\na,1000,20,2%\nb,50,4,8%\nc,300,20,6.7%\n"
    assert stored(rows).table.column("Conversion rate").ratio_of == ("Signups", "Visits")
    rows = "Account,Date,Balance\nA,2024-01-31,5\nA,2024-02-29,7\nB,2024-01-31,1\n"
    assert stored(rows).table.column("Balance").aggregation == "balance"
    table = stored("Ref,Qty,Amount,Currency\nA1,1,5,USD\nA2,3,7,JPY\n").table
    assert (table.column("Amount").unit_column, table.column("Qty").unit_column) == ("Currency", None)


@pytest.mark.parametrize("other", ["Scenario | Budget | Actual", "UoM | kg | g", "Soll/Haben | S | H"])
def test_figures_of_different_kinds_have_the_column_that_tells_them_apart(stored, other):
    header, first, second = other.split(" | ")
    table = stored(f"Team,{header},Value\nOps,{first},5\nOps,{second},7\n").table
    assert table.column("Value").unit_column == header


def test_sheets_at_different_scales_are_in_doubt(stored):
    rows = [[], ["Customer", "Amount"]]
    sheets = {"2023": [["In $ thousands"], *rows, ["Ash", 10]], "2024": [["In $"], *rows, ["Ash", 12000]]}
    assert stored({"sales.xlsx": sheets}).causes == ["scales"]


def test_dates_that_a_spreadsheet_half_converted_are_in_doubt(stored):
    rows = [["Date", "Amount"], [datetime.date(2024, 1, 3), 10], ["15/03/2024", 20]]
    assert stored({"sales.xlsx": {"Sheet1": rows}}).causes == ["swapped"]


@pytest.mark.parametrize(
    ("text", "hidden", "cause"),
    [
        ("Who,Amount,Currency\nAnn,5,USD\nBob,900,JPY\n", "Currency", "units"),
        ("Date,Part,Stock\n2024-01-31,a,9\n2024-01-31,b,5\n2024-02-29,a,8\n", "Date", "balance"),
        ("OrderNo,Item,Shipping\nZ1,a,5\nZ1,b,5\nZ2,a,4\n", "OrderNo", "once_per"),
    ],
)
def test_leaving_a_column_out_does_not_make_a_total_sound(stored, text, hidden, cause):
    assert stored(text, f"[tables.sales.columns.{hidden}]\nleave_out = true").causes == [cause]


def test_roles_the_default_date_and_what_a_row_is_called(stored):
    rows = "#,EmpID,Employee_Name,DOB,DateofHire,Grade Year,Team,Pay\n1,70,Ann,1980-01-01,2020-01-05,2020,Ops,5\n"
    table = stored({"HRDataset_v3.csv": rows + "2,71,Bob,1990-01-01,2021-01-05,2021,Ops,7\n"}).table
    roles = ["row number", "identifier", "name", "date", "date", "date", "dimension", "measure"]
    assert [column.role for column in table.columns] == roles
    assert (table.noun, table.date, table.column("DateofHire").label) == (
        "employee",
        "DateofHire",
        "date of hire",
    )


LINES = (
    "Order ID,Customer ID,Customer Name,Item,Amount,Order Total,Points\n"
    "A1,C1,Ann,a,10,15,3\nA1,C1,Ann,b,5,15,3\nA2,C2,Bob,a,7,7,8\nA3,C1,Ann,b,1,3,4\nA3,C1,Ann,c,2,3,4\n"
)


def test_the_things_behind_repeated_keys(stored):
    found = stored({"orders.csv": LINES})
    assert (found.table.noun, {t.noun: t.count for t in found.table.things}) == (
        "order line",
        {"customer": 2, "order": 3},
    )
    assert found.cells("Order Total", "orders/order") == [15, 7, 3]
    assert [(doubt.cause, doubt.column) for doubt in found.table.doubts] == [("once_per", "Points")]
    settled = stored({"orders.csv": LINES}, '[tables.orders.columns.Points]\nonce_per = "Order ID"')
    assert (settled.cells("Points", "orders/order"), settled.causes) == ([3, 8, 4], [])


def test_a_row_that_was_entered_twice_is_in_doubt(stored):
    assert stored({"orders.csv": "Order ID,Amount\nA1,5\nA2,7\nA2,7\nA3,1\nA4,2\n"}).causes == ["repeats"]


def test_joins_by_a_role_and_over_two_columns(stored):
    found = stored(
        {
            "employees.csv": "EmployeeId,Name\n" + "".join(f"{n},Emp {n}\n" for n in range(1, 9)),
            "customers.csv": "CustomerId,Name,SupportRepId\n1,Ash,3\n2,Elm,4\n3,Oak,3\n4,Yew,4\n",
            "prices.csv": "Site,Part,Price\nN,a,1\nN,b,2\nS,a,3\n",
            "picks.csv": "Pick ID,Site,Part\nP1,S,a\nP2,N,b\nP3,S,a\n",
        }
    )
    (role,), (pair,) = found.model.table("customers").joins, found.model.table("picks").joins
    assert (role.table, found.cells(role.link, "customers")) == ("employees", [2, 3, 2, 3])
    assert (pair.columns, found.cells(pair.link, "picks")) == (("Site", "Part"), [2, 1, 2])


def test_sqlite_s_views_and_tables_beside_a_full_text_index(tmp_path):
    with closing(sqlite3.connect(path := tmp_path / "app.db")) as database:
        database.executescript("""
            CREATE VIRTUAL TABLE notes USING fts5(body); INSERT INTO notes VALUES ('late');
            CREATE TABLE notes_authors (name TEXT, pay REAL);
            INSERT INTO notes_authors VALUES ('Ann', 1.5), ('Total', 1.5);
            CREATE VIEW rich AS SELECT name FROM notes_authors WHERE pay > 1;
            CREATE VIEW broken AS SELECT own_function(name) FROM notes_authors;
            CREATE TABLE bins (site, part, PRIMARY KEY (site, part)); INSERT INTO bins VALUES ('N', 1), ('N', 2);
            CREATE TABLE picks (a, b, FOREIGN KEY (a, b) REFERENCES bins); INSERT INTO picks VALUES ('N', 2);
        """)
    found = Stored([path])
    assert set(found.rows) == {"notes", "notes_authors", "rich", "bins", "picks"}
    assert (found.cells("body", "notes"), found.cells("name", "rich")) == (["late"], ["Ann", "Total"])
    assert found.cells(found.model.table("picks").joins[0].link, "picks") == [1]


def test_parquet_and_duckdb_files(tmp_path):
    (secret := tmp_path / "secret.csv").write_text("a\n1\n")
    with closing(duckdb.connect(tmp_path / "shop [1].duckdb")) as database:
        database.execute(f"""
            CREATE TABLE shops (n INT PRIMARY KEY, name TEXT); INSERT INTO shops VALUES (7, 'Ash');
            CREATE TABLE sales (at_shop INT REFERENCES shops (n), zip TEXT, amount DECIMAL(9, 3), mass DOUBLE,
                                sold DATE, tags TEXT[]);
            INSERT INTO sales VALUES (7, '01569', 1.25, 1.234, '2024-03-05', ['x', 'y']);
            CREATE VIEW outside AS FROM '{secret}'; COPY sales TO '{tmp_path / "sales [1].parquet"}';
        """)
    row = [7, "01569", 1.25, 1.234, "2024-03-05", ["x", "y"]]
    found = Stored([tmp_path / "shop [1].duckdb"])
    assert (set(found.rows), list(found.rows["sales"][0].values())[1:]) == ({"shops", "sales"}, [*row, 0])
    assert list(Stored([tmp_path / "sales [1].parquet"]).rows["sales [1]"][0].values())[1:] == row


@pytest.mark.parametrize("name", ["a.parquet", "a.duckdb"])
def test_a_damaged_file_gets_a_message(stored, name):
    with pytest.raises(EveraskError, match=f"{name} cannot be read"):
        stored({name: "name,crew\nTern,2\n" * 400})


@pytest.mark.parametrize("cell", ['"Big" Al', '"Big Al', '12" pipe'])
def test_a_tsv_cell_with_a_quote_is_text(stored, cell):
    assert stored({"a.tsv": f'Name\tSize\n{cell}\t1\nBo\t2\n3"\t5\n'}).cells("Name") == [cell, "Bo", '3"']


@pytest.mark.parametrize(
    ("encoding", "name"),
    [
        ("cp1250", "Łukasz Żak z Łodzi"),
        ("cp1251", "Иван Петров"),
        ("big5", "研發部門經理"),
        ("cp1252", "£12 or ¥3"),
    ],
)
def test_code_pages(stored, encoding, name):
    assert (
        stored({"a.csv": f"Name,City\n{name},York\nBob Ray,Hull\n".encode(encoding)}).cells("Name")[0] == name
    )


STAFF = "Name,Team,Salary\nAnn,Ops,30123\nBob,Ops,40456\n"
HIDE = "[tables.staff.columns.Salary]\nleave_out = true"


def test_a_left_out_column_stays_out_after_another_mapping_until_that_brings_it_back(stored):
    earlier = stored({"staff.csv": STAFF}, HIDE).mapping
    found = stored({"staff.csv": STAFF}, '[tables.staff.columns.Team]\naliases = ["crew"]', earlier)
    assert "30123" not in str(found.rows)
    assert "30123" not in str(stored({"staff.csv": STAFF}, found.mapping).rows)
    assert stored({"staff.csv": STAFF}, HIDE.replace("true", "false"), earlier).cells("Salary") == [
        30123,
        40456,
    ]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("staff (1).csv", STAFF),
        ("old/staff.csv", STAFF),
        ("staff 2.csv", STAFF.replace("Salary", "Salary (£)")),
        ("payroll.csv", "Who,salary\nAnn,30123\nBob,40456\n"),
    ],
)
def test_a_left_out_column_stays_out_of_a_copy(stored, name, text):
    mapping = stored({"staff.csv": STAFF}, HIDE).mapping
    for _ in range(2):
        found = stored({"staff.csv": STAFF, name: text}, mapping)
        assert "30123" not in str(found.rows) + found.mapping + found.text
        mapping = found.mapping


@pytest.mark.parametrize("mapping", [HIDE, "[tables.staff]\nleave_out = true"])
def test_no_view_shows_what_is_left_out(tmp_path, mapping):
    script = """
        CREATE TABLE staff (Name TEXT, Salary INT); INSERT INTO staff VALUES ('Ann', 30123);
        CREATE TABLE teams (Name TEXT); INSERT INTO teams VALUES ('Ops');
        CREATE VIEW payroll AS SELECT Name, Salary AS pay FROM staff;
    """
    with (
        closing(sqlite3.connect(tmp_path / "a.db")) as first,
        closing(duckdb.connect(tmp_path / "b.duckdb")) as second,
    ):
        first.executescript(script)
        second.execute(script)
    for name in ("a.db", "b.duckdb"):
        assert "30123" not in str(Stored([tmp_path / name], mapping).rows)


def test_a_left_out_file_stays_out_in_a_copy(stored):
    files = {"teams.csv": "Team,Floor\nOps,1\n", "staff.csv": STAFF, "Copy of staff.csv": STAFF}
    assert set(stored(files, "[tables.staff]\nleave_out = true").rows) == {"teams"}


def test_a_hidden_column_starts_left_out(stored):
    book = workbook({"Sheet1": [["Name", "Salary"], ["Ann", 30123]]})
    book.active.column_dimensions["B"].hidden = True
    found = stored({"staff.xlsx": book})
    assert "30123" not in str(found.rows)
    shown = found.mapping.replace("leave_out = true", "leave_out = false")
    for _ in range(2):
        found = stored({"staff.xlsx": book}, shown)
        assert found.cells("Salary") == [30123]
        shown = found.mapping
