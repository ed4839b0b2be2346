"""What can be asked of each table: its own columns and those that its joins reach, with samples and names."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace
from datetime import date, datetime
from decimal import Decimal
from functools import cached_property
from typing import Any

from everask.engines.sql.database import Database
from everask.query.data_model import ROW, Column, DataModel, Table
from everask.query.joins import join_tree
from everask.query.relational import Field, Link, Row
from everask.query.sql_text import name as quoted

from .vocabulary import is_chinese, looser_synonyms, sense_of, shortenings, synonyms, without_container

LANGUAGES = ("en", "zh")
_SAMPLE = 400
_YES, _NO = {"yes", "y", "true", "t", "1", "是", "有"}, {"no", "n", "false", "f", "0", "否", "无"}
_YEAR = re.compile(r"\b(year|yr|fy|season|founded|built|opened)\b|年")
_CODE = re.compile(
    r"\b(id|zip|postal|phone|lat|latitude|lon|lng|long|longitude|epoch|code|key|month)\b|经度|纬度|编号|月份"
)
_CONTACT = re.compile(r"mail|phone|url|address|note|comment|description|remark|电话|手机|邮箱|地址|备注|描述")
_PEOPLE = re.compile(
    r"(employee|staff|worker|person|people|student|pupil|member|patient|player|customer|donor|volunteer|candidate"
    r"|applicant|teacher|driver|respondent|员工|职工|人员|学生|学员|会员|患者|工人|教练|老师|花名册)$"
)
_MAIN = re.compile(
    r"((total|net|line|order|invoice) )?(sales|revenue|amount|total|spend)|(销售|订单|成交|实收|总)?金额|销售额|实收"
)
_NOT_ADDITIVE = re.compile(
    r"\b(price|age|rate|ratio|score|rating|height|gpa|average|avg|mean|median|percent|pct|rank|position|level|speed"
    r"|temperature|temp|per|max|min|maximum|minimum|index|margin|growth|depth|high|low|open|close|grade|years"
    r"|tenure|round|sched|attempt|gb|ghz|inches|size|limit|rates)\b|%|价$|价格|率|龄|评分|身高|体重|平均|温度|年限|排名|最[高低]|等级"
)


@dataclass(frozen=True, eq=False)
class Attribute:
    field: Field
    column: Column
    kind: str
    """measure, date, year, flag, dimension, name, identifier or text."""
    values: list[Any]
    """Different ones, sorted. A flag's are its no and its yes."""
    has_blanks: bool
    is_unique: bool
    names: dict[str, list[str]] = field(default_factory=dict)
    """By language; the likelier ones are repeated."""
    sense: dict[str, dict[str, list[str]]] = field(default_factory=dict)
    is_joined: bool = False

    @property
    def is_additive(self) -> bool:
        return self.column.aggregation == "sum" and not _NOT_ADDITIVE.search(self.column.label.lower())

    @property
    def has_times(self) -> bool:
        return isinstance(self.values[0], datetime) and any(value.hour for value in self.values[:20])


@dataclass(frozen=True, eq=False)
class Parent:
    """A table that the subject's rows refer to."""

    row: Row
    nouns: dict[str, list[str]]
    name: Attribute | None


@dataclass(frozen=True, eq=False)
class Subject:
    table: Table
    nouns: dict[str, list[str]]
    attributes: dict[str, list[Attribute]]
    """By kind. A joined table's name counts as a dimension, and its measures are of the kind "number"."""
    parents: list[Parent]
    date: Attribute | None
    rows: list[dict[str, Any]]
    homes: Counter[str]
    """In how many columns each text occurs: one that is in several must be said with its column."""

    @property
    def row(self) -> Row:
        return Row(self.table.name)

    @cached_property
    def is_people(self) -> bool:
        return bool(_PEOPLE.search(without_container(self.table.noun.lower())))

    @cached_property
    def main_measure(self) -> Attribute | None:
        """What "our best customers" are ranked by, if one column clearly is."""
        found = {
            a for a in self.attributes["measure"] if a.is_additive and _MAIN.fullmatch(a.column.label.lower())
        }
        return found.pop() if len(found) == 1 else None


def _sample(table: Table, database: Any) -> list[dict[str, Any]]:
    names = [c.name for c in table.columns if not c.is_list and c.type not in ("time", "duration")]
    is_snapshot = isinstance(database, Database)
    shown = ", ".join([*map(quoted, names), "1"])
    sql = f"SELECT {shown} FROM {quoted(table.name)} ORDER BY hash({quoted(ROW)}) LIMIT {_SAMPLE}"
    rows = database.first_rows(sql, _SAMPLE) if is_snapshot else database.execute(sql).fetchall()
    return [
        {n: float(v) if isinstance(v, Decimal) else v for n, v in zip(names, row, strict=False)}
        for row in rows
    ]


def _kind(table: Table, column: Column, values: list[Any], known: int) -> str | None:
    label, texts = column.label.lower(), {str(value).lower() for value in values}
    if isinstance(values[0], date):
        return "date" if values[0].year > 1000 and values[-1].year < 9000 else None
    if len(texts) == 2 and texts & _YES and texts & _NO and column.role in ("dimension", "measure"):
        return "flag"
    if column.name in table.names:
        return "name"
    if (
        column.type == "integer"
        and 1000 < values[0] <= values[-1] < 2100
        and (column.role == "date" or _YEAR.search(label))
    ):
        return "year"
    if column.role == "measure":
        return "measure" if len(values) > 2 and not _CODE.search(label) else None
    if column.type not in ("text", "integer") or column.role in ("row number", "date"):
        return None
    if _CONTACT.search(label) or sum(map(len, texts)) > 45 * len(texts):
        return "text" if column.type == "text" else None
    repeats = len(values) <= 0.8 * known or (known < 15 and column.role == "dimension")
    if column.role == "identifier" and not (repeats and column.type == "text" and len(values) < 13):
        return "identifier"
    return "dimension" if repeats and len(values) > 1 else "text" if column.type == "text" else None


def _ways(label: str, parts: list[str], language: str, taken: set[str]) -> list[str]:
    others = [other for text in (label, *parts) for other in synonyms(text, language) if other not in taken]
    others += [other for other in looser_synonyms(label) if language == "en" and other not in taken]
    if is_chinese(label) != (language == "zh"):
        return others * 3 + [label] * max(1, len(others) // 2) if others else [label, *parts]
    if len(label.split()) > 5 and parts:
        return parts * 2 + [label]
    count = max(2, len(others) * (2 if len(others) < 4 else 1))
    return [label] * count + parts * max(1, count // max(1, 2 * len(parts))) + others


def _nouns(table: Table, model: DataModel) -> dict[str, list[str]]:
    others = [other for other in model.tables if other is not table and not other.is_derived]
    taken = {other.noun.lower() for other in others} | {column.label.lower() for column in table.columns}
    noun = table.noun.lower()
    noun = noun if without_container(noun) in taken else without_container(noun)
    parts = [part for part in shortenings(noun) if not any(part in other for other in taken)]
    return {language: _ways(noun, parts[-1:], language, taken) for language in LANGUAGES}


def _attributes(table: Table, rows: list[dict[str, Any]], joined: set[str]) -> list[Attribute]:
    labels = {column.name: column.label.lower() for column in table.columns}
    parts = {
        name: [part for part in shortenings(label) if sum(part in other for other in labels.values()) == 1]
        for name, label in labels.items()
    }
    claims = Counter(
        word
        for name, label in labels.items()
        for word in {
            label,
            *(w for t in (label, *parts[name]) for lang in LANGUAGES for w in synonyms(t, lang)),
        }
    )
    taken = {word for word, count in claims.items() if count > 1} | {table.noun.lower()}
    found = []
    for column in table.columns:
        cells = [row[column.name] for row in rows if row.get(column.name) is not None]
        values, label = sorted({cell for cell in cells if cell == cell and cell != ""}), labels[column.name]
        if not values or column.name in joined or not label.strip() or column.name.startswith("·"):
            continue
        if kind := _kind(table, column, values, len(cells)):
            is_unique = len(values) == len(cells)
            if kind in ("dimension", "name"):
                # Nobody types a long value in full.
                short = [v for v in values if len(str(v)) <= (14 if is_chinese(str(v)) else 36)]
                kind, values = (kind, short) if short else ("text", values)
            if kind == "flag":
                values.sort(key=lambda value: str(value).lower() in _YES)
                label = re.sub(r"^(is|has) |^是否| (flag|flg|yn|ind)$|标志$", "", label) or label
            names = {
                lang: _ways(label, parts[column.name] * (kind != "flag"), lang, taken) for lang in LANGUAGES
            }
            group = "date" if kind == "year" else kind
            sense = sense_of(label, group)
            if sum(sense_of(other, group) is sense for other in labels.values()) > 1:
                sense = {"en": {}, "zh": {}}
            place = Field(table.name, column.name)
            found.append(
                Attribute(
                    place,
                    column,
                    kind,
                    values,
                    len(cells) < len(rows),
                    is_unique,
                    names,
                    sense,
                )
            )
    return found


def _reached(attribute: Attribute, parent: Parent, labels: set[str]) -> Attribute:
    """As the subject's rows see it: "customer city", where "city" alone would not do."""
    names = {}
    for language, own in attribute.names.items():
        noun, space = parent.nouns[language][0], " " * (language == "en")
        full = [name if noun in name else noun + space + name for name in own]
        is_clear = parent.row.via is None and not any(
            attribute.column.label.lower() in label for label in labels
        )
        names[language] = parent.nouns[language] if attribute.kind == "name" else full + own * 2 * is_clear
    place = replace(attribute.field, via=parent.row.via)
    return replace(attribute, field=place, names=names, is_joined=True, sense={"en": {}, "zh": {}})


def read_subjects(model: DataModel, database: Any) -> list[Subject]:
    tables = {table.name: table for table in model.tables if not table.is_derived and table.rows}
    rows = {name: _sample(table, database) for name, table in tables.items()}
    joins = {name: [j for j in table.joins if j.table in tables] for name, table in tables.items()}
    own = {
        n: _attributes(t, rows[n], {j.columns[0] for j in joins[n] if len(j.columns) == 1})
        for n, t in tables.items()
    }
    nouns = {name: _nouns(table, model) for name, table in tables.items()}
    subjects = []
    for name, table in tables.items():
        everything, parents, sources = list(own[name]), [], [name]
        main_date = next(
            (a for a in own[name] if a.field.column == table.date and a.kind in ("date", "year")), None
        )
        for source in sources:
            for join in joins[source]:
                link = Link(source, join.columns, join.table, join.targets)
                is_default = join.table not in sources and link in join_tree(
                    model, (Row(name), Row(join.table))
                )
                if any(tables[source].column(c).is_list for c in join.columns) or not (
                    is_default or source == name
                ):
                    continue
                called = nouns[join.table]
                if not is_default or sum(other.table == join.table for other in joins[source]) > 1:
                    called = {
                        lang: _ways(join.label.lower(), [], lang, {tables[join.table].noun})
                        for lang in LANGUAGES
                    }
                parent = Parent(Row(join.table, None if is_default else link), called, None)
                labels = {attribute.column.label.lower() for attribute in everything}
                reached = [_reached(a, parent, labels) for a in own[join.table] if a.kind != "identifier"]
                names = [attribute for attribute in reached if attribute.kind == "name"]
                parents.append(replace(parent, name=names[0] if len(names) == 1 else None))
                if called is not nouns[join.table]:
                    reached = names if len(names) == 1 else []
                elif source == name:
                    sources.append(join.table)
                everything += [a for a in reached if a.kind != "name" or len(names) == 1]
                if main_date is None and not table.names and not tables[join.table].names:
                    main_date = next(
                        (
                            a
                            for a in reached
                            if a.kind == "date" and a.field.column == tables[join.table].date
                        ),
                        None,
                    )
        attributes: dict[str, list[Attribute]] = defaultdict(list)
        for attribute in everything:
            renamed = {"name": "dimension", "measure": "number"} if attribute.is_joined else {}
            is_likely = not attribute.is_joined or attribute.kind == "name"
            attributes[renamed.get(attribute.kind, attribute.kind)] += [attribute] * (2 if is_likely else 1)
        homes = Counter(v.lower() for a in everything for v in a.values if isinstance(v, str))
        if own[name]:
            subjects.append(Subject(table, nouns[name], attributes, parents, main_date, rows[name], homes))
    return subjects
