"""Every function of the algebra: its types, its SQL and its words. A new one is a line here."""

from typing import Literal, NamedTuple

Kind = Literal["scalar", "aggregate", "window"]


class Function(NamedTuple):
    """In the templates, {0} and {1} are arguments, and {rest} lists those from the last declared one on."""

    kind: Kind
    takes: tuple[str, ...]
    """Each is number, date, text, boolean, row or any; after "*" the last may repeat, or be left out."""
    gives: str
    """One of those types, percent, time, a unit of the calendar, or "same" as the first argument's."""
    sql: str
    """DuckDB's. A window has {groups} for the keys that are no time, {time} for its order, {step} for one
    period in the {frame} (ROWS or RANGE), and {year} for a year of that order."""
    en: str
    zh: str


def _lines(kind: Kind, *lines: tuple[str, str, str, str, str]) -> dict[str, Function]:
    functions = {}
    for name, types, sql, en, zh in lines:
        takes, gives = types.split(" -> ")
        functions[name] = Function(kind, tuple(takes.split()), gives, sql, en, zh)
    return functions


# fmt: off
FUNCTIONS = _lines(
    "scalar",
    ("+", "number number -> number", "({0} + {1})", "{0} + {1}", "{0} + {1}"),
    ("-", "number number -> number", "({0} - {1})", "{0} − {1}", "{0} − {1}"),
    ("*", "number number -> number", "({0} * {1})", "{0} × {1}", "{0} × {1}"),
    ("/", "number number -> number", "({0} / nullif({1}, 0))", "{0} ÷ {1}", "{0} ÷ {1}"),
    ("percent", "number number -> percent", "(100.0 * {0} / nullif({1}, 0))", "{0} as % of {1}", "{0}占{1}的百分比"),
    ("percent_change", "number number -> percent", "(100.0 * ({1} - {0}) / nullif({0}, 0))", "% change from {0} to {1}", "从{0}到{1}的增幅"),
    ("absolute", "number -> same", "abs({0})", "size of {0}", "{0}的绝对值"),
    ("round", "number number -> same", "round({0}, {1}::INTEGER)", "{0}, rounded", "{0}（四舍五入）"),
    ("floor", "number -> number", "floor({0})", "{0}, rounded down", "{0}（向下取整）"),
    ("remainder", "number number -> number", "({0} % nullif({1}, 0))", "remainder of {0} ÷ {1}", "{0}除以{1}的余数"),
    ("greatest", "any any * -> same", "greatest({0}, {rest})", "greatest of {0}, {rest}", "{0}、{rest}中的最大值"),
    ("least", "any any * -> same", "least({0}, {rest})", "least of {0}, {rest}", "{0}、{rest}中的最小值"),
    ("band", "number number -> number", "(floor(round({0} / nullif({1}, 0), 9)) * {1})", "{0} in bands of {1}", "{0}（每{1}一档）"),
    ("if", "boolean any any -> any", "CASE WHEN {0} THEN {1} ELSE {2} END", "{1} if {0}, else {2}", "若{0}则{1}，否则{2}"),
    ("coalesce", "any any * -> same", "coalesce({0}, {rest})", "{0}, or else {rest}", "{0}（为空则{rest}）"),
    ("concat", "any any * -> text", "concat({0}, {rest})", "{0} with {rest}", "{0}连接{rest}"),
    ("length", "text -> number", "length({0})", "length of {0}", "{0}的长度"),
    ("lower", "text -> text", "lower({0})", "{0}", "{0}"),
    ("substring", "text number number -> text", "substr({0}, {1}::INTEGER, {2}::INTEGER)", "{2} characters of {0} from no. {1}", "{0}第{1}位起的{2}个字"),
    ("record", "row -> row", "{0}", "everything about {0}", "{0}的全部信息"),
    ("day", "date -> day", "{0}::DATE", "day of {0}", "{0}（按天）"),
    ("week", "date -> week", "date_trunc('week', {0})", "week of {0}", "{0}（按周）"),
    ("month", "date -> month", "date_trunc('month', {0})", "month of {0}", "{0}（按月）"),
    ("quarter", "date -> quarter", "date_trunc('quarter', {0})", "quarter of {0}", "{0}（按季度）"),
    ("year", "date -> number", "year({0})", "year of {0}", "{0}（按年）"),
    ("fiscal_year", "date number -> number", "year({0} + to_months((13 - {1}::INTEGER) % 12))", "fiscal year of {0} (from month {1})", "{0}（按财年，{1}月起）"),
    ("quarter_of_year", "date -> number", "quarter({0})", "quarter of the year of {0}", "{0}的季度"),
    ("month_of_year", "date -> number", "month({0})", "month of the year of {0}", "{0}的月份"),
    ("day_of_month", "date -> number", "day({0})", "day of the month of {0}", "{0}的日"),
    ("weekday", "date -> text", "dayname({0})", "weekday of {0}", "{0}（按星期）"),
    ("hour", "date -> number", "hour({0})", "hour of {0}", "{0}（按小时）"),
    ("time_of_day", "date -> time", "{0}::TIME", "time of {0}", "{0}的时刻"),
    ("add_days", "date number -> same", "({0} + to_days({1}::INTEGER))", "{1} days after {0}", "{0}之后{1}天"),
    ("minutes_between", "date date -> number", "date_diff('minute', {0}, {1})", "minutes from {0} to {1}", "{0}到{1}的分钟数"),
    ("hours_between", "date date -> number", "date_diff('hour', {0}, {1})", "hours from {0} to {1}", "{0}到{1}的小时数"),
    ("minutes_elapsed", "date date -> number", "((epoch({1}) - epoch({0})) / 60)", "minutes from {0} to {1}", "{0}到{1}的分钟数"),
    ("hours_elapsed", "date date -> number", "((epoch({1}) - epoch({0})) / 3600)", "hours from {0} to {1}", "{0}到{1}的小时数"),
    ("days_between", "date date -> number", "date_diff('day', {0}, {1})", "days from {0} to {1}", "{0}到{1}的天数"),
    ("months_between", "date date -> number", "date_diff('month', {0}, {1})", "months from {0} to {1}", "{0}到{1}的月数"),
    ("years_between", "date date -> number", "date_sub('year', {0}, {1})", "years from {0} to {1}", "{0}到{1}的年数"),
    ("=", "any any -> boolean", "{0} = {1}", "{0} is {1}", "{0}为{1}"),
    ("<>", "any any -> boolean", "{0} <> {1}", "{0} is not {1}", "{0}不是{1}"),
    ("<", "any any -> boolean", "{0} < {1}", "{0} under {1}", "{0}小于{1}"),
    ("<=", "any any -> boolean", "{0} <= {1}", "{0} at most {1}", "{0}不超过{1}"),
    (">", "any any -> boolean", "{0} > {1}", "{0} over {1}", "{0}大于{1}"),
    (">=", "any any -> boolean", "{0} >= {1}", "{0} at least {1}", "{0}不低于{1}"),
    ("between", "any any any -> boolean", "{0} BETWEEN {1} AND {2}", "{0} from {1} to {2}", "{0}在{1}至{2}之间"),
    ("in", "any any * -> boolean", "{0} IN ({rest})", "{0} is one of {rest}", "{0}属于{rest}"),
    ("contains", "text text -> boolean", "contains(lower({0}), lower({1}))", "{0} contains {1}", "{0}包含{1}"),
    ("starts", "text text -> boolean", "starts_with(lower({0}), lower({1}))", "{0} starts with {1}", "{0}以{1}开头"),
    ("ends", "text text -> boolean", "ends_with(lower({0}), lower({1}))", "{0} ends with {1}", "{0}以{1}结尾"),
    ("like", "text text -> boolean", "{0} ILIKE {1}", "{0} is like {1}", "{0}形如{1}"),
    ("blank", "any -> boolean", "{0} IS NULL", "{0} is blank", "{0}为空"),
    ("known", "any -> boolean", "{0} IS NOT NULL", "has {0}", "有{0}"),
    ("not", "boolean -> boolean", "NOT ({0})", "not {0}", "并非{0}"),
    ("and", "boolean boolean * -> boolean", "AND", "and", "且"),
    ("or", "boolean boolean * -> boolean", "OR", "or", "或"),
) | _lines(
    "aggregate",
    ("count", "any -> number", "count({0})", "number of {0}", "{0}的数量"),
    ("count_distinct", "any -> number", "count(DISTINCT {0})", "number of different {0}", "不同{0}的数量"),
    ("sum", "number -> same", "sum({0})", "total {0}", "{0}合计"),
    ("mean", "number -> same", "avg({0})", "average {0}", "平均{0}"),
    ("median", "number -> same", "median({0}::DOUBLE)", "median {0}", "{0}的中位数"),
    ("percentile", "number number -> same", "quantile_cont({0}::DOUBLE, {1} / 100)", "percentile {1} of {0}", "{0}的第{1}百分位数"),
    ("minimum", "any -> same", "min({0})", "lowest {0}", "{0}的最小值"),
    ("maximum", "any -> same", "max({0})", "highest {0}", "{0}的最大值"),
    ("deviation", "number -> same", "stddev_samp({0})", "standard deviation of {0}", "{0}的标准差"),
    ("correlation", "number number -> number", "corr({0}, {1})", "correlation of {0} with {1}", "{0}与{1}的相关系数"),
    ("first", "any any -> same", "arg_min({0}, {1})", "{0} at the lowest {1}", "{1}最小时的{0}"),
    ("last", "any any -> same", "arg_max({0}, {1})", "{0} at the highest {1}", "{1}最大时的{0}"),
) | _lines(
    "window",
    ("share", "number any * -> percent", "(100.0 * {0} / nullif(sum({0}) OVER (PARTITION BY {rest}), 0))", "share of {0}", "{0}的占比"),
    ("overall_sum", "number any * -> same", "sum({0}) OVER (PARTITION BY {rest})", "total of all {0}", "全部{0}合计"),
    ("overall_mean", "number any * -> same", "avg({0}) OVER (PARTITION BY {rest})", "average of all {0}", "全部{0}的平均值"),
    ("rank", "any any * -> number", "rank() OVER (PARTITION BY {rest} ORDER BY {0} DESC)", "rank by {0}", "{0}的排名"),
    ("running", "number -> same", "sum({0}) OVER (PARTITION BY {groups} ORDER BY {time})", "running {0}", "累计{0}"),
    ("moving_mean", "number number -> same", "avg({0}) OVER (PARTITION BY {groups} ORDER BY {time} {frame} ({1}::INTEGER - 1) * {step} PRECEDING)", "{1}-period moving average of {0}", "{0}的{1}期移动平均"),
    ("previous", "any -> same", "any_value({0}) OVER (PARTITION BY {groups} ORDER BY {time} {frame} BETWEEN {step} PRECEDING AND {step} PRECEDING EXCLUDE CURRENT ROW)", "{0} in the period before", "上期{0}"),
    ("year_before", "any -> same", "any_value({0}) OVER (PARTITION BY {groups} ORDER BY {time} RANGE BETWEEN {year} PRECEDING AND {year} PRECEDING EXCLUDE CURRENT ROW)", "{0} a year before", "去年同期{0}"),
)
# fmt: on
