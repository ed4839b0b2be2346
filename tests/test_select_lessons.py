"""Learning from queries on tables: picked, rejected, typed, written in SQL, or defined as formulas."""

import json

import pytest
from conftest import labels
from test_large_tables import sampled
from test_lasting_lessons import BOB, NUMBERED, SORTED, STAFF, exported, reload, set_day, sure  # noqa: F401

from everask import EveraskError, Example, Workspace
from everask.answering.replies.conditions import Edit
from everask.answering.replies.select_conditions import conditions_of
from everask.evaluation.scoring import evaluate
from everask.examples import read_examples
from everask.journal import Asked
from everask.query import codec
from everask.query.from_sql import from_sql
from everask.query.relational import Aggregate, Call, Constant, Field, Relative, Row, Select

# ruff: noqa: F811

ORDERS = (
    "Order No,Region,Product,Price,Qty,Order Date/A1,West,Nails,10,3,2025-03-10/A2,West,Glue,25,4,2026-11-05"
    "/A3,East,Nails,12,5,2026-12-20/A4,East,Tape,7,11,2027-01-20/A5,North,Glue,30,7,2026-12-02"
    "/A6,West,Tape,8,2,2026-12-09"
)
WEST, EAST = "takings in the West", "takings in the East"
REVENUE = "select sum(price * qty) from orders"
IN_WEST = f"{REVENUE} where region = 'West'"
BOBS = "select salary from staff where name = 'Bob Ray'"


def select(workspace, sql):
    return from_sql(sql, workspace.answerer.graph.model)


def offer(workspace, question, *sqls):
    """Logs a reply with these candidates, as if a parser had proposed them, and gives its id."""
    answerer, reply = workspace.answerer, f"{len(workspace.journal.questions.texts()):032x}"
    selects = [select(workspace, sql) for sql in sqls]
    stored = [answerer.anchoring.stored(one, [question], answerer.run(one)) for one in selects]
    workspace.journal.questions.record(Asked(reply, question, stored), False, "bo")
    return reply


def confirm(workspace, question, sql):
    return workspace.feedback(offer(workspace, question, sql), 0).outcome


def offered(workspace, question):
    return [{term.label for term in candidate.answers} for candidate in workspace.ask(question).candidates]


def recalled(workspace, question):
    workspace.teacher.learner.catch_up()
    answerer = workspace.answerer
    found = answerer.memory.selects(answerer.analyse(question))
    return [(answerer.run(one.select).rows, one.is_exact) for one in found]


def formulas(workspace, text):
    workspace.teacher.learner.catch_up()
    question = workspace.answerer.analyse(text).question
    return {question.quote(span): formula for span, formula in workspace.answerer.memory.formulas(question)}


def test_a_select_is_stored_whole_and_checked_when_it_comes_from_outside():
    total = Aggregate(
        "sum", (Field("orders", "Qty"),), Call("=", (Field("orders", "Day"), Relative("month", -1)))
    )
    query = Select((Row("orders"),), (total,), limit=3)
    text = codec.dumps(query)
    assert codec.loads(codec.checked(json.loads(text))) == query
    for old, new in (("3", "true"), ('"month"', '"moon"'), ('"Qty"', "NaN"), ("Aggregation", "Aggregate")):
        with pytest.raises(ValueError, match="not a query"):
            codec.checked(json.loads(text.replace(old, new)))


def test_a_picked_select_answers_on_todays_data_until_it_is_forgotten(reload):
    workspace = reload(orders=ORDERS)
    outcome = workspace.feedback(offer(workspace, WEST, REVENUE, IN_WEST), 1).outcome
    assert "West" in outcome.reading
    assert sure(workspace, WEST) == {"146"}
    workspace = reload(orders=ORDERS.replace("West", "WEST") + "/A7,WEST,Tape,4,1,2027-01-01")
    assert sure(workspace, WEST) == {"150"}
    assert workspace.related(EAST) == [WEST]
    workspace.retrain()
    workspace.forget(outcome.lesson.id)
    assert "lesson" not in {candidate.source for candidate in workspace.ask(WEST).candidates}


@pytest.mark.parametrize(
    ("after", "why"),
    [
        ({"staff": STAFF.replace("Bob Ray", "Ed Orr")}, 'no longer has "Bob Ray"'),
        ({"staff": f"{STAFF}/Bob Ray,Sales,1000"}, 'which "Bob Ray"'),
        ({"staff": STAFF.replace("Salary", "Pay")}, 'no longer has "Salary"'),
        ({"people": STAFF}, 'no longer has "staff"'),
        ({"staff": "Name,Salary/Ann Lee,low/Bob Ray,high"}, "another kind"),
    ],
)
def test_a_reply_is_unsure_until_what_the_select_names_is_back(reload, after, why):
    confirm(reload(staff=STAFF), BOB, BOBS)
    workspace = reload(**after)
    assert why in workspace.ask(BOB).reason
    assert why in workspace.history().lessons[0].problem
    assert sure(reload(staff=SORTED), BOB) == {"41000"}


def test_a_key_that_stands_for_a_name_follows_it(reload):
    workspace = reload(staff=NUMBERED)
    confirm(workspace, BOB, 'select salary from staff where "No" = 2')
    confirm(workspace, "pay of number 2", 'select salary from staff where "No" = 2')
    workspace = reload(staff="No,Name,Salary/1,Abe Kim,11000/2,Ann Lee,30000/3,Bob Ray,41000")
    assert sure(workspace, BOB) == {"41000"}
    assert sure(workspace, "pay of number 2") == {"30000"}


def test_a_value_that_the_data_never_had_is_not_missed(reload):
    confirm(reload(staff=STAFF), "How many artists?", "select count(*) from staff where team = 'Art'")
    assert sure(reload(staff=SORTED), "How many artists?") == {"0"}


def test_a_rejection_rules_out_a_selects_answer_and_not_its_correction(reload):
    workspace = reload(staff=STAFF)
    receipt = workspace.feedback(offer(workspace, BOB, BOBS))
    assert receipt.outcome.problem is None
    assert {"40000"} not in offered(workspace, BOB)
    assert [entry.state for entry in workspace.teacher.open_questions.listed()] == ["rejected"]
    assert {"40000"} not in offered(reload(staff=f"{STAFF}/Di Poe,Art,1"), BOB)
    reply = reload(staff=SORTED).ask(BOB)
    assert labels(reply) == {"41000"}
    assert "has changed since" in reply.reason


def test_waiting_corrections_and_follow_ups_outlast_a_reload(reload, monkeypatch):
    workspace = reload(staff=STAFF)
    waiting = workspace.journal.suggestions.add(
        workspace.teacher.lesson_from(offer(workspace, "Bob's whack", BOBS), 0, None, "bo")
    )
    sql = "select name from staff order by salary limit 1"
    lowest = offer(workspace, "Who has the lowest salary?", sql)
    assert sure(workspace, "What is his salary?", after=lowest) == {"20000"}
    received, follow_up = [], workspace.answerer.follow_up
    monkeypatch.setattr(
        workspace.answerer, "follow_up", lambda *given: received.append(given) or follow_up(*given)
    )
    workspace.ask("and the highest?", after=lowest)
    assert received[0][2] == select(workspace, sql)
    workspace = reload(staff=f"{SORTED}/Di Poe,Art,1000")
    workspace.teacher.approve(waiting)
    assert sure(workspace, "Bob's whack") == {"41000"}
    assert sure(workspace, "What is his salary?", after=lowest) == {"21000"}


def test_an_export_carries_selects_and_their_dates_move(reload, set_day, tmp_path):
    set_day("2027-01-05")
    workspace = reload(orders=ORDERS)
    december = """ where "Order Date" >= '2026-12-01' and "Order Date" < '2027-01-01'"""
    confirm(workspace, WEST, IN_WEST)
    workspace.teach(
        [Example(f"takings {said}", sql=REVENUE + december) for said in ("last month", "of 2026-12")]
    )
    workspace.feedback(offer(workspace, "takings of all time", REVENUE))
    workspace.define("revenue", "sum(price * qty)")
    other = reload("other", orders=ORDERS)
    outcomes = other.teach(exported(workspace, tmp_path / "lessons.jsonl"))
    assert [(o.lesson.kind, o.problem) for o in outcomes] == [
        (kind, None) for kind in ("picked", "example", "example", "rejected", "defined")
    ]
    assert sure(other, "takings last month") == {"286"}
    set_day("2027-02-10")
    assert sure(other, "takings last month") == {"77"}
    assert sure(other, "takings of 2026-12") == {"286"}
    assert sure(other, EAST) == {"137"}
    assert formulas(other, "revenue") == formulas(workspace, "revenue") != {}


def test_a_select_is_withheld_with_its_column(tmp_path):
    def load(leave_out):
        (tmp_path / "staff.csv").write_text(STAFF.replace("/", "\n"))
        (tmp_path / "m.toml").write_text(
            f"[tables.staff.columns.Salary]\nleave_out = {json.dumps(leave_out)}\n"
        )
        return Workspace.create(tmp_path / "w", tmp_path / "staff.csv", mapping=tmp_path / "m.toml")

    with load(False) as workspace:
        confirm(workspace, "Bob Ray's whack", BOBS)
        workspace.define("the bill", "sum(salary * 1.2)")
        workspace.teach([Example("odd one", sql="select count(*) + 40000 from staff")])
        workspace.teach([Example("heads", sql="select count(*) from staff")])
        workspace.journal.suggestions.add(
            workspace.teacher.lesson_from(offer(workspace, "q", BOBS), 0, None, "bo")
        )
    with load(True) as workspace:
        workspace.teach([Example("who is it", sql="select name from staff where salary = 20000")])
        assert workspace.withheld()[:2] == (4, 1)
        assert [example.question for example in workspace.export()] == ["heads"]
        assert "withheld" in workspace.ask("Bob Ray's whack").reason
        assert "withheld" in workspace.ask("What is the bill?").reason
        assert not recalled(workspace, "Cy Fox's whack")
        assert not formulas(workspace, "the bill")
    with load(False) as workspace:
        assert sure(workspace, "Cy Fox's whack") == {"20000"}
        assert sure(workspace, "who is it") == {"Cy Fox"}


@pytest.mark.parametrize(
    ("question", "where", "others"),
    [
        (WEST, "region = 'West'", {"Takings in the east?": "137", "takings in North": "210"}),
        ("West的进账是多少", "region = 'West'", {"East的进账是多少？": "137"}),
        ("takings where qty is over 4", "qty > 4", {"takings where qty is more than 6": "287"}),
        ("takings in 2025", 'year("Order Date") = 2025', {"takings in 2026": "386"}),
        (
            "takings on Glue in November 2026",
            """product = 'Glue' and "Order Date" between '2026-11-01' and '2026-11-30'""",
            {"takings on Nails in 2025": "30", "takings on Tape in Q4 2026": "16"},
        ),
        ("takings on things like ail", "product like '%ail%'", {"takings on things like lu": "310"}),
    ],
)
def test_the_same_wording_takes_other_constants(reload, question, where, others):
    workspace = reload(orders=ORDERS)
    confirm(workspace, question, f"{REVENUE} where {where}")
    assert {other: sure(workspace, other) for other in others} == {q: {a} for q, a in others.items()}
    assert workspace.ask(next(iter(others))).candidates[0].source == "template"
    assert len(workspace.history().templates) == 1


def test_a_limit_and_the_period_before_are_slots(reload):
    workspace = reload(orders=ORDERS)
    ranked = "select product from orders group by 1 order by sum(price * qty) desc limit 3"
    confirm(workspace, "top 3 earners", ranked)
    assert sure(workspace, "top 2 earners") == {"Glue", "Tape"}
    year = 'sum(case when year("Order Date") = {} then price * qty end)'.format
    confirm(workspace, "lift in 2026", f"select {year(2026)} - {year(2025)} from orders")
    assert sure(workspace, "lift in 2027") == {"-309"}
    confirm(workspace, "leap in 2027", f"select {year(2027)} - {year(2025)} from orders")
    assert not any(is_exact for _, is_exact in recalled(workspace, "leap in 2026"))


def test_what_only_resembles_a_lesson_is_proposed_but_does_not_lead(reload):
    workspace = reload(orders=ORDERS)
    confirm(workspace, WEST, IN_WEST)
    confirm(workspace, "takings where qty is over 4", f"{REVENUE} where qty > 4")
    assert recalled(workspace, EAST)[0] == (((137,),), True)
    assert recalled(workspace, "what were our takings in the East")[0] == (((137,),), False)
    assert recalled(workspace, "takings in Glue")[0] == (((310,),), False)
    for other in (
        "takings where qty is under 4",
        "takings not in the East",
        f"{EAST} in 2026",
        "takings in Mars",
    ):
        assert not any(is_exact for _, is_exact in recalled(workspace, other)), other


def test_a_rejection_or_another_answer_counts_against_a_template(reload):
    workspace = reload(orders=ORDERS)
    confirm(workspace, WEST, IN_WEST)
    rejection = workspace.feedback(workspace.ask(EAST).id)
    assert {"137"} not in offered(workspace, EAST)
    assert workspace.ask("takings in the North").candidates[0].source != "template"
    workspace.forget(rejection.lesson.id)
    assert sure(workspace, "takings in the North") == {"210"}
    confirm(workspace, EAST, "select sum(price * qty) / 2 from orders where region = 'East'")
    assert sure(workspace, "takings in the North") == {"105"}
    assert sure(workspace, WEST) == {"146"}


def test_an_edit_is_a_template_unless_it_goes_against_the_words(reload):
    def edit(question, sql, word, to):
        conditions = conditions_of(select(workspace, sql), workspace.answerer, workspace.answerer.language)
        index = [word in conditions.text(condition) for condition in conditions.all].index(True)
        workspace.feedback(offer(workspace, question, sql), 0, edit=Edit(index, to))

    workspace = reload(orders=ORDERS)
    edit(WEST, f"{IN_WEST} and product = 'Glue'", "Glue", None)
    assert sure(workspace, EAST) == {"137"}
    edit("haul in the West in 2025", f'{IN_WEST} and year("Order Date") = 2025', "2025", "2026")
    assert sure(workspace, "haul in the West in 2025") == {"116"}
    assert not any(is_exact for _, is_exact in recalled(workspace, "haul in the East in 2025"))


def test_the_rule_search_learns_words_from_a_select(reload):
    workspace = reload(staff=STAFF)
    assert confirm(workspace, "What does Bob Ray take home?", BOBS).phrases
    assert workspace.history().lexicon
    assert labels(workspace.ask("How much does Cy Fox take home?")) == {"20000"}
    # Its answer is also the one with the lowest salary, which must not become the meaning of "terse".
    assert not confirm(
        workspace, "Which of the staff is terse?", "select name from staff where name like 'C%'"
    ).phrases


def test_a_typed_answer_is_explained_by_a_select(reload):
    workspace = reload(orders=ORDERS)
    workspace.feedback(offer(workspace, WEST, REVENUE, IN_WEST), answers=["146"])
    (outcome,) = workspace.teach([Example("what were our takings in the East", ["137"])])
    assert "East" in outcome.reading
    workspace = reload(orders=ORDERS.replace("Nails,1", "Nails,2"))
    assert sure(workspace, WEST) == {"176"}
    assert sure(workspace, "what were our takings in the East") == {"187"}
    assert sure(workspace, "what were our takings in the North") == {"210"}


def test_it_learns_from_its_own_selects_and_retrains(reload):
    workspace = reload(staff=STAFF)
    for name in ("Ann Lee", "Bob Ray", "Cy Fox"):
        confirm(workspace, f"Where does {name} sit?", f"select team from staff where name = '{name}'")
        confirm(workspace, f"double pay of {name}", f"select 2 * salary from staff where name = '{name}'")
    workspace.retrain()
    workspace = reload(staff=f"{STAFF}/Di Poe,Art,1000")
    workspace.teacher.learns_from_itself = True
    assert sure(workspace, "double pay of Di Poe") == sure(workspace, "double pay of Di Poe") == {"2000"}
    assert workspace.history().lessons[-1].lesson.kind == "own"
    assert workspace.teacher.activity()[-1].lessons == 7


def test_a_question_file_may_give_sql(reload, tmp_path, everask):
    workspace = reload(orders=ORDERS)
    rows = [f'{WEST},"{IN_WEST}"', "wipe,delete from orders", "peek,select * from read_csv('orders.csv')"]
    (tmp_path / "q.csv").write_text("\n".join(["question,sql", *rows]))
    taught = json.loads(everask("teach", "q.csv", "-w", "w", "--json"))
    problems = [outcome["problem"].lower() for outcome in taught["unexplained"]]
    assert len(problems) == 2
    assert "delete" in problems[0]
    assert "read_csv" in problems[1]
    assert sure(workspace, WEST) == {"146"}
    assert workspace.export()[0].sql == IN_WEST
    assert evaluate(workspace, read_examples(tmp_path / "q.csv")[:1])["exact"] == 100


def test_a_term_may_be_a_formula_or_a_condition(reload):
    workspace = reload(orders=ORDERS)
    price, qty, region = (Field("orders", column) for column in ("Price", "Qty", "Region"))
    revenue = workspace.define("revenue", "sum(price * qty)")
    assert "West" in workspace.define("home orders", "region = 'West'").reading
    assert formulas(workspace, "revenue of home orders") == {
        "revenue": Aggregate("sum", (Call("*", (price, qty)),)),
        "home orders": Call("=", (region, Constant("West"))),
    }
    assert [outcome.lesson.answers for outcome in workspace.history().lessons] == [
        ["sum(price * qty)"],
        ["region = 'West'"],
    ]
    with pytest.raises(EveraskError, match="cost"):
        workspace.define("margin", "sum(price - cost)")
    workspace.forget(revenue.lesson.id)
    assert not formulas(workspace, "revenue")
    workspace = reload(orders=ORDERS.replace("West", "South"))
    assert not formulas(workspace, "home orders")
    assert 'no longer has "West"' in workspace.ask("How many home orders?").reason


def test_plain_words_and_nicknames_are_formulas_too(reload):
    workspace = reload(staff=STAFF, orders=ORDERS)
    for term, meaning in {
        "the boss": "Bob Ray",
        "sunset": "West",
        "big earners": "staff whose salary is over 25000",
        "fresh orders": "orders in the past 30 days",
    }.items():
        workspace.define(term, meaning)
    assert formulas(workspace, "the boss, sunset, big earners and fresh orders") == {
        "the boss": Call("=", (Field("staff", "Name"), Constant("Bob Ray"))),
        "sunset": Call("=", (Field("orders", "Region"), Constant("West"))),
        "big earners": Call(">", (Field("staff", "Salary"), Constant(25000))),
        "fresh orders": Call(
            "between", (Field("orders", "Order Date"), Relative("day", -30), Relative("day"))
        ),
    }
    confirm(workspace, EAST, f"{REVENUE} where region = 'East'")
    assert sure(workspace, "takings in sunset") == {"146"}


def test_the_server_takes_sql_and_keeps_none_if_one_is_refused(reload, tmp_path, serve):
    reload(orders=ORDERS).close()
    client, good = serve(tmp_path / "w"), {"question": WEST, "sql": IN_WEST}
    refused = client.post("/api/lessons", json=[good, {"question": "wipe", "sql": "delete from orders"}])
    assert "delete" in refused.json()["error"].lower()
    assert client.get("/api/lessons").json() == []
    assert client.post("/api/lessons", json=[good]).json()[0]["sql"] == IN_WEST


def test_an_export_serves_a_renamed_table_by_its_answers(reload, tmp_path):
    workspace = reload(staff=STAFF)
    confirm(workspace, "What does Bob Ray take home?", BOBS)
    other = reload("other", people=STAFF)
    other.teach(exported(workspace, tmp_path / "lessons.jsonl"))
    assert sure(other, "What does Bob Ray take home?") == {"40000"}


def test_a_name_in_two_columns_and_a_row_by_its_name_are_followed(reload):
    staff = "First Name,Last Name,Salary/Ann,Lee,30000/Bob,Ray,40000/Bob,Fox,20000"
    workspace = reload(staff=staff)
    sql = """select 2 * salary from staff where "First Name" = 'Bob' and "Last Name" = 'Ray'"""
    confirm(workspace, "double pay of Bob Ray", sql)
    by_row = Select(
        measures=(Field("staff", "Salary"),), where=Call("=", (Row("staff"), Constant("Bob Ray")))
    )
    workspace.teach([Example("whack of Bob Ray", queries=[codec.dumps(by_row)])])
    assert sure(workspace, "double pay of Ann Lee") == {"60000"}
    assert sure(workspace, "whack of Bob Fox") == {"20000"}
    workspace = reload(staff=f"{staff}/Bob,Ray,1")
    assert 'which "Bob Ray"' in workspace.ask("double pay of Bob Ray").reason
    assert 'which "Bob Ray"' in workspace.ask("whack of Bob Ray").reason


def test_a_template_takes_a_value_that_is_outside_a_large_tables_sample(reload):
    rows = "".join(f"/A{n},{'West' if n % 2 else 'East'},Part {n % 90}x,2,{n},2026-01-01" for n in range(300))
    with sampled():
        workspace = reload(orders=ORDERS.partition("/")[0] + rows)
    assert workspace.answerer.graph.is_searched_roughly
    confirm(workspace, "takings on Part 1x", f"{REVENUE} where product = 'Part 1x'")
    assert sure(workspace, "takings on Part 77x") == {str(2 * (77 + 167 + 257))}
    assert recalled(workspace, "takings on West")[0] == (((45_000,),), False)
