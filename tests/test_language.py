"""Numbers, dates and the grammar of labels."""

import pytest

from everask.language.labels import Form, read_label
from everask.language.language import english
from everask.language.quantities import find_quantities
from everask.language.tokens import tokens


@pytest.mark.parametrize(
    ("text", "dates", "bounds"),
    [
        ("over 1,000", False, ((">", 1000),)),
        ("at least 2.5 million", False, ((">=", 2_500_000),)),
        ("30 or fewer", False, (("<=", 30),)),
        ("between 5 and 10", False, ((">=", 5), ("<=", 10))),
        ("cheaper than 20", False, (("<", 20),)),
        ("before 1900", True, (("<", 1900),)),
        ("after 1900", True, ((">=", 1901),)),
        ("in March 2020", True, ((">=", 2020.03), ("<", 2020.04))),
        ("since 2021-05-09", True, ((">=", 2021.0509),)),
        ("in the 1980s", True, ((">=", 1980), ("<", 1990))),
    ],
)
def test_quantities(text, dates, bounds):
    (quantity,) = find_quantities(text, list(tokens(text)), english())
    assert quantity.bounds(dates) == bounds


@pytest.mark.parametrize(
    ("name", "text", "form"),
    [
        ("hasManager", "manager", Form.NOUN),
        ("prizes_won", "prizes won", Form.NOUN),
        ("livesIn", "lives in", Form.VERB),
        ("isPartOf", "part of", Form.STATE),
        ("taughtBy", "taught by", Form.PASSIVE),
        ("shop.order.total_price", "total price", Form.NOUN),
    ],
)
def test_labels(name, text, form):
    label = read_label(name, english())
    assert (label.text, label.form) == (text, form)
