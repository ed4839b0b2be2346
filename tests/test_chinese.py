"""Chinese questions, over schemas named in Chinese and in English."""

import pytest
from conftest import labels

from everask import Example, Workspace
from everask.demo import GRAPH
from everask.language.chinese_quantities import find_quantities
from everask.language.detection import language_of
from everask.language.language import chinese

TEAS = """茶叶,产地,价格,上市日期,库存
龙井,杭州,320,2024-03-28,15000
碧螺春,苏州,280,2024-04-02,8000
径山茶,杭州,150,2023-04-10,2000
毛峰,黄山,200,2022-04-15,1200000
"""


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    with Workspace.create(tmp_path_factory.mktemp("world") / "workspace", GRAPH) as workspace:
        yield workspace


@pytest.fixture
def teas(tmp_path):
    (tmp_path / "茶叶.csv").write_bytes(TEAS.encode("gbk"))
    with Workspace.create(tmp_path / "workspace", tmp_path / "茶叶.csv") as workspace:
        yield workspace


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("龙井的产地是哪里？", {"杭州"}),
        ("請問龍井多少錢？", {"320"}),
        ("杭州有几种茶叶", {"2"}),
        ("哪种茶叶最贵？", {"龙井"}),
        ("价格最低的两种茶叶", {"径山茶", "毛峰"}),
        ("库存超过一百万的茶叶", {"毛峰"}),
        ("库存不到１万的茶叶有哪些", {"碧螺春", "径山茶"}),
        ("2024年3月上市的茶叶", {"龙井"}),
        ("哪些茶叶比毛峰贵", {"龙井", "碧螺春"}),
        ("产地不是杭州的茶叶", {"碧螺春", "毛峰"}),
        ("杭州茶叶的平均价格是多少", {"235"}),
        ("毛峰的产地是杭州吗？", {"否"}),
        ("每个产地有多少种茶叶", {"杭州", "苏州", "黄山", "1", "2"}),
        ("What is the price of 毛峰?", {"200"}),
    ],
)
def test_over_a_chinese_table(teas, question, expected):
    assert labels(teas.ask(question)) == expected


def test_answers_readings_and_reasons_are_in_the_questions_language(world):
    reply = world.ask("秘鲁的首都是哪里？")
    assert (labels(reply), reply.confident, reply.candidates[0].reading) == ({"利马"}, True, "秘鲁的首都")
    assert labels(world.ask("What is the capital of Peru?")) == {"Lima"}
    assert world.ask("哥布林国的首都是哪里？").reason == '我没能理解"哥布林"。'


def test_over_an_english_schema(harbour):
    assert labels(harbour.ask("Petrel是什么颜色的？")) == {"blue"}
    assert labels(harbour.ask("Sea Lark的主人的电话是多少")) == {"0455 1201"}


def test_lessons_and_follow_ups(teas):
    teas.teach([Example("龙井还剩多少存货能发", ["15000"]), Example("龙井的老家", ["杭州"])])
    reply = teas.ask("毛峰的老家")
    assert (labels(reply), reply.confident) == ({"黄山"}, True)
    assert labels(teas.ask("那碧螺春呢？", after=reply.id)) == {"苏州"}
    assert labels(teas.ask("它的价格是多少", after=reply.id)) == {"200"}


@pytest.mark.parametrize(
    ("words", "dates", "bounds"),
    [
        ("超过 两万五千", False, ((">", 25_000),)),
        ("2.5万 元 以上", False, ((">=", 25_000),)),
        ("10 到 20", False, ((">=", 10), ("<=", 20))),
        ("二〇二〇年三月", True, ((">=", 2020.03), ("<", 2020.04))),
        ("1900年 之前", True, (("<", 1900),)),
    ],
)
def test_quantities(words, dates, bounds):
    (quantity,) = find_quantities(words.split(), chinese())
    assert quantity.bounds(dates) == bounds


@pytest.mark.parametrize(
    ("text", "code"),
    [("Who is 李梅's manager?", "en"), ("The Wall是谁写的", "zh"), ("李梅", "zh"), ("", "en")],
)
def test_the_language_is_detected(text, code):
    assert language_of(text).code == code
