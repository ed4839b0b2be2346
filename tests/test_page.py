"""The web page, in Chromium."""

import re
from importlib.resources import files

import httpx
from conftest import PREFIXES, ask_on, running_server
from playwright.sync_api import expect

from everask import Workspace
from everask.journal.tokens import Role


def click(page, name):
    page.get_by_role("button", name=name, exact=True).first.click()


def test_ask_correct_see_the_better_answer_and_undo(serve, folder, browse):
    client = serve(folder)
    page = browse(client)
    ask_on(page, "How do I hail Petrel?")
    expect(page.locator(".reply.unsure .doubt")).to_contain_text('I couldn\'t place "hail"')
    expect(page.locator(".mark.ignored mark")).to_have_text("hail")
    page.get_by_role("combobox", name="The right answer").fill("KX-4411")
    page.keyboard.press("Enter")
    expect(page.get_by_role("status")).to_contain_text("asks for the call sign of Petrel")
    expect(page.locator(".reply.sure .value")).to_have_text("KX-4411")

    colleague = browse(client)
    ask_on(colleague, "How do I hail Sea Lark?")
    expect(colleague.locator(".reply.sure .value")).to_have_text("KX-4410")
    expect(colleague.locator(".picture .node text")).to_have_text(["Sea Lark", "KX-4410"])

    click(page, "Undo")
    expect(page.locator(".reply.unsure")).to_be_visible()
    colleague.reload()
    expect(colleague.locator(".reply.unsure h2").first).to_have_text("How do I hail Sea Lark?")
    page.get_by_role("link", name="Progress").click()
    expect(page.locator(".tiles .value").first).to_have_text("2")


def test_one_click_confirms_picks_rejects_or_changes_a_condition(serve, folder, browse):
    page = browse(serve(folder))
    ask_on(page, "Which blue boats are longer than 10?")
    expect(page.locator(".value")).to_have_text("Grey Goose")
    page.get_by_role("button", name=re.compile("Drop.*length")).click()
    expect(page.locator(".answer td")).to_have_text(["Grey Goose", "Petrel"])
    page.get_by_role("button", name=re.compile("Change.*blue")).click()
    click(page, "red")
    expect(page.locator(".value")).to_have_text("Étoile du Nord")

    ask_on(page, "What is the phone of Anna Holm?")
    other = page.locator(".items li").first
    number = other.locator("strong").inner_text()
    other.get_by_role("button").click()
    expect(page.locator(".sure .value")).to_have_text(number)

    ask_on(page, "Who owns Petrel?")
    click(page, "✓ This is right")
    expect(page.locator(".badge")).to_have_text("As taught")
    page.get_by_text("Not right?").click()
    click(page, "None of these is right")
    expect(page.locator(".doubt")).to_contain_text("marked wrong")
    page.get_by_role("link", name="Teach").click()
    expect(page.locator("li", has_text="marked wrong")).to_contain_text("Who owns Petrel?")


def test_by_keyboard_with_completion_follow_ups_tables_charts_and_csv(serve, folder, browse):
    page = browse(serve(folder))
    expect(page.locator(".examples a").first).to_be_visible()
    page.keyboard.type("Who owns grey g")
    expect(page.get_by_role("option")).to_have_count(1)
    for key in ("ArrowDown", "Enter", "Enter"):
        page.keyboard.press(key)
    expect(page.locator(".value")).to_have_text("Inês Carvalho")
    ask_on(page, "and Petrel?")
    expect(page.locator(".value")).to_have_text("Tomas O'Rourke")
    assert page.url.endswith("#ask?q=Who+owns+Petrel")
    page.go_back()
    expect(page.locator(".value")).to_have_text("Inês Carvalho")

    ask_on(page, "What is the length of each boat?")
    expect(page.locator(".bars dd")).to_have_text(["40", "24", "18", "12.5", "9"])
    click(page, "Show as table")
    page.locator("th button").last.press("Enter")
    expect(page.locator(".answer td.figure")).to_have_text(["9", "12.5", "18", "24", "40"])
    page.get_by_text("SPARQL").click()
    expect(page.locator("pre")).to_contain_text("SELECT")
    with page.expect_download() as download:
        click(page, "Download CSV")
    assert "Étoile du Nord,18" in download.value.path().read_text("utf-8-sig")


def test_a_click_from_someone_who_may_only_ask_waits_for_a_teacher(serve, folder, browse):
    with Workspace.open(folder) as workspace:
        tokens = [workspace.journal.tokens.add(*holder) for holder in (("bo", Role.ASK), ("di", Role.TEACH))]
    client = serve(folder)
    asker, teacher = browse(client, "#ask?q=How do I hail Petrel?"), browse(client, "#teach")
    asker.get_by_label("Token").fill("错的")
    click(asker, "Sign in")
    expect(asker.get_by_role("alert")).to_contain_text("not valid")
    for page, token in zip((asker, teacher), tokens, strict=True):
        page.get_by_label("Token").fill(token)
        click(page, "Sign in")
    asker.get_by_role("combobox", name="The right answer").fill("KX-4411")
    click(asker, "Teach this")
    expect(asker.get_by_role("status")).to_contain_text("A teacher will look at this")
    asker.reload()
    expect(asker.locator(".reply.unsure")).to_be_visible()
    teacher.reload()
    click(teacher, "Approve")
    expect(teacher.locator("li", has_text="the call sign of Petrel")).to_contain_text("bo ·")
    asker.reload()
    expect(asker.locator(".sure .value")).to_have_text("KX-4411")


def test_names_and_questions_stay_text_in_every_view(serve, tmp_path, browse):
    markup = "<img src=x onerror=alert(1)>"
    facts = f':a a :Boat ; rdfs:label "Tern" ; :motto "{markup}" . :Boat rdfs:label "<b>boat</b>" .'
    (tmp_path / "g.ttl").write_text(PREFIXES + facts, "utf-8")
    Workspace.create(tmp_path / "w", tmp_path / "g.ttl").close()
    page = browse(serve(tmp_path / "w"))
    ask_on(page, f"Who painted Tern {markup}?")
    ask_on(page, "What is the motto of Tern?")
    for view in ("Teach", "Data", None):
        expect(page.locator("main")).to_contain_text(markup)
        assert page.locator("main img, main b").count() == 0
        if view:
            page.get_by_role("link", name=view).click()
            expect(page.locator("h1")).to_have_text(view)


def test_the_demo_in_chinese_fits_a_phone(browse, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    with running_server("demo", "--serve") as (_, address), httpx.Client(base_url=address) as client:
        page = browse(client, locale="zh-CN", viewport={"width": 340, "height": 700}, color_scheme="dark")
        expect(page.locator(".brand span")).to_have_text("demo")
        page.locator(".examples a", has_text="货币").first.click()
        expect(page.locator(".badge")).to_contain_text("有把握")
        ask_on(page, "南美洲每个国家的人口")
        expect(page.locator(".bars dt").first).to_have_text("巴西")
        for view in ("教学", "进展", "数据", None):
            assert page.evaluate("document.documentElement.scrollWidth") <= 340
            if view:
                page.get_by_role("link", name=view).click()
                expect(page.locator("h1")).to_have_text(view)
        click(page, "English")
        expect(page.locator("h1")).to_have_text("Data")


def test_every_word_that_the_page_uses_is_in_both_languages():
    scripts = {f.name: f.read_text("utf-8") for f in (files("everask.server") / "static").iterdir()}
    defined = re.findall(r'^  "?([\w ]+)"?: \[".+", ".+"\],$', scripts.pop("words.js"), re.MULTILINE)
    assert len(defined) == len(set(defined))
    assert set(re.findall(r'\bt\("([\w ]+)"', "".join(scripts.values()))) <= set(defined)
