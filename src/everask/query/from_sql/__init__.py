"""SQL, translated into the algebra. The text is only parsed: it is never run, and reaches no file.

It may be spelt as in DuckDB, SQLite or PostgreSQL, over the source's own names in any letter case. The many
ways to write one meaning give one tree, whose constants are as a question would say them.
"""

from everask.query.data_model import DataModel
from everask.query.relational import Expression, Select


def from_sql(text: str, model: DataModel) -> Select:
    """The meaning of one SELECT. Raises EveraskError, naming the construct that the algebra lacks."""
    from everask.query.from_sql.translator import Translator  # sqlglot is slow to import

    return Translator(model).query(text)


def expression_from_sql(text: str, model: DataModel) -> Expression:
    """The meaning of a formula or condition, such as `sum(price * qty)`, over the columns of any table."""
    from everask.query.from_sql.translator import Translator

    return Translator(model).formula(text)
