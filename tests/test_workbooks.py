"""Workbook cells are read as what they mean, in each of the three formats."""

import datetime
import re
import zipfile
from pathlib import Path

import openpyxl
import pytest
import python_calamine
from openpyxl.utils.datetime import CALENDAR_MAC_1904

from everask.errors import EveraskError
from everask.sources.tables.sheets import DITTO, EXACT, UNSAVED
from everask.sources.tables.workbooks import parts as workbook_parts
from everask.sources.tables.workbooks import workbook_sheets

SHEET = "xl/worksheets/sheet1.xml"
XLS = Path(__file__).with_name("formats.xls")
"""`sample_book()`, saved as .xls by LibreOffice."""

FORMATTED = [
    ("General", 0.1 + 0.2, EXACT + "0.3"),
    ("#,##0", 1234567890.12, EXACT + "1234567890.12"),
    ("0.00E+00", 1500, "1500"),
    ("# ?/?", 1.5, EXACT + "1.5"),
    ("#,##0;[Red](#,##0)", -5, "-5"),
    (r"#\ ##0", 12000, "12000"),
    ("0%", 0.07, "7%"),
    ("0%", 0.225, EXACT + "22.5%"),
    ('0"%"', 22, "22%"),
    (r"0.0\%", 22, "22%"),
    ("[$$-409]#,##0", 100, "100 $"),
    ('"$"#,##0.0', 100, "100 $"),
    ("#,##0.00 [$€-407];-#,##0.00 [$€-407]", -12.5, EXACT + "-12.5 €"),
    (r"\£0", 3, "3 £"),
    ("[$¥-411]#,##0", 900, "900 JPY"),
    ("[$USD] 0", 5, "5 USD"),
    ('"USD "0', 5, "5 USD"),
    ('"kr "#,##0', 5, "5 kr"),
    ("[$HK$-C04]0", 3, "3 HK$"),
    ('_-"£"* #,##0.00_-;\\-"£"* #,##0.00_-;_-"£"* "-"??_-;_-@_-', 0, "0 £"),
    ('0.0 "kg"', 12, "12 kg"),
    ('General" days"', 12, "12 days"),
    ('"Total: "#,##0', 12, "12"),
    ("[$-409]0.00", 12, "12"),
    ('0.0,,"M"', 2500000, "2500 thousand"),
    ('0,"k"', 2500, f"{EXACT}2.5 thousand"),
    ('"$"0,"k"', 2500, f"{EXACT}2.5 thousand $"),
    ('0!.0,"万"', 25000, "25 thousand"),
    (r'0\.0000"万"', 25000, "25 thousand"),
    ('"INV-"0000', 42, "INV-0042"),
    ("000-00-0000", 12345678, "012-34-5678"),
    (r"[<=9999999]###\-####;\(###\)\ ###\-####", 2125551234, "(212) 555-1234"),
    ("00000", 123, "00123"),
    ("00000", 1234567, "1234567"),
    ("00000", 1.5, EXACT + "1.5"),
    ("d mmm yy", 45356, "2024-03-05"),
    ('yyyy"年"m"月"', 45356, "2024-03-05"),
    ("yyyy-mm-dd", 45356 + 14 / 24, "2024-03-05T14:00:00"),
    ("h:mm AM/PM", 845 / 1440, "14:05:00"),
    ("h:mm", 1570 / 1440, "PT26H10M0S"),
    ("[h]:mm", 1570 / 1440, "PT26H10M0S"),
    ("[h]:mm", -0.0625, "-PT1H30M0S"),
    ("[mm]:ss", 0.0625, "PT1H30M0S"),
    ("mm:ss.0", 90.5 / 86400, "PT0H1M30.5S"),
    ("0%", "n/a", "n/a"),
    ("General", True, "true"),
]
LAYOUT = [["Order", "", "Cost", "Pay"], ["A", "x", "10", "1"], [DITTO, "y", DITTO, "#DIV/0!"]]


def sample_book():
    book = openpyxl.Workbook()
    for row, (code, value, _) in enumerate(FORMATTED, 1):
        book.active.cell(row, 1, value).number_format = code
    layout = book.create_sheet("Layout")
    for row in [["Order", None, "Cost", "Pay"], ["A", "x", 10, 1], [None, "y", None, "#DIV/0!"]]:
        layout.append(row)
    for cells in ("A1:B1", "A2:A3", "C2:C3"):
        layout.merge_cells(cells)
    layout.column_dimensions.group("C", "D", hidden=True)
    layout["Z900"].number_format = "0%"
    book.create_sheet("Secret").sheet_state = "hidden"
    book.create_sheet("Read me")
    return book


def rewrite(path, member, change):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name).decode() for name in archive.namelist()}
    members[member] = change(members[member])
    with zipfile.ZipFile(path, "w") as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return path


def read(path):
    return list(workbook_sheets(path)[0].rows())


@pytest.fixture
def xlsx(tmp_path):
    sample_book().save(tmp_path / "formats.xlsx")
    return tmp_path / "formats.xlsx"


@pytest.fixture(params=["xlsx", "xls"])
def sample(request, xlsx):
    return workbook_sheets(xlsx if request.param == "xlsx" else XLS)


def with_rows(path, rows):
    return rewrite(path, SHEET, lambda xml: re.sub("(?<=<sheetData>).*(?=</sheetData>)", rows, xml))


def test_number_formats(sample):
    assert list(sample[0].rows()) == [[text] for _, _, text in FORMATTED]


def test_merges_errors_and_hidden_columns(sample):
    assert list(sample[1].rows()) == list(sample[1].rows()) == LAYOUT
    assert sample[1].hidden_columns() == {2, 3}


def test_names_and_asides(sample):
    names = [("formats", False), ("Layout", False), ("Secret", True), ("Read me", True)]
    assert [(sheet.name, sheet.is_aside) for sheet in sample] == names
    assert sample[1].origin.endswith(', sheet "Layout"')
    assert list(sample[2].rows()) == []


@pytest.mark.parametrize(
    "change",
    [
        lambda xml: re.sub(r"<(/?)(?=\w)", r"<\1x:", xml).replace("xmlns=", "xmlns:x="),
        lambda xml: re.sub(r' r="\w+"', "", xml),
        lambda xml: re.sub(r'<c (r="\w+") ([^>]*)>', r"<c \2 \1>", xml),
        lambda xml: xml.replace('"', "'"),
        lambda xml: xml.replace("><", ">\n  <"),
        lambda xml: re.sub(r'dimension ref="[^"]*"', 'dimension ref="A1:XFD1048576"', xml),
    ],
    ids=["prefixes", "no references", "order", "quotes", "indents", "false dimension"],
)
def test_other_ways_to_write_a_sheet(xlsx, change):
    rewrite(xlsx, SHEET, change)
    assert read(xlsx) == [[text] for _, _, text in FORMATTED]


@pytest.mark.parametrize(
    ("format_id", "text"), [(5, "45356"), (44, "45356"), (31, "2024-03-05"), (58, "2024-03-05")]
)
def test_formats_stored_by_number(xlsx, format_id, text):
    styles = f'<styleSheet><cellXfs><xf numFmtId="{format_id}"/></cellXfs></styleSheet>'
    rewrite(xlsx, "xl/styles.xml", lambda _: styles)
    assert read(with_rows(xlsx, '<row r="1"><c r="A1"><v>45356</v></c></row>')) == [[text]]


def test_dates_from_1904_and_out_of_range(tmp_path):
    book = openpyxl.Workbook()
    book.epoch = CALENDAR_MAC_1904
    book.active.append([datetime.date(2024, 3, 5), datetime.timedelta(hours=26), 1e15])
    book.active["C1"].number_format = "yyyy-mm-dd"
    book.save(tmp_path / "mac.xlsx")
    assert read(tmp_path / "mac.xlsx") == [["2024-03-05", "PT26H0M0S", "1000000000000000"]]


@pytest.mark.parametrize("quote", "\"'")
def test_formulas(xlsx, quote):
    rows = (
        '<row r="2"><c r="B2"><f>1+1</f><v>2</v></c><c r="C2" t="str"><f>""</f><v></v></c>'
        '<c r="D2"><f>1-1</f><v>0</v></c><c r="E2"><f>B2</f><v/></c></row>'
        '<row r="3"><c r="A3"><f t="shared" si="0"/></c></row>'
    )
    found = read(with_rows(xlsx, rows.replace('"', quote)))
    assert found == [[""] * 5, ["", "2", "", "0", UNSAVED], [UNSAVED, "", "", "", ""]]


def test_zeros_that_stand_in_for_every_result(xlsx):
    with_rows(xlsx, '<row r="1"><c r="A1"><v>0</v></c><c r="B1"><f>A1+1</f><v>0</v></c></row>')
    assert read(xlsx) == [["0", UNSAVED]]
    rewrite(xlsx, "xl/workbook.xml", lambda xml: xml.replace('fullCalcOnLoad="1"', ""))
    assert read(xlsx) == [["0", "0"]]


def test_a_column_of_no_width_is_hidden(xlsx):
    columns = '<cols><col min="1" max="16384" width="0"/></cols><sheetData>'
    sheet = workbook_sheets(rewrite(xlsx, SHEET, lambda xml: xml.replace("<sheetData>", columns)))[0]
    list(sheet.rows())
    assert sheet.hidden_columns() == {0}


def test_far_cells(xlsx):
    rows = '<row r="1"><c r="A1"><v>1</v></c></row><row r="1048576"><c r="XFD1048576" s="1"{}</row>'
    for empty in ("/>", "></c>"):
        assert read(with_rows(xlsx, rows.format(empty))) == [["1"]]
    with pytest.raises(EveraskError, match="reaches cell XFD1048576"):
        read(with_rows(xlsx, rows.format("><v>2</v></c>")))


def test_unpacked_size(xlsx, monkeypatch):
    monkeypatch.setattr(workbook_parts, "MAX_UNPACKED_BYTES", 1000)
    with pytest.raises(EveraskError, match="MB unpacked"):
        workbook_sheets(xlsx)


def write_ods(path, tables, styles="", prolog=""):
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text", "style", "number")
    )
    with zipfile.ZipFile(path, "w") as archive:
        content = f"{prolog}<office:document-content {spaces}>{styles}{tables}</office:document-content>"
        archive.writestr("content.xml", content)
    return path


def ods_cell(kind="", value="", more="", inside=""):
    name = "value" if kind in ("float", "percentage", "currency") else f"{kind}-value"
    typed = f'office:value-type="{kind}" office:{name}="{value}"' if kind else ""
    return f"<table:table-cell {typed} {more}>{inside}</table:table-cell>"


def ods_table(*rows, columns="", more='table:name="Data"'):
    body = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
    return f"<table:table {more}>{columns}{body}</table:table>"


def test_ods_cells(tmp_path):
    formats = [
        ("currency", "", "<number:number/><number:currency-symbol>€</number:currency-symbol>"),
        ("number", "", '<number:text>INV-</number:text><number:number number:min-integer-digits="4"/>'),
        ("number", "", '<number:number number:display-factor="1000"/><number:text>k</number:text>'),
        ("time", 'number:truncate-on-overflow="false"', "<number:hours/>"),
    ]
    styles = "".join(
        f'<number:{kind}-style style:name="N{index}" {more}>{parts}</number:{kind}-style>'
        f'<style:style style:name="c{index}" style:family="table-cell" style:data-style-name="N{index}"/>'
        for index, (kind, more, parts) in enumerate(formats)
    )
    note = "<office:annotation><text:p>note</text:p></office:annotation>"
    cells = {
        ods_cell("currency", -12.5, 'office:currency="EUR" table:style-name="c0"'): EXACT + "-12.5 €",
        ods_cell("currency", 5, 'office:currency="USD"'): "5 USD",
        ods_cell("float", 42, 'table:style-name="c1"'): "INV-0042",
        ods_cell("float", 2500, 'table:style-name="c2"'): f"{EXACT}2.5 thousand",
        ods_cell("percentage", 0.22): "22%",
        ods_cell("date", "2024-03-05"): "2024-03-05",
        ods_cell("date", "2024-03-05T13:59:59.9999"): "2024-03-05T14:00:00",
        ods_cell("time", "PT14H05M00S"): "14:05:00",
        ods_cell("time", "PT26H10M00S"): "PT26H10M0S",
        ods_cell("time", "PT01H30M00S", 'table:style-name="c3"'): "PT1H30M0S",
        ods_cell("boolean", "true"): "true",
        ods_cell(more='table:formula="of:=1+1"'): UNSAVED,
        ods_cell(more='table:formula="of:=T(1)"', inside="<text:p/>"): "",
        ods_cell("string", "", 'table:formula="of:=1/0"', "<text:p>#DIV/0!</text:p>"): "#DIV/0!",
        ods_cell(inside=f'{note}<text:p>a<text:s text:c="2"/>b</text:p><text:p>c</text:p>'): "a  b\nc",
    }
    assert read(write_ods(tmp_path / "a.ods", ods_table("".join(cells)), styles)) == [list(cells.values())]


def test_ods_layout(tmp_path):
    twice = 'table:number-columns-repeated="2"'
    merged = ods_cell("float", 1, 'table:number-rows-spanned="2" table:number-columns-spanned="2"')
    tables = ods_table(
        merged + "<table:covered-table-cell/>" + ods_cell("float", 2),
        f'<table:covered-table-cell {twice} office:value-type="float" office:value="9"/>'
        + ods_cell("float", 3, twice),
        ods_cell(more='table:number-columns-repeated="16384"'),
        columns=f'<table:table-column {twice}/><table:table-column table:visibility="collapse"/>',
    ) + ods_table(more='table:name="Pay" table:style-name="t"')
    style = '<style:style style:name="t" style:family="table"><style:table-properties table:display="false"/>'
    data, pay = workbook_sheets(write_ods(tmp_path / "a.ods", tables, f"{style}</style:style>"))
    assert list(data.rows()) == [["1", "", "2", ""], [DITTO, "", "3", "3"]]
    assert (data.hidden_columns(), data.is_aside, pay.is_aside) == ({2}, False, True)


def test_ods_values_repeated_past_the_limit(tmp_path):
    table = ods_table(ods_cell("float", 1, 'table:number-columns-repeated="1024"'))
    table = table.replace("<table:table-row>", '<table:table-row table:number-rows-repeated="1048576">')
    with pytest.raises(EveraskError, match="reaches cell AMJ1048576"):
        read(write_ods(tmp_path / "a.ods", table))


def assert_damaged(path):
    with pytest.raises(EveraskError, match=f"{path.name} is damaged"):
        read(path)


@pytest.mark.parametrize("name", ["a.xlsx", "a.xlsm", "a.xls", "a.ods"])
def test_files_that_are_cut_short_or_misnamed(xlsx, name):
    other_format = xlsx if name.endswith(("xls", "ods")) else XLS
    for content in (
        b"",
        b"a,b\n",
        xlsx.read_bytes()[:3000],
        XLS.read_bytes()[:3000],
        other_format.read_bytes(),
    ):
        xlsx.with_name(name).write_bytes(content)
        assert_damaged(xlsx.with_name(name))


def test_a_damaged_stream(xlsx):
    content = xlsx.read_bytes()
    start = content.index(SHEET.encode()) + len(SHEET)
    xlsx.write_bytes(content[:start] + b"\xff" * 20 + content[start + 20 :])
    assert_damaged(xlsx)


@pytest.mark.parametrize("member", [SHEET, "xl/workbook.xml", "xl/styles.xml"])
def test_xml_that_is_cut_short(xlsx, member):
    assert_damaged(rewrite(xlsx, member, lambda xml: xml[: len(xml) // 2]))


def test_entities_are_not_expanded(xlsx):
    prolog = '<!DOCTYPE a [<!ENTITY word "text">]>'
    table = ods_table(ods_cell(inside="<text:p>&word;</text:p>"))
    assert_damaged(write_ods(xlsx.with_name("a.ods"), table, prolog=prolog))
    assert_damaged(rewrite(xlsx, SHEET, lambda xml: prolog + xml.replace("n/a", "&word;")))


def test_a_panic_is_damage_but_an_interrupt_is_not(xlsx, monkeypatch):
    class PanicException(BaseException):
        pass

    failures = [KeyboardInterrupt, PanicException]

    class Failing:
        def from_filelike(_):
            raise failures.pop()

    monkeypatch.setattr(python_calamine, "CalamineWorkbook", Failing)
    assert_damaged(xlsx)
    with pytest.raises(KeyboardInterrupt):
        read(xlsx)
