"""Sheets as people lay them out give the rows that a clean file would."""

import datetime
import random

import pytest
from tabular import workbook

from everask.errors import EveraskError


def lines(text):
    return text.replace(" | ", "\n") + "\n"


@pytest.mark.parametrize(
    "text",
    [
        (
            "Region,Item,Amount | N,Bolt,100 | N,Nut,200 | N Total,,300 | S,Bolt,10 | "
            "S,Nut,20 | S Total,,30 | Grand Total,,330"
        ),
        "Region,Item,Amount | N,Bolt,100 | N,Nut,200 | ,,300 | S,Bolt,10 | S,Nut,20 | ,,30 | ,,330",
        "Region,Item,Amount | N,Bolt,100 | N,Nut,200 | N,,300 | S,Bolt,10 | S,Nut,20 | S,,30",
        "Region,Item,Amount | N,Bolt,100 | N,Nut,200 | N,Subtotal,300 | S,Bolt,10 | S,Nut,20 | S,Subtotal,30",
        "Region,Item,Amount | N,Bolt,100 | N,Nut,200 | Total for N,,300 | S,Bolt,10 | S,Nut,20 | Total for S,,30",
        "Region,Item,Amount | N,Bolt,100 | N,Nut,200 | Delsumma,,300 | S,Bolt,10 | S,Nut,20 | Delsumma,,30",
        "Region,Item,Amount | N,Bolt,100 | N,Nut,200 | S,Bolt,10 | S,Nut,20 | ,,330",
        "Region,Item,Amount | N,Bolt,100 | N,Nut,200 | S,Bolt,10 | S,Nut,20 | ,, | Altogether,,330",
        "Region,Item,Amount | N,Bolt,100 | N,Nut,200 | S,Bolt,10 | S,Nut,20 | Total,,330 | Average,,82.5 | Count,,4",
        "Region,Item,Amount | Total,,330 | N,Bolt,100 | N,Nut,200 | S,Bolt,10 | S,Nut,20",
        "Region,Item,Amount | N,,300 | N,Bolt,100 | N,Nut,200 | S,,30 | S,Bolt,10 | S,Nut,20",
        "Region,Item,Amount | N,Bolt,100 | N,Nut,200 | S,Bolt,10 | S,Nut,20 | N,All,300 | S,All,30",
        "Region,Item,Amount | N,Bolt,100 | ,Nut,200 | N Total,,300 | S,Bolt,10 | ,Nut,20 | S Total,,30",
        "Item,Amount | Bolt,100 | Nut,200 | Cog,10 | Pin,20 | Gesamt,330",
        "Item,Amount | Whole range,330 | Bolt,100 | Nut,200 | Cog,10 | Pin,20",
        "Item,Amount | Bolt,100 | Nut,200 | Cog,10 | Pin,20 | All items,330",
        "Item,Amount | Bolt,100 | Nut,200 | Cog,10 | Pin,20 | ----,---- | 合计,330 | , | Prepared by:,Ann",
        "Item,Amount,Share | Bolt,100,30% | Nut,200,61% | Cog,10,3% | Pin,20,6% | Everything,330,100%",
        (
            "No,Date,Item,Amount | 1,2024-01-01,a,100 | 2,2024-01-02,b,200 | "
            "3,2024-01-03,a,10 | 4,2024-01-03,a,20 | ,,Grand Total,330"
        ),
        "Date,Amount | 2024-01-01,100 | 2024-01-02,200 | Jan total,300 | 2024-02-01,10 | 2024-02-02,20 | Feb total,30",
        (
            "区域,商品,Amount | 华北,甲,100 | 华北,乙,200 | 华北小计,,300 | 华南,甲,10 | 华南,乙,20 | "
            "华南小计,,30 | 总计,,330"
        ),
    ],
)
def test_totals_are_not_data(stored, text):
    found = stored(lines(text))
    assert (found.cells("Amount"), found.causes) == ([100, 200, 10, 20], [])


@pytest.mark.parametrize(
    "text",
    [
        "Name,Amount | Ann,10 | Bob,20 | Cy,30",
        "Name,Qty,Amount | Ann,1,10 | Bob,2,20 | Cy,3,30",
        "Firm,Amount | Shell,50 | Total,20 | BP,40",
        "Name,Team,Amount | Ann,Ops,1 | Bob,Ops,1 | Cy,,2 | Dee,Ops,5 | Eve,,3 | Max,Ops,4",
        "Item,Brand,Kind,Amount | Soap,Ash,Bath,10 | Gel,Ash,Bath,20 | Total Care,Elm,Teeth,30 | Comb,Elm,Hair,5",
        "Name,Amount | Ann,5 | Bob,5 | Cy,5 | Dee,5",
        "Rating,Amount | Poor,10 | Good,30 | Average,20",
        "名称,Amount | 合计科技公司,10 | 量具厂,25 | 小计算器,35 | 甲公司,9",
    ],
)
def test_data_that_happens_to_add_up_stays(stored, text):
    found = stored(lines(text))
    assert (found.table.rows, found.causes) == (text.count("|"), [])


@pytest.mark.parametrize("seed", [*range(10), 46, 100, 174])
def test_random_rows_are_kept_and_their_subtotals_dropped(stored, seed):
    draw = random.Random(seed)
    size, label = draw.choice([3, 40, 900]), draw.choice(["{} total,", "Subtotal,", ",", "{},"])
    groups = {
        f"Area {name}": [
            (draw.choice(["a", "b", "c"]), draw.randint(1, 3), draw.randint(1, 90_000) / 100)
            for _ in range(draw.randint(2, size))
        ]
        for name in "ABCD"
    }
    clean, marked = [], []
    for name, rows in groups.items():
        own = [f"{name},{item},{units},{amount}" for item, units, amount in rows]
        total = f"{label.format(name)},{sum(row[1] for row in rows)},{sum(row[2] for row in rows):.2f}"
        clean, marked = clean + own, [*marked, *own, total]
    expected = [row[2] for rows in groups.values() for row in rows]
    for rows in (clean, marked):
        found = stored("\n".join(["Area,Item,Units,Amount", *rows, ""]))
        assert (found.cells("Amount"), found.causes) == (expected, [])


def clean_table(draw):
    """Small numbers, flags and blanks, among which sums come about by chance."""
    kinds = {
        "Item": lambda at: f"Item {at}",
        "Team": lambda at: draw.choice(["Ops", "Art", "Law"]),
        "Site ID": lambda at: draw.randint(1, 9),
        "Date": lambda at: f"2024-01-{draw.randint(1, 28):02}",
        "Units": lambda at: draw.randint(0, 4),
        "Returned": lambda at: draw.randint(0, 1),
        "Amount": lambda at: draw.randint(1, 20) * 50,
    }
    names = [
        *draw.sample(list(kinds)[:4], draw.randint(1, 3)),
        *draw.sample(list(kinds)[4:], draw.randint(1, 3)),
    ]
    blanks = [0, *(draw.choice([0, 0.1, 0.4]) for _ in names[1:])]
    rows = [
        ",".join(
            "" if draw.random() < blank else str(kinds[name](at))
            for name, blank in zip(names, blanks, strict=True)
        )
        for at in range(draw.choice([4, 6, 12, 60]))
    ]
    return "\n".join([",".join(names), *rows, ""])


@pytest.mark.parametrize("seed", range(25))
def test_a_clean_table_loses_no_row(stored, seed):
    text = clean_table(random.Random(seed))
    assert stored(text).table.rows == text.count("\n") - 1


def test_a_row_that_may_be_a_total_is_in_doubt_until_the_mapping_says(stored):
    text = lines("Name,Amount | Ann,10 | Bob,20 | Cy,40 | Dee,70")
    found = stored(text)
    assert (found.table.rows, found.causes) == (4, ["total"])
    for setting, rows in (("true", 3), ("false", 4)):
        settled = stored(text, found.mapping.replace("# totals = true", f"totals = {setting}"))
        assert (settled.table.rows, settled.causes) == (rows, [])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Donor,Amount | Ann,100 | Bob,50 | Cy,50 | Dee,200 | Ed,100 | Fay,100", "total"),
        ("Product,Amount | Soap,10 | Gel,25 | Total Care,35 | Comb,8", "total"),
        (
            "Line,Amount | Sales,1000 | Costs,-400 | Gross profit,600 | Rent,-120 | Wages,-300 | Net profit,180",
            "total",
        ),
        ("Item,Amount | Staff,500 | of which overtime,60 | Rent,200", "total"),
        ("Text,Credit | Opening balance,1000 | Salary,2100 | Gift,5", "total"),
        (
            "Land,Year,Amount | A,2020,10 | B,2020,3 | World,2020,13 | A,2021,11 | B,2021,4 | World,2021,15",
            "margin",
        ),
    ],
)
def test_on_one_sign_of_a_total_every_row_is_kept_and_in_doubt(stored, text, cause):
    found = stored(lines(text))
    assert (found.table.rows, cause in found.causes) == (text.count("|"), True)


def test_rows_that_do_not_add_up_to_the_file_s_own_total_are_in_doubt(stored):
    found = stored(
        lines("Code,Item,Amount | 201,Roads,350 | 20101,Paving,230 | 205,Schools,90 | ,Grand total,440")
    )
    assert (found.table.rows, found.causes) == (3, ["own_total"])


@pytest.mark.parametrize(
    "footer",
    [
        "Average,,76 | Max,,91 | Min,,61 | Std Dev,,13.2",
        ",Subtotal,304 | ,VAT 20%,60.8 | ,Total due,364.8",
        "合  计,,304 | 制表人：赵六,审核：钱七,",
    ],
)
def test_a_summary_under_a_table_is_passed_over(stored, footer):
    found = stored(lines(f"Name,Hours,Amount | Ann,1,70 | Bob,2,82 | Cy,5,91 | Dee,1,61 | {footer}"))
    assert (found.cells("Amount"), found.causes) == ([70, 82, 91, 61], [])


def test_a_summary_beside_a_table_takes_no_row_with_it(stored):
    found = stored(
        lines("Kind,Amount,,Summary, | Food,20,,Food,55 | Food,35,,Rent,500 | Rent,500,,Total,555")
    )
    assert found.cells("Amount") == [20, 35, 500]


def test_a_total_under_a_long_table(stored):
    draw = random.Random(0)
    amounts = [draw.randint(1, 500) for _ in range(6000)]
    rows = "".join(f"Shop {at % 7},{amount}\n" for at, amount in enumerate(amounts))
    assert stored(f"Shop,Amount\n{rows}Everywhere,{sum(amounts)}\n").cells("Amount") == amounts


@pytest.mark.parametrize(
    ("text", "causes"),
    [
        ("Item,Size,Price | Drinks,, | Tea,S,2 | Coffee,L,3 | Cakes,, | Tart,S,5", []),
        ("Item,Price | Drinks, | Tea,2 | Coffee,3 | , | Cakes, | Tart,5", []),
        ("Item,Size,Price | Drinks,, | Tea,S,2 | Coffee,L,3 | Total,,5 | Cakes,, | Tart,S,5 | Total,,5", []),
        ("Item,Price | Drinks, | Tea,2 | Coffee,3 | Cakes, | Tart,5", ["sections"]),
    ],
)
def test_section_headings_become_a_column(stored, text, causes):
    found = stored(lines(text))
    assert (found.cells("Item"), found.causes) == (["Tea", "Coffee", "Tart"], causes)
    assert found.cells("section") == ["Drinks", "Drinks", "Cakes"]


@pytest.mark.parametrize(
    "text",
    [
        "Region,Item,Amount | North,a,1 | ,b,5 | ,c,2 | South,a,9 | ,b,4",
        'Region,Item,Amount | North,a,1 | 〃,b,5 | """",c,2 | South,a,9 | 同上,b,4',
        "No,Region,Item,Amount | 1,North,a,1 | 2,,b,5 | 3,,c,2 | 4,South,a,9 | 5,,b,4",
        "Year,Region,Item,Amount | 2023,North,a,1 | ,,b,5 | ,,c,2 | ,South,a,9 | ,,b,4",
        "Order ID,Region,Item,Amount | A1,North,a,1 | A1,,b,5 | A1,,c,2 | A2,South,a,9 | A2,,b,4",
    ],
)
def test_a_label_written_once_holds_for_its_group(stored, text):
    found = stored(lines(text))
    assert (found.cells("Region"), found.causes) == (["North"] * 3 + ["South"] * 2, [])


def test_a_missing_label_is_not_filled(stored):
    found = stored(lines("Asset,Team,Value | Drill,Works,100 | Lathe,,450 | Van,Works,200 | Safe,Office,60"))
    assert (found.cells("Team"), found.causes) == (["Works", None, "Works", "Office"], [])
    found = stored(lines("Region,Item,Value | North,a,1 | ,b,5 | South,a,9 | East,b,4"))
    assert (found.cells("Region")[1], found.causes) == (None, ["blanks"])
    found = stored(lines("Company,Name,Value | Acme,Ann,1 | ,Bob,5 | ,Cy,2 | Birch,Dee,9 | ,Ed,4"))
    assert (found.cells("Company")[1], found.causes) == (None, ["blanks"])


def test_a_merged_amount_counts_once_and_a_merged_label_for_each_row(stored):
    rows = [["Order", "Item", "Unit price", "Shipping"], [17, "a", 2, 10], [None, "b"], [18, "c", 3, 12]]
    book = workbook({"Sheet1": rows})
    for column in "ACD":
        book.active.merge_cells(f"{column}2:{column}3")
    found = stored({"lines.xlsx": book})
    assert [found.cells(c) for c in ("Order", "Unit price", "Shipping")] == [
        [17, 17, 18],
        [2, 2, 3],
        [10, None, 12],
    ]


@pytest.mark.parametrize(
    "text",
    [
        "Name,Salary | Ann,30 | Bob,40 | Cy,55 | , | Team,Budget | Ops,900 | Sales,700",
        "Name,Salary | Ann,30 | Bob,40 | Cy,55 | Team,Budget | Ops,900 | Sales,700",
        (
            "Staff | Name,Salary | Ann,30 | Bob,40 | Cy,55 | Total,125 |  |  | Teams |  | "
            "Team,Floor,Budget | Ops,1,900 | Sales,2,700"
        ),
        "Name,Salary,,Team,Budget | Ann,30,,Ops,900 | Bob,40,,Sales,700 | Cy,55,,,",
    ],
)
def test_several_tables_on_a_sheet(stored, text):
    found = stored(lines(text))
    first, second = found.model.tables
    assert (found.cells("Salary"), found.cells("Budget", second.name)) == ([30, 40, 55], [900, 700])
    assert ([column.name for column in first.columns], second.noun) == (["Name", "Salary"], "team")


def test_empty_rows_and_a_spacing_column_part_nothing(stored):
    found = stored(lines("Name,Team,,Pay,Bonus | Ann,Ops,,30,1 |  | Bob,Ops,,tbd,2 |  | Cy,Ops,,55,7"))
    assert (len(found.model.tables), found.cells("Bonus")) == (1, [1, 2, 7])


def test_like_tables_under_titles_are_one(stored):
    found = stored(lines("January | Item,Amount | a,1 | b,5 |  | February | Item,Amount | a,9 | c,4"))
    assert found.cells("month") == ["January", "January", "February", "February"]


@pytest.mark.parametrize(
    "header",
    [
        "Shop,Revenue,,Cost, | ,Plan,Actual,Plan,Actual",
        ",Revenue,,Cost, | Shop,Plan,Actual,Plan,Actual",
        "Shop,Revenue,Revenue,Cost,Cost | ,Plan,Actual,Plan,Actual",
        "Our shops |  | Shop,Revenue,,Cost, | ,Plan,Actual,Plan,Actual | ,(£),(£),(£),(£)",
    ],
)
def test_a_header_of_two_rows(stored, header):
    found = stored(lines(f"{header} | Alder,100,150,60,70 | Birch,200,120,90,95"))
    assert list(found.rows["sales"][0].values())[1:] == ["Alder", 100, 150, 60, 70]
    assert [c.name for c in found.table.columns] == [
        "Shop",
        "Revenue Plan",
        "Revenue Actual",
        "Cost Plan",
        "Cost Actual",
    ]


@pytest.mark.parametrize(
    ("header", "column", "periods"),
    [
        ("Jan,Feb,Mar", "month", ["January", "February", "March"]),
        ("2021,2022,2023", "year", [2021, 2022, 2023]),
        ("Jan-24,Feb-24,Mar-24", "month", ["2024-01-01", "2024-02-01", "2024-03-01"]),
        ("2024-01,2024-02,2024-03", "month", ["2024-01-01", "2024-02-01", "2024-03-01"]),
        ("Q1 2024,Q2 2024,Q3 2024", "quarter", ["2024-Q1", "2024-Q2", "2024-Q3"]),
        ("Sales 2021,Sales 2022,Sales 2023", "year", [2021, 2022, 2023]),
        ("Januar,Februar,März", "month", ["January", "February", "March"]),
        ("1月,2月,3月", "月份", ["1月", "2月", "3月"]),
    ],
)
def test_periods_as_columns_become_rows(stored, header, column, periods):
    found = stored(lines(f"Item,{header},Total | Bolt,10,20,35,65 | Nut,1,,3,4 | Total,11,20,38,69"))
    assert found.cells(column) == [*periods, periods[0], periods[2]]
    assert found.cells(found.table.columns[-1].name) == [10, 20, 35, 1, 3]


def test_periods_in_a_workbook_s_header_and_a_figure_beside_them(stored):
    months = [(datetime.date(2024, month, 1), "mmm-yy") for month in (1, 2)]
    found = stored(
        {"spend.xlsx": {"Sheet1": [["Team", "Budget", *months], ["Ops", 90, 10, 20], ["Art", 50, 5, 7]]}}
    )
    assert found.table.column("month").is_monthly
    assert (found.cells("spend"), found.cells("Budget", "spend/team")) == ([10, 20, 5, 7], [90, 50])


def test_a_survey_s_questions_are_no_quarters_and_its_further_headers_no_answers(stored):
    found = stored(lines("Respondent,Q1,Q2 | Who,How glad?,How old? | Ann,4,30 | Bob,2,41 | Cy,5,18"))
    assert found.cells("Q2") == [30, 41, 18]


def test_periods_stay_columns_if_the_mapping_says_so(stored):
    assert stored(lines("Item,Jan,Feb | a,1,2"), "[tables.sales]\nunpivot = false").cells("Feb") == [2]


WEEK_1, WEEK_2 = lines("Order ID,Item,Amount | A1,a,1 | A2,b,5"), lines("amount,order id,item | 9,A3,a")


def test_files_with_the_same_columns_are_one_table_that_keeps_its_name(stored):
    first = stored({"sales week 1.csv": WEEK_1}, '[tables."sales week 1".columns.Item]\nlabel = "product"')
    both = stored({"sales week 1.csv": WEEK_1, "sales week 2.csv": WEEK_2}, first.mapping)
    later = stored(
        {"sales week 2.csv": WEEK_2, "sales week 3.csv": lines("Order ID,Item,Amount,Tax | A4,a,4,1")},
        both.mapping,
    )
    assert (both.cells("Amount"), later.cells("amount"), later.cells("Tax")) == ([1, 5, 9], [9, 4], [None, 1])
    assert first.table.iri == both.table.iri == later.table.iri
    assert later.table.column("item").label == "product"
    assert len(set(both.cells(both.table.columns[-1].name))) == 2


def test_sheets_are_combined_but_not_with_their_summary(stored):
    header = ["Item", "Amount"]
    sheets = {"North": [header, ["a", 1]], "South": [header, ["a", 5]], "Summary": [header, ["a", 6]]}
    found = stored({"sales.xlsx": sheets})
    assert (found.table.name, found.cells("sheet"), found.cells("Amount")) == (
        "sales",
        ["North", "South"],
        [1, 5],
    )


@pytest.mark.parametrize("names", [("customers", "suppliers"), ("budget", "actual"), ("Genre", "Artist")])
def test_different_things_with_the_same_columns_stay_apart(stored, names):
    assert (
        len(
            stored(
                {f"{name}.csv": lines(f"id,name | 1,A {name} | 2,B {name}") for name in names}
            ).model.tables
        )
        == 2
    )


def test_the_mapping_keeps_files_apart(stored):
    files = {"jan.csv": WEEK_1, "feb.csv": WEEK_2}
    mapping = stored(files).mapping.replace("combine = true", "combine = false", 1)
    for _ in range(2):
        found = stored(files, mapping)
        assert [table.name for table in found.model.tables] == ["jan", "feb"]
        mapping = found.mapping


def test_rows_that_two_exports_share(stored):
    assert stored({"sales.csv": WEEK_1, "sales (1).csv": WEEK_1}).cells("Amount") == [1, 5]
    files = {"sales 1.csv": WEEK_1, "sales 2.csv": lines("Order ID,Item,Amount | A2,b,6 | A3,a,9")}
    assert stored(files).causes == ["repeats"]
    settled = stored(files, '[tables.sales]\nrepeats = "drop"')
    assert (settled.cells("Amount"), settled.causes) == ([1, 6, 9], [])


GOOD = lines(
    "Order,Customer,Amount,Status | A1,Acme,100,Open | A2,Birch,200,Open | A3,Acme,50,Open | A4,Elm,5,Open"
)


@pytest.mark.parametrize("end", ["A3,Acme,5", "A3", "A3,Acme,50,Op", "A3,Acme,50,"])
def test_a_file_cut_off_in_mid_row_replaces_nothing(stored, end):
    mapping = stored(GOOD).mapping
    with pytest.raises(EveraskError, match="is cut off in row 4"):
        stored(GOOD[: GOOD.index("A3")] + end, mapping)


def test_a_cut_row_is_left_out_of_a_first_load_and_a_whole_one_needs_no_line_end(stored):
    found = stored(GOOD[: GOOD.index("0,Open\nA4")])
    assert (found.cells("Amount"), found.causes) == ([100, 200], ["cut_off"])
    assert stored(GOOD.strip(), stored(GOOD).mapping).table.rows == 4


@pytest.mark.parametrize(
    "odd", ["", "\n", "Shop 1,2,\n", 'Shop 1, "2"\n', '"Shop\n1",2\n', "Shop 1\n", "Shop 1,2\r\n"]
)
def test_a_long_file_is_read_like_a_short_one(stored, odd):
    rows = "".join(f'"Shop, {at}",{at * 7 % 90}\n' for at in range(150))
    short, long = (
        stored(f"Shop,Units\n{start}{odd}Last,3\n").rows["sales"]
        for start in (rows[: rows.index('"Shop, 5"')], rows)
    )
    assert [(row["Shop"], row["Units"]) for row in long[150:]] == [
        (row["Shop"], row["Units"]) for row in short[5:]
    ]


@pytest.mark.parametrize("width", [1, 2, 3])
@pytest.mark.parametrize("noted", [[0], [3], [7], [2, 5]])
def test_notes_beside_a_row_do_not_make_it_the_header(stored, width, noted):
    names = "Ann Bob Cy Dee Ed Fay Gus Hal".split()
    rows = [[name, f"{name}ton", 7 * at % 5 + 1][:width] for at, name in enumerate(names)]
    for at in noted:
        rows[at] += ["left", "call again", "urgent", "twice"]
    assert (
        stored({"members.xlsx": {"Sheet1": [["Name", "Town", "Age"][:width], *rows]}}).cells("Name") == names
    )


@pytest.mark.parametrize(
    ("text", "sizes"),
    [
        ("Name,Team | Ann,Ops | Bob,IT |  | Cy,Sales | Dee,Ops | Ed,IT", [5]),
        ("Customer,Amount | Acme,10 | Birch,25 |  | Cedar,TBD | Dax,41 | Elm,3", [5]),
        ("Name,Salary | Ann,100 | Bob,250 |  | Team,2024 | Ops,9000 | IT,7000", [2, 2]),
    ],
)
def test_an_empty_row_parts_tables_only_before_a_header(stored, text, sizes):
    assert [len(rows) for rows in stored(lines(text)).rows.values()] == sizes


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Customer,Amount | Acme,10 | Birch,25 |  | Cedar,soon | Dax,41 | Elm,3", "split"),
        ("Customer,Amount | Acme,10 | Birch,25 | Cedar,41 | Total,76 | Last year,60 | Target,90", "total"),
        ("Customer,Amount | Acme,10 | Birch,25 | Cedar,41 |  | Page,1 | Rows exported,3", "total"),
        ("Name,Team,Salary | Ann,Ops,100 | Bob,IT,250 | Cy,IT,70 |  | Tax rate,,0.2 | Cap,,12", "total"),
        ("Name,Team,Salary | Al Lee,, | Bo Ray,N,10 | Cy Fox,S,25 | Di Orr,, | Ed Poe,N,7", "sections"),
    ],
)
def test_rows_that_may_or_may_not_be_data_are_a_doubt(stored, text, cause):
    assert stored(lines(text)).causes == [cause]


@pytest.mark.parametrize(
    "files",
    [
        {
            "2023/orders.csv": "Customer,Amount\nAcme,10\n",
            "2024/orders.csv": "Customer,Amount,Note\nElm,7,x\n",
        },
        {"Jan.csv": "Customer,Amount ($)\nAcme,10\n", "Feb.csv": "Customer,Amount\nElm,7\n"},
        {"s.xlsx": {"一月": [["客户", "金额"], ["甲", 10]], "二月": [["客户", "金额（元）"], ["乙", 7]]}},
    ],
)
def test_an_export_may_gain_a_column_or_a_unit(stored, files):
    found = stored(files)
    (amount,) = (column for column in found.table.columns if column.role == "measure")
    assert (found.cells(amount.name), found.causes) == ([10, 7], [])


@pytest.mark.parametrize("header", ["Amount (EUR)", "Amount ($m)"])
def test_files_in_different_units_are_not_added_up(stored, header):
    found = stored({"Jan.csv": "Customer,Amount ($)\nAcme,10\n", "Feb.csv": f"Customer,{header}\nElm,7\n"})
    assert (found.cells(header), found.causes) == ([None, 7], ["renamed"] * 2)


def test_a_left_out_column_stays_out_when_its_header_gains_a_unit(stored):
    files = {"Jan.csv": "Name,Salary\nAnn,31337\n", "Feb.csv": "Name,Salary ($)\nBob,42424\n"}
    found = stored(files, "[tables.Jan.columns.Salary]\nleave_out = true\n")
    assert "Ann" in str(found.rows) and "31337" not in str(found.rows) and "42424" not in str(found.rows)


def test_a_row_of_data_is_not_taken_for_a_missing_header(stored):
    with pytest.raises(EveraskError, match="looks like data"):
        stored(lines("Ann Lee,Ops,31337 | Bob Ray,IT,42424"))


def test_unpivot_says_when_it_finds_no_periods(stored):
    with pytest.raises(EveraskError, match="named after periods"):
        stored(lines("Shop,Leeds,York | Alder,1,2"), "[tables.sales]\nunpivot = true\n")


@pytest.mark.parametrize(
    ("content", "mapping", "cells"),
    [
        ("Amount\n10,5\n20,25\n31\n", "", [10.5, 20.25, 31]),
        (
            "Name,Amount\nA,10.50\nB,-99.00\n",
            '[tables.sales.columns.Amount]\nmissing = ["-99"]',
            [10.5, None],
        ),
        ("Name,Amount\nA,10.50\nB,0\n", '[tables.sales.columns.Amount]\nmissing = ["0.00"]', [10.5, None]),
    ],
)
def test_figures_are_known_in_any_spelling(stored, content, mapping, cells):
    assert stored(content, mapping or None).cells("Amount") == cells


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("cp850", ["Jürgen Müller", "Björn Köhler", "Günter Weiß"]),
        ("mac_roman", ["Jürgen Müller", "Björn Köhler", "Günter Weiß"]),
        ("cp1252", ["Jürgen Müller", "Björn Köhler", "Günter Weiß"]),
        ("cp874", ["สมชาย ใจดี", "มานี มีนา"]),
    ],
)
def test_older_code_pages_are_read(stored, encoding, names):
    content = "Name,Age\n" + "".join(f"{name},30\n" for name in names)
    assert stored({"staff.csv": content.encode(encoding)}).cells("Name") == names


def test_a_copy_with_no_header_does_not_show_a_left_out_column(stored):
    rows = "Ann Lee,Ops,asthma\nBob Ray,IT,gout\n"
    files = {"staff.csv": f"Name,Team,Diagnosis\n{rows}", "export.csv": rows}
    with pytest.raises(EveraskError, match="Add the header row") as refusal:
        stored(files, "[tables.staff.columns.Diagnosis]\nleave_out = true\n")
    assert "asthma" not in str(refusal.value)
