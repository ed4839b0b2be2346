"""Relational answers at the command line, in the API, in a notebook and on the page."""

import csv
import io
import json
import re

import pytest
from conftest import ask_on
from playwright.sync_api import expect
from tabular import write
from trading import FILES

from everask import Example, Workspace
from everask.server.mcp_tools import _compact

RANKING = "select name from orders join customers using (customer_id) group by customer_id"
RANKING += " order by sum(sales) desc limit 4"
TAUGHT = {
    "Who are our best customers?": RANKING,
    "How is trade going?": "select date_trunc('month', \"order date\"), sum(sales) from orders group by 1",
    "What is the middle sale?": "select median(sales) from orders",
}
CSV = [["customer", "total sales"], ["Ada", "1220.75"], ["Bo", "500"], ["Ed", "100"], ["'=Cy", "7"]]


@pytest.fixture
def taught(tmp_path):
    with Workspace.create(tmp_path / ".everask", write(tmp_path, FILES)) as workspace:
        workspace.teach(Example(question, sql=sql) for question, sql in TAUGHT.items())
    return tmp_path / ".everask"


def test_the_commands_print_tables_sql_and_csv(taught, everask):
    shown = everask("query", RANKING, "--sql", "--sparql", "--facts")
    assert re.match(r"customer +total sales\nAda +\$1,220.75\n", shown)
    assert "Read as: Total sales by customer · top 4\n" in shown
    assert "order O1 | sales | 1200.5" in shown
    assert 'FROM "orders"' in shown
    assert "SELECT ?answer WHERE" in shown
    assert list(csv.reader(io.StringIO(everask("ask", "Who are our best customers?", "--csv")))) == CSV
    middle = everask("ask", typed="What is the middle sale?\n:sql\n:sparql\n")
    assert re.search(r"\$100\n.*median\(.*has no SPARQL", middle, re.DOTALL)
    counted = json.loads(everask("query", "select count(*) from orders", "--json"))
    assert (counted["answers"][0]["label"], counted["parts"][0]["text"]) == ("6", "number of orders")
    assert "Not sure" in everask("ask", "How many zebras fly?", "--csv", status=1)
    assert "read_csv" in everask("query", "select * from read_csv('orders.csv')", status=1).lower()


def test_notebooks_and_assistants_see_the_sql(taught):
    with Workspace.open(taught) as workspace:
        reply = workspace.ask("What is the middle sale?")
        assert "<summary>SQL</summary>" in reply._repr_html_()
        assert "<summary>SPARQL</summary>" not in reply._repr_html_()
        assert "<span>$</span>1,220.75" in workspace.query(RANKING)._repr_html_()
        best = _compact(reply)["candidates"][0]
        assert (best["rows"], best["sparql"], "median(" in best["sql"]) == ([["100"]], None, True)


def test_the_api_and_the_protocols(taught, serve):
    client = serve(taught)
    reply = client.post("api/ask", json={"question": "Who are our best customers?"}).json()
    best = reply["candidates"][0]
    assert (best["shape"], best["ordered"], best["texts"][0]) == ("chart", True, ["Ada", "$1,220.75"])
    assert [part["text"] for part in best["parts"]] == [c["text"] for c in best["conditions"]]
    downloaded = client.get(f"api/replies/{reply['id']}/0/csv").content.decode("utf-8-sig")
    assert list(csv.reader(io.StringIO(downloaded))) == CSV
    (answered,) = client.post("gerbil", data={"query": "Who are our best customers?"}).json()["questions"]
    assert answered["query"]["sparql"] == best["sparql"]
    assert answered["answers"][0]["results"]["bindings"][0]["answer"]["value"].endswith("customers/row/C1")
    asked = {"dataset": taught.parent.name, "question": "What is the middle sale?"}
    assert client.get("text2sparql", params=asked).json()["confident"] is False
    lesson = {"question": "How big is the crew?", "sql": "select count(*) from employees"}
    assert client.post("api/lessons", json=[lesson]).json()[0]["reading"] == "Number of employees"


def test_the_page_draws_a_ranking_and_a_trend_and_changes_a_part(taught, serve, browse):
    page = browse(serve(taught))
    ask_on(page, "Who are our best customers?")
    expect(page.locator(".bars dd")).to_have_text(["$1,220.75", "$500", "$100", "$7"])
    expect(page.locator(".conditions span")).to_have_text(["total sales", "by customer", "top 4"])
    page.get_by_text("SQL", exact=True).click()
    expect(page.locator("pre")).to_contain_text('FROM "orders"')
    page.get_by_role("button", name=re.compile("Change.*top 4")).click()
    page.keyboard.type("2\n")
    expect(page.locator(".bars dt")).to_have_text(["Ada", "Bo"])

    ask_on(page, "How is trade going?")
    expect(page.locator(".trend circle")).to_have_count(4)
    expect(page.locator(".trend text")).to_have_text(["$1,200.50", "$7", "2020-01", "2021-03"])
    page.get_by_role("button", name=re.compile("Change.*by month")).click()
    page.get_by_role("button", name="year of order date").click()
    expect(page.locator(".bars dt")).to_have_text(["2020", "2021"])
