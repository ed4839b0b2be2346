"""Asking what one word means, and remembering the answer."""

import shutil

import pytest
from conftest import ask_on, labels
from playwright.sync_api import expect
from tabular import write

from everask import EveraskError, Workspace
from everask.answering.ranking.clarification import doubt_among, label_of
from everask.journal.tokens import Role

# The two amounts have like names and like figures, so nothing speaks for either.
FIRST = [100 + 10 * at for at in range(12)]
SECOND = [figure + 1 for figure in reversed(FIRST)]
REGIONS = ["North"] * 4 + ["South"] * 4 + ["West"] * 4
QUESTION = "total revenue by region"


def _sheet(header):
    rows = (
        f"J{at + 10},2024-{at + 1:02}-05,2024-{at + 1:02}-20,{region},{('Open', 'Held', 'Paid')[at % 3]},{x},{y}"
        for at, (region, x, y) in enumerate(zip(REGIONS, FIRST, SECOND, strict=True))
    )
    return "\n".join([header, *rows, ""])


def _created(folder, name, text):
    return Workspace.create(folder / "workspace", write(folder, {name: text}))


@pytest.fixture(scope="module")
def jobs(tmp_path_factory):
    text = _sheet("Job,Order Date,Ship Date,Region,Status,Amount X,Amount Y")
    with _created(tmp_path_factory.mktemp("jobs"), "jobs.csv", text) as workspace:
        yield workspace


@pytest.fixture
def folder(jobs, tmp_path):
    return shutil.copytree(jobs.path, tmp_path / "jobs", ignore=shutil.ignore_patterns("journal.*"))


def doubt(workspace, question, *readings):
    """Each reading is the SQL after `select`, with @ for the table."""
    queries = [workspace.query(f"select {sql}".replace("@", "from jobs")).query for sql in readings]
    scene = workspace.answerer.parsed(workspace.answerer.analyse(question)).scene
    found = doubt_among(queries, scene)
    return found and (found.term, {at: label_of(meaning, scene) for at, meaning in found.meanings.items()})


X, Y = (f'sum("Amount {letter}") @' for letter in "XY")
BY_X, BY_Y = (f"Region, {total} group by 1" for total in (X, Y))
AMOUNTS = {0: "amount x", 1: "amount y"}


def monthly(date, total):
    return f"""date_trunc('month', "{date} Date"), {total} group by 1"""


@pytest.mark.parametrize(
    ("question", "readings", "expected"),
    [
        (QUESTION, [BY_X, BY_Y], ("revenue", AMOUNTS)),
        ("各地区的营收", [BY_X, BY_Y], ("营收", AMOUNTS)),
        (QUESTION, [BY_X, X, BY_Y], ("revenue", {0: "amount x", 2: "amount y"})),
        (
            "net revenue by month",
            [monthly("Order", X), monthly("Ship", X), monthly("Order", Y)],
            ("net revenue", {0: "amount x", 2: "amount y"}),
        ),
        (
            "throughput by region",
            ["Region, count(*) @ group by 1", BY_Y],
            ("throughput", {0: "number of jobs", 1: "total amount y"}),
        ),
        (
            "how many jobs are stuck",
            ["count(*) @ where Status = 'Held'", "count(*) @ where Status = 'Open'"],
            ("stuck", {0: "status is Held", 1: "status is Open"}),
        ),
    ],
)
def test_the_word_that_readings_differ_about_is_found(jobs, question, readings, expected):
    assert doubt(jobs, question, *readings) == expected


@pytest.mark.parametrize(
    ("question", "readings"),
    [
        ("how much in all by region", [BY_X, BY_Y]),
        ("Amount X by region", [BY_X, BY_Y]),
        ("overall Amount Y of our ventures", [X, Y]),
        ("revenue from gadgets", [X, Y]),
        (QUESTION, [BY_X, BY_X.replace("sum", "avg")]),
        (QUESTION, [BY_X, f"Status, {Y} group by 1"]),
        (QUESTION, [BY_X]),
        ("revenue by month", [monthly("Order", X), monthly("Ship", X)]),
        ("how many open ventures", ["count(*) @ where Status = 'Open'", "count(*) @ where Status = 'Held'"]),
    ],
)
def test_nothing_is_asked_unless_one_unknown_word_is_the_doubt(jobs, question, readings):
    assert doubt(jobs, question, *readings) is None


def choice_of(reply, label):
    return next(choice.candidate for choice in reply.clarification.choices if choice.label == label)


def test_the_answer_is_a_term_that_serves_other_questions_until_it_is_undone(folder):
    with Workspace.open(folder) as workspace:
        reply = workspace.ask(QUESTION)
        assert (reply.confident, reply.clarification.term) == (False, "revenue")
        assert "<b>" + reply.clarification.question.replace('"', "&quot;") in reply._repr_html_()
        with pytest.raises(EveraskError, match='not among the choices for "revenue"'):
            workspace.clarify(reply.id, 9)
        assert not workspace.history().lessons

        receipt = workspace.clarify(reply.id, choice := choice_of(reply, "amount y"))
        assert receipt.second_round.confident
        assert receipt.second_round.candidates[0].answers == reply.candidates[choice].answers
        later = workspace.ask("which region has the lowest revenue?")
        assert (later.confident, later.clarification, labels(later)) == (True, None, {"West"})
        assert ("revenue", "property", "amount y") in later.candidates[0].marks
        with pytest.raises(EveraskError, match="in doubt now"):
            workspace.clarify(reply.id, choice)

        (taught,) = workspace.history().lessons
        assert (taught.lesson.kind, taught.lesson.question, taught.reading) == (
            "defined",
            "revenue",
            "Amount y",
        )
        workspace.forget(taught.lesson.id)
        assert workspace.ask(QUESTION).clarification


def test_in_chinese_and_not_inside_a_longer_name(tmp_path):
    with _created(
        tmp_path, "工单.csv", _sheet("单号,下单日期,发货日期,地区,状态,甲方金额,乙方金额")
    ) as workspace:
        reply = workspace.ask("各地区的平均业绩")
        assert reply.clarification.question.startswith("“业绩”")
        workspace.clarify(reply.id, choice_of(reply, "乙方金额"))
        assert labels(workspace.ask("业绩最高的地区")) == {"North"}

        workspace.define("金额", '"乙方金额"')
        best = workspace.ask("甲方金额最高的地区").candidates[0]
        assert [answer.label for answer in best.answers] == ["West"]
        assert {mark.meaning for mark in best.marks if "金额" in mark.text} == {"甲方金额"}


def test_what_was_assumed_is_in_the_reading_and_its_highlights(jobs, tmp_path):
    best = jobs.ask("total revenue in 2024").candidates[0]
    amount = best.query.measures[0].arguments[0].column.lower()
    assert best.reading == f"Total {amount} · order date in 2024"
    assert ("revenue", "property", amount) in best.marks

    rows = "".join(f"S{at},{REGIONS[at]},{at % 5 + 1},{at % 4 + 3}\n" for at in range(12))
    with _created(tmp_path, "sales.csv", f"Sale,Region,Qty,Unit Price\n{rows}") as shop:
        assert ("revenue", "operation", "unit price × quantity") in shop.ask(QUESTION).candidates[0].marks


def test_at_the_prompt_and_on_the_command_line(jobs, folder, everask):
    number = choice_of(jobs.ask(QUESTION), "amount y") + 1
    typed = f":means 1\n{QUESTION}\n:means {number}\nwhich region has the lowest revenue?\n"
    said = everask("ask", "-w", folder, typed=typed)
    assert "did not ask what a word means" in said
    assert f"  {number}. amount y\n" in said
    assert 'Lesson 1: "revenue" means Amount y.' in said
    assert "lowest revenue?\nregion" in said or "lowest revenue?\nWest" in said
    assert "in doubt now" in everask("feedback", "--means", 1, "-w", folder, status=1)


def test_on_the_page_an_askers_click_waits_and_a_teachers_is_remembered(serve, folder, browse):
    with Workspace.open(folder) as workspace:
        tokens = [workspace.journal.tokens.add(*holder) for holder in (("bo", Role.ASK), ("di", Role.TEACH))]
    client = serve(folder)
    asker, teacher = pages = browse(client), browse(client)
    for page, token in zip(pages, tokens, strict=True):
        page.get_by_label("Token").fill(token)
        page.get_by_role("button", name="Sign in").click()
        page.wait_for_selector("body:not([aria-busy]) .question input")
        ask_on(page, QUESTION)
        expect(page.locator(".clarification h3")).to_contain_text('"revenue"')

    asker.locator(".clarification").get_by_role("button", name="amount y", exact=True).click()
    expect(asker.get_by_role("status")).to_contain_text("A teacher will look at this")
    expect(asker.locator(".clarification dd")).to_have_text(["784", "624", "464"])
    asker.get_by_role("button", name="None of these", exact=True).click()
    expect(asker.locator(".clarification")).to_have_count(0)
    client.headers["Authorization"] = f"Bearer {tokens[1]}"
    assert client.get("api/lessons").json() == []
    (waiting,) = client.get("api/suggestions").json()
    assert (waiting["question"], waiting["answer"], waiting["user"]) == ("revenue", "amount y", "bo")
    refused = client.post("api/feedback", json={"reply": "0" * 32, "answers": ["1"], "clarifies": True})
    assert "give clarifies with a choice" in refused.json()["error"]

    teacher.locator(".clarification").get_by_role("button", name="amount y", exact=True).click()
    expect(teacher.get_by_role("status")).to_contain_text("“revenue” means Amount y")
    expect(teacher.locator(".reply.sure .bars dd")).to_have_text(["784", "624", "464"])
    teacher.get_by_role("button", name="Undo").click()
    expect(teacher.locator(".reply.unsure .clarification")).to_be_visible()
