"""Questions over tables as people keep them: the right answer, or a reply that says what is in doubt."""

import datetime

import pytest
from conftest import labels
from tabular import workbook, write

from everask import EveraskError, Workspace


@pytest.fixture
def ask(tmp_path):
    def ask(name, content, question, mapping=None):
        files = content if name is None else {name: content}
        files = {n: c.replace(" | ", "\n") + "\n" if isinstance(c, str) else c for n, c in files.items()}
        corrections = write(tmp_path, {"corrections.toml": mapping})[0] if mapping else None
        with Workspace.create(
            tmp_path / "workspace", write(tmp_path, files), mapping=corrections
        ) as workspace:
            return workspace.ask(question)

    return ask


def merged_shipping():
    book = workbook(
        {"Sheet1": [["Order", "Item", "Shipping"], ["A1", "a", 10], [None, "b"], ["A2", "c", 12]]}
    )
    book.active.merge_cells("A2:A3")
    book.active.merge_cells("C2:C3")
    return book


def hours(count):
    return datetime.timedelta(hours=count), "[h]:mm"


SPLIT = {"Jan.csv": "Customer,Product,Amount | Acme,Bolt,100 | Birch,Nut,200 | Acme,Nut,50"}
SPLIT |= {"Feb.csv": "Customer,Product,Amount | Acme,Bolt,10 | Cedar,Nut,20 | Birch,Bolt,30"}
MARGINS = {
    "Sheet1": [["Product", "Margin"], ["Bolt", (0.22, "0%")], ["Nut", (0.1, "0%")], ["Pin", (0.3, "0%")]]
}
TASKS = {"Sheet1": [["Task", "Duration"], ["Saw", hours(9)], ["Drill", hours(26)], ["Sand", hours(10)]]}
GRADES = "Name,Grade | Ann Lee,A+ | Bob Ray,A- | Cy Fox,A"
SKILLS = "Name,Language | Ann Lee,C# | Bob Ray,C | Cy Fox,C++"
LINES = "Order ID,Product,Amount | 1001,Bolt,10 | 1001,Nut,5 | 1002,Bolt,7 | 1003,Nut,1 | 1003,Screw,2"
NUMBERED = (
    "Row ID,Order Date,Region,Sales | 2019,2019-03-01,South,900 | "
    "2020,2019-05-01,West,600 | 2021,2020-02-01,West,40 | 2022,2020-06-01,South,5"
)
PROJECTS = "Project,Budget ($m) | Bridge,15 | Road,0.4 | Depot,2"
EXPENSES = "Expense,Person,Amount,Currency | E1,Ana,100,USD | E2,Ana,9000,JPY | E3,Bo,200,USD"
BALANCES = (
    "Account,Date,Balance | Savings,2024-01-31,100 | Savings,2024-02-29,150 | "
    "Travel,2024-01-31,40 | Travel,2024-02-29,30"
)
DEALS = (
    "Deal,Owner,Value | Alder,Ann,100 | Birch,Ann,200 | Cedar,Bob,350 | Dogwood,Bob,about 900 | Elm,Ann,50"
)
RATES = (
    "Campaign,Channel,Visits,Signups,Conversion rate | Spring,Email,1000,20,2% | "
    "Summer,Email,50,4,8% | Fall,Web,200,20,10%"
)
CROSS = "Product,Jan,Feb,Mar | Bolt,10,20,30 | Nut,1,2,3 | Screw,100,5,5"


@pytest.mark.parametrize(
    ("name", "content", "question", "answers"),
    [
        (None, SPLIT, "total amount for Acme", "160"),
        (None, SPLIT, "total amount in February", "60"),
        (
            "sales.csv",
            (
                "Region,Product,Amount | North,Bolt,100 | North,Nut,200 | North Total,,300 | "
                "South,Nut,30 | South Total,,30"
            ),
            "What is the total amount?",
            "330",
        ),
        ("products.xlsx", MARGINS, "Which products have a margin over 20%?", "Bolt|Pin"),
        (
            "products.csv",
            "Product,Margin | Mug,0.22 | Cap,0.08 | Pen,0.45",
            "products with a margin over 30%",
            "Pen",
        ),
        (
            "payments.csv",
            'Payment ID,Amount | P1," $ 1,100.00 " | P2," $ (400.00)" | P3," $ -   "',
            "total amount",
            "700",
        ),
        (
            "reps.csv",
            "Name,Sales to Date | Ann Lee,45000 | Bob Ray,12000",
            "sales to date of Ann Lee",
            "45000",
        ),
        ("students.csv", GRADES, "Who has grade A+?", "Ann Lee"),
        ("students.csv", GRADES, "Who has grade A-?", "Bob Ray"),
        ("students.csv", GRADES, "Who has grade A?", "Cy Fox"),
        ("developers.csv", SKILLS, "developers whose language is c#", "Ann Lee"),
        ("developers.csv", SKILLS, "Which developers use C?", "Bob Ray"),
        (
            "calls.csv",
            "Call ID,Started | C1,2024-03-01T23:30:00-08:00 | C2,2024-03-02T01:00:00+09:00",
            "Which call started first?",
            "C2",
        ),
        (
            "staff.csv",
            "Name,Salary | Ann Lee,30000 | Bob Ray,40000 | , | Team,Budget | Ops,900000",
            "What is the total salary?",
            "70000",
        ),
        (
            "deals.csv",
            "Deal,Value | Alder,100 | Cedar,300 | Dogwood,1.2M | Elm,50",
            "Which deal has the highest value?",
            "Dogwood",
        ),
        ("deals.csv", DEALS, "total value for Ann", "350"),
        ("deals.csv", DEALS, "Who is the owner of Dogwood?", "Bob"),
        ("orders.xlsx", merged_shipping(), "total shipping", "22"),
        (
            "members.csv",
            "Name,Date of Birth | Ann Lee,14/03/45 | Bob Ray,21/07/80 | Dee Orr,15/05/99",
            "Who is the youngest member?",
            "Dee Orr",
        ),
        ("orders.csv", LINES, "How many orders are there?", "3"),
        ("orders.csv", LINES, "total amount of order 1001", "15"),
        ("orders.csv", "Order ID,Item,Shipping | A1,a,4 | A1,b,4 | A2,a,6", "total shipping", "10"),
        ("orders.csv", NUMBERED, "sales in 2020", "45"),
        (
            "sales.csv",
            "Region,Product,Amount | North,Bolt,100 | ,Nut,200 | ,Screw,5 | South,Bolt,10 | ,Nut,20",
            "total amount for North",
            "305",
        ),
        (
            "staff.csv",
            "Name,Region | Ann Lee,NA | Bob Ray,EMEA | Cy Fox,APAC | Dee Orr,NA",
            "How many regions are there?",
            "3",
        ),
        ("parts.csv", "Part,Price | Pipe,1.250 € | Bolt,3.500 € | Nut,900 €", "total price", "5650"),
        (
            "staff.csv",
            "Name,City\nŁukasz Żak,Łódź\nJiří Dvořák,Plzeň\n".encode("cp1250"),
            "List the staff",
            "Łukasz Żak|Jiří Dvořák",
        ),
        ("tasks.xlsx", TASKS, "Which task has the longest duration?", "Drill"),
        ("tasks.xlsx", TASKS, "tasks with a duration over 24 hours", "Drill"),
        ("sales.csv", CROSS, "total sales in March", "38"),
        ("projects.csv", PROJECTS, "projects with a budget over 500k", "Bridge|Depot"),
        ("projects.csv", PROJECTS, "projects with a budget over $5m", "Bridge"),
        ("projects.csv", PROJECTS, "projects with a budget over 5", "Bridge"),
        (
            "项目.csv",
            "项目名称,投资额（万元） | 东湖桥,15000 | 西山路,800 | 北岭园,50",
            "投资额低于100万元的项目",
            "北岭园",
        ),
        ("expenses.csv", EXPENSES, "expenses with an amount over $150", "E3"),
        ("expenses.csv", EXPENSES, "total amount in USD", "300"),
        ("suppliers.csv", "Supplier,Amount | Shell,100 | Total,80 | BP,45", "total amount", "225"),
        ("releases.csv", "Name,Version,Bugs | Ash,1.1,3 | Elm,1.10,9", "total bugs for version 1.1", "3"),
        (
            "orders.csv",
            "Name,Status,Item | #11,paid,Mug | #11,,Cap | #12,open,Cap | #13,paid,Mug",
            "How many orders are paid?",
            "2",
        ),
        (
            "projects.csv",
            "Project,Project Budget,Task | Ash,50,Plan | Ash,50,Build | Elm,80,Plan",
            "total project budget",
            "130",
        ),
        ("timesheet.csv", "Name,Hours | Ann,8:30 | Bob,4:00", "Who has hours over 5?", "Ann"),
        (
            "sales.csv",
            "Customer,Amount | Customer 5,1 | Customer 6,9 | Customer 6,2",
            "top 5 customers by total amount",
            "Customer 5|Customer 6",
        ),
        ("orders.csv", LINES, "Which order has the highest amount?", "1001"),
        ("orders.csv", LINES, "orders with an amount over 12", "1001"),
        (
            "sales.csv",
            "Region,Sales | South,900 | West,600 | West,500",
            "Which region has the highest sales?",
            "West",
        ),
        (
            "订单.csv",
            "订单号,日期,金额 | D1,2024-03-05,2 | D2,2024-03-11,4 | D3,2024-04-01,8",
            "2024年3月上旬的总金额",
            "2",
        ),
        ("balances.csv", BALANCES, "total balance on 2024-02-29", "180"),
        ("balances.csv", BALANCES, "What is the total balance?", "180"),
        ("campaigns.csv", RATES, "average conversion rate", "3.52"),
        ("sales.csv", "Sale,Amount | a,90071992547.93 | b,0.01", "total amount", "90071992547.94"),
    ],
)
def test_the_answer_is_right_and_the_data_casts_no_doubt(ask, name, content, question, answers):
    reply = ask(name, content, question)
    assert labels(reply) == set(answers.split("|"))
    assert "mapping.toml" not in (reply.reason or "")


SHOPS = "Shop,Revenue,,Cost, | ,Plan,Actual,Plan,Actual | Alder,100,150,60,70 | Birch,200,120,90,95"
FORMULAS = {"Sheet1": [["Order", "Qty", "Amount"], ["A1", 2, 5], ["A2", 3, "=B3*7"]]}
ALL_FORMULAS = {"Sheet1": [["Order", "Qty", "Amount"], ["A1", 2, "=B2*7"], ["A2", 3, "=B3*7"]]}
SHARED_KEY = {"customers.csv": "Customer ID,Name | 1,Acme | 2,Birch | 2,Cedar | 3,Delta"}
SHARED_KEY |= {"orders.csv": "Order No,Customer ID,Amount | A1,1,100 | A2,2,200 | A3,3,50"}


@pytest.mark.parametrize(
    ("name", "content", "question", "reason"),
    [
        ("deals.csv", DEALS, "total value", 'left out: 1, such as "about 900"'),
        ("deals.csv", DEALS, "Which deal has the highest value?", "[tables.deals.columns.Value] type ="),
        ("expenses.csv", EXPENSES, "What is the total amount?", "differ in Currency"),
        ("expenses.csv", EXPENSES, "Which expense has the highest amount?", "differ in Currency"),
        (
            "invoices.csv",
            "Invoice,Amount | I-1,$100 | I-2,¥20000 | I-3,€900",
            "total amount",
            "differ in Amount currency",
        ),
        ("staff.csv", "Name,Age | Ann,30 | Bob,45", "total age", "whose total means nothing"),
        ("orders.xlsx", FORMULAS, "total amount", "no saved value"),
        ("orders.xlsx", ALL_FORMULAS, "total amount", "no saved value"),
        (None, SHARED_KEY, "Which customers have no orders?", "share a key"),
        (
            "orders.csv",
            b"Order No,Amount,Status\nA1,100,Open\nA2,200,Open\nA3,5",
            "total amount",
            "cut off in row 4",
        ),
        ("sales.csv", "Name,Amount | Ann,10 | Bob,20 | Cy,40 | Dee,70", "total amount", "totals = true"),
        ("销售.csv", "姓名,金额 | 王强,10 | 李梅,20 | 赵敏,45 | 林峰,大约9", "总金额是多少", "无法读取"),
        ("shops.csv", SHOPS, "What is the cost of Alder?", ""),
    ],
)
def test_doubt_reaches_the_answer(ask, name, content, question, reason):
    reply = ask(name, content, question)
    assert not reply.confident
    assert reason in reply.reason


def test_no_column_stands_in_for_one_that_is_left_out(ask):
    staff = "Name,Salary,Wage bonus | Ann Lee,30000,500 | Bob Ray,40000,700"
    reply = ask("staff.csv", staff, "salary of Ann Lee", "[tables.staff.columns.Salary]\nleave_out = true")
    assert not reply.confident
    assert "30000" not in str(reply.as_json())


@pytest.mark.parametrize(
    ("name", "content", "question", "answer"),
    [
        ("orders.csv", LINES.replace("Order ID", "PO #"), "How many orders are there?", "3"),
        ("订单.csv", "订单号,商品,金额 | A1,杯,5 | A1,帽,7 | A2,杯,5", "有多少订单？", "2"),
        ("students.csv", GRADES.replace("A+", "A*"), "Who has grade A*?", "Ann Lee"),
        (
            "sales.csv",
            "Region,Shop,Amount | North,Alder,10 | As above,Birch,25 | South,Elm,4",
            "total amount for North",
            "35",
        ),
        (
            "reps.csv",
            "Rep,Balance at date | Ann Lee,45001 | Bob Ray,44101",
            "balance at date of Ann Lee",
            "45001",
        ),
        (
            "country.csv",
            "Name,LocalName | Finland,Suomi | Estonia,Eesti",
            "How many countries are there?",
            "2",
        ),
    ],
)
def test_headers_and_marks_keep_their_meaning(ask, name, content, question, answer):
    reply = ask(name, content, question)
    assert reply.confident and labels(reply) == {answer}


def dollars(amount, locale):
    return amount, f"[$$-{locale}]#,##0"


@pytest.mark.parametrize(
    ("name", "content", "question", "cause"),
    [
        ("sales.csv", "Customer,Amount,Paid in | Acme,100,Euro | Birch,9000,Yen", "total amount", "Paid in"),
        (
            "staff.csv",
            "Name,Salary,Paid per | Ann Lee,30000,year | Bob Ray,15,hour",
            "average salary",
            "Paid per",
        ),
        (
            "sales.xlsx",
            {"Sheet1": [["Customer", "Amount"], ["Acme", dollars(5, "409")], ["Elm", dollars(9, "C09")]]},
            "total amount",
            "currency",
        ),
        ("parts.csv", "Part,Price (EUR) | Bolt,1.250 | Nut,3.500 | Cap,900", "total price", "1250"),
        ("members.csv", "Name,Naskiĝo | Ann Lee,15.03.45 | Bob Ray,20.06.88", "Naskiĝo of Ann Lee", "1945"),
        (
            "calls.csv",
            "Call,Started,Time zone | C1,2024-03-01 23:30,America/Los_Angeles | C2,2024-03-02 01:00,Asia/Tokyo",
            "Which call started first?",
            "Time zone",
        ),
        (
            "orders.csv",
            b"Customer,Date\nAcme,2024-01-15\nElm,2024-01-16\nCedar,2024-01-1",
            "date of Cedar",
            "cut off",
        ),
    ],
)
def test_what_the_cells_leave_open_is_named(ask, name, content, question, cause):
    reply = ask(name, content, question)
    assert not reply.confident and cause in reply.reason


def test_a_workspace_path_that_cannot_hold_tables_is_refused(tmp_path):
    with pytest.raises(EveraskError, match="Choose another workspace"):
        Workspace.create(tmp_path / "why?", write(tmp_path, {"sales.csv": "Item,Amount\nBolt,1\n"}))


def test_rows_without_names_still_give_a_first_question(tmp_path):
    files = write(tmp_path, {"orders.csv": "Date,Amount\n2024-01-05,10\n2024-01-05,25\n"})
    with Workspace.create(tmp_path / "workspace", files) as workspace:
        assert "How many orders are there?" in workspace.summary().questions
