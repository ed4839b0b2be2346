"""Whether a question is about a table's rows, or about the things that several rows share."""

from everask.language.tokens import words
from everask.query.data_model import DataModel, Table


def spelled(text: str) -> str:
    """Its words in the singular, between spaces, so that one text can be looked for in another."""
    return f" {' '.join(word.removesuffix('s') for word in words(text))} "


def says_noun(question: str, noun: str, table: Table) -> bool:
    """Other than in a column's label, as "order date" has order."""
    said = spelled(question)
    for column in table.columns:
        said = said.replace(spelled(column.label), " ") if column.role != "identifier" else said
    return spelled(noun) in said


def things_meant(question: str, model: DataModel) -> dict[str, str]:
    """By table, the key of the things that are meant: "how many orders" is not about order lines."""
    found = {}
    for table in model.tables:
        joins = [join for join in table.joins if model.table(join.table).is_derived]
        keys, own = {model.table(join.table).noun: join.columns[0] for join in joins}, table.noun
        for noun in keys:
            own = own.removeprefix(noun)
        meant = [key for noun, key in keys.items() if says_noun(question, noun, table)]
        if meant and not says_noun(question, own, table):
            found[table.name] = meant[0]
    return found
