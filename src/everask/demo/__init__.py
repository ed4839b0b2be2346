"""A graph of countries, cities, languages and currencies to try everask on."""

from pathlib import Path

from platformdirs import user_data_path

from everask.progress import Progress, silent
from everask.workspace import Workspace

GRAPH = Path(__file__).with_name("world.ttl.gz")
QUESTIONS = (
    "What is the capital of Peru?",
    "Which countries border both France and Germany?",
    "What currency do they use in the country that Osaka is in?",
    "How many countries are in South America?",
    "Does Spain border Italy?",
    "南美洲人口最多的国家是哪个？",
    "Who is the president of Kenya?",
)
LESSON = ("How do I reach Peru from abroad?", "+51", "How can I reach Norway from abroad?")
"""A question that it misses, the correction, and another that it then gets right."""


def demo_folder() -> Path:
    return user_data_path("everask") / "demo"


def open_demo(progress: Progress = silent) -> Workspace:
    return Workspace.create(demo_folder(), GRAPH, progress)
