"""What words in headers and file names suggest, in English and Chinese. Model-written."""


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


ID = _set("id ids key code no num nr number ref uuid guid pk fk pin # 编号 编码 代码 代号 序号 单号 号码 号")
ID_BY_ITSELF = _set("sku isbn ean upc vin ssn 工号 学号")
NAME = _set("name 姓名 名称 名字 名")
FULL_NAME = _set("name fullname displayname 姓名 名称 名字 全名 全称")
TITLE = _set("title subject headline label 标题 题目 主题 书名 片名 品名")
GIVEN = _set("firstname givenname given forename fname first 名")
FAMILY = _set("lastname familyname surname lname last 姓")
OTHER_NAME = _set("nickname alias aka shortname abbreviation abbr acronym 别名 简称 昵称 英文名 英文名称")

ABBREVIATIONS = {"nm": "name", "dt": "date", "cd": "code", "amt": "amount", "cnt": "count", "qty": "quantity"}
ABBREVIATIONS |= {"yr": "year", "yrs": "years", "fst": "first", "lst": "last", "ttl": "title", "typ": "type"}
ABBREVIATIONS |= {"addr": "address", "ht": "height", "wt": "weight", "pct": "percent", "ctry": "country"}
ABBREVIATIONS |= {
    "emp": "employee",
    "cust": "customer",
    "dept": "department",
    "acct": "account",
    "mgr": "manager",
    "supv": "supervisor",
    "spvr": "supervisor",
}
ABBREVIATIONS |= {"txn": "transaction", "trans": "transaction", "avg": "average", "bal": "balance"}
LINKS = _set("of to per in by at on")

# Digits that are no quantity.
CODE = _set(
    "phone telephone tel mobile fax zip zipcode postcode postal isbn ean upc sku ssn iban barcode version "
    "电话 手机 手机号 邮编 身份证 身份证号 传真"
)
ROW_NUMBER = _set("row rowid rowno rownum rownumber index idx seq serial sn sno srno slno # 序号 行号 序")
DATE = _set("date dob birthday birthdate datetime timestamp ts epoch 日期 生日 时间戳")
DATED = _set("born hired joined created updated modified at on time 时间")
"""These may head dates, or counts such as "tickets created"."""
BIRTH = _set(
    "birth dob birthday birthdate born geburtstag geburtsdatum naissance nacimiento nascita nascimento geboortedatum "
    "出生 出生日期 生日 出生年月"
)
PAST = _set("hire hired joined founded established died death built")
MOMENT = _set("start started end ended open opens close closes arrival departure in out at 开始时间 结束时间")
YEAR = _set("year fy 年份 年度 年")
PLACE = _set(
    "district ward precinct zone floor room gate unit class type status category region store branch "
    "sex gender stage semester 楼层"
)
"""Numbers under these only tell one from another."""
PERIOD = YEAR | _set("month quarter week day weekday hour period 月份 月 季度 周 期间")
SIDE_DATE = BIRTH | _set(
    "end ended due ship shipped delivery delivered closed close updated modified last expiry expires termination "
    "terminated target paid resolved 结束日期 到期日 截止日期 发货日期 离职日期 更新时间"
)
DURATION = _set("duration elapsed spent worked taken length runtime hours minutes wait 时长 用时 耗时 工时")
IN_MINUTES = _set("lap pace split track song min mins minutes mm 配速")
WORLD = _set("emea apac apj latam anz mea eu europe asia africa oceania")
REGION = _set("region continent market territory geo area zone country iso 区域 地区")
PROSE = _set(
    "address street location place description comment comments note notes remark remarks summary text body "
    "message details reason 地址 住址 地点 描述 说明 备注 简介 内容 原因"
)
ATTRIBUTE = _set(
    "type kind category class status state result gender sex colour color email url role "
    "类型 类别 种类 状态 结果 性别 邮箱"
)
GROUP = (
    REGION
    | PERIOD
    | _set(
        "category subcategory group section department team division type class city store branch date customer "
        "warehouse site location office country state vendor supplier project brand order 仓库 "
        "类别 分类 部门 大区 城市 门店 日期 客户"
    )
)

# Rows that record something happening have no name of their own.
EVENT = _set(
    "order trip appointment visit payment transaction invoice booking reservation shipment delivery sale "
    "purchase log entry record reading measurement line enrolment enrollment attendance loan rental expense "
    "call journey flight timesheet claim salary 记录 订单 流水 明细 日志 预约 考勤 交易 发票 工资"
)
PEOPLE = _set(
    "employee staff person user member worker personnel crew agent contact 员工 职员 人员 用户 成员"
)
PARTIES = PEOPLE | _set("operator company firm supplier vendor customer client partner owner team department")
ROLE = _set(
    "holder operator contact referrer introducer male female"
)  # those that the dictionary does not take for people first
SUPERIOR = _set(
    "manager mgr supervisor boss mentor lead leader head reportsto 上级 主管 经理 领导 导师 负责人"
)
ACTOR = _set("owner assignee assignedto author approver reporter createdby updatedby approvedby 创建人")
STAFF = _set("employee staff personnel worker agent rep salesperson 员工 职员")
STAFF_ROLE = _set(
    "rep representative salesrep salesperson salesman seller agent clerk cashier technician engineer handler officer "
    "adviser advisor consultant recruiter 业务员 销售员 经办人 经手人 收银员"
)
PARENT = _set("parent predecessor successor previous next 上级 父级 父")

FILE_NOISE = _set(
    "tbl table data dataset export extract dump list final copy sheet dim fact master raw clean cleaned filtered "
    "sample untitled book workbook file output latest backup new old all part 副本"
)
SCENARIO = _set(
    "budget actual actuals forecast plan target targets income revenue expense expenses cost costs summary total "
    "totals all ar ap receivables payables purchases einnahmen ausgaben 预算 实际 计划 目标 收入 支出 汇总 合计"
)
"""Sheets so named hold different things, however alike their columns are."""
LINED = _set("order invoice bill receipt purchase sale shipment quote transaction basket 订单 发票 单据")
DOCUMENT_INITIALS = _set("po so inv ord doc document")
FILE_NOISE_ENDINGS = ("信息表", "一览表", "花名册", "列表", "清单", "名单", "信息", "数据", "表")
IRREGULAR = {"people": "person", "children": "child", "men": "man", "women": "woman", "shelves": "shelf"}
IRREGULAR |= {"analyses": "analysis", "diagnoses": "diagnosis", "quizzes": "quiz", "heroes": "hero"}
UNCHANGED = _set("series species news goods premises gas alias canvas lens")
PLAIN_PLURAL = _set("movies cookies calories ties pies caches niches menus skus")

# How figures add up.
AMOUNT = _set(
    "amount total sum sales revenue cost costs price budget spend spent profit fee fees salary pay wage value income "
    "tax balance payment charge charges gross net shipping freight discount deposit bonus paid subtotal debit credit "
    "金额 额 费 费用 成本 预算 利润 工资 收入 支出 价 价格 税"
)
QUANTITY = _set("quantity units count pieces volume weight stock hours 数量 件数 销量 重量")
RATE = _set(
    "rate ratio percent percentage share margin discount growth probability proportion ctr roi roas roe apr "
    "cpc cpm aov "
    "率 幅 占比 比例 比 折扣 百分比"
)
LEVEL = _set(
    "average mean median per index score rating rank ranking grade level age temperature temp latitude longitude lat "
    "lon lng satisfaction speed density hourly csat nps humidity pressure "
    "得分 湿度 汇率 开盘价 收盘价 最高价 最低价 均价 均值 单价 指数 评分 排名 名次 等级 年龄 温度 经度 纬度"
)
TRAIT = _set(
    "stars mark elo gpa percentile position pos seed standing severity likelihood priority tier tenure turnout "
    "utilization utilisation height width depth diameter altitude elevation bmi bp bpm abv kph mph mpg rpm odometer "
    "rrp msrp each 星级 成绩 绩点 总分 满分 满意度 系数 倍数 身高 气温 视力 血压 收缩压 舒张压 血糖 周岁 "
    "工龄 年限 时薪 日薪 售价 进价 定价 标价 电价 吨价 工价 指导价 成本价 出厂价 门市价 挂牌价 开盘 收盘"
)
"""A header that ends in one of these is a level too; elsewhere in a header they say little."""
PRICE = _set("price 价 价格")
OF_ONE = _set("list retail trade wholesale menu tag base cover shelf sticker open close opening closing")
"""Such a price is that of one item, whether or not the table counts them."""
BALANCE = _set(
    "balance stock inventory hand headcount outstanding backlog subscribers followers population mrr cumulative "
    "ytd assets 总资产 余额 库存 库存量 结余 存量 在职人数 人口"
)
CURRENCY = _set("currency cur curr ccy 币种 货币 币别")
UNIT = _set("unit uom 单位")
METRIC = _set("metric kpi measure indicator scenario 指标 指标名称")
KINDS_OF_FIGURE = _set(
    "budget actual actuals forecast plan target variance debit credit dr cr s h 预算 实际 计划 借 贷"
)
"""Figures of these kinds are not added to one another."""
FIGURE = AMOUNT | QUANTITY | RATE | LEVEL | BALANCE
HEADER = FIGURE | ID | NAME | DATE | ATTRIBUTE | PROSE | PARTIES

_SYMBOLS = {
    "USD": "$ us$ dollar dollars 美元",
    "EUR": "€ euro euros 欧元",
    "GBP": "£ 英镑",
    "CNY": "¥ 元 rmb 人民币",
    "JPY": "円 日元",
    "INR": "₹ rs",
    "KRW": "₩",
    "RUB": "₽",
    "HKD": "hk$ 港币 港元",
    "AUD": "a$ au$",
    "CAD": "c$ ca$",
    "NZD": "nz$",
    "SGD": "s$",
    "TWD": "nt$",
    "BRL": "r$",
    "PLN": "zł",
    "CZK": "kč",
    "TRY": "₺",
    "kr": "",
}
_SYMBOLS |= dict.fromkeys("CHF SEK NOK DKK MXN ZAR AED SAR THB MYR IDR PHP VND HUF ILS NGN KES".split(), "")
CURRENCIES = {sign: code for code, signs in _SYMBOLS.items() for sign in (code.lower(), *signs.split())}
"""By each way of writing it. A bare $ or ¥ is taken for the commonest of its kind."""
CURRENCY_NAMES = frozenset(CURRENCIES) | _set(
    "yen pound sterling franc yuan rupee peso krona krone won real rand"
)
PAY_PERIODS = _set(
    "hour hourly day daily week weekly month monthly year yearly annual annually annum "
    "时薪 日薪 月薪 年薪 小时 天 月 年"
)
UNITS = frozenset(CURRENCIES) | _set(
    "% kg g mg lb lbs oz t km m cm mm mi miles ft l ml h hrs hours min mins minutes seconds sec secs ms "
    "days years kwh kw mb gb °c m2 km2 pcs units 公斤 千克 克 吨 公里 米 厘米 岁 天 小时 分钟 个 件 人 次"
)
POWERS = {
    "cents": -2,
    "pence": -2,
    "k": 3,
    "thousand": 3,
    "thousands": 3,
    "千": 3,
    "万": 4,
    "萬": 4,
    "亿": 8,
    "億": 8,
    "百万": 6,
}
POWERS |= dict.fromkeys(("m", "mm", "mn", "million", "millions"), 6)
POWERS |= dict.fromkeys(("b", "bn", "billion", "billions"), 9)

# By exact spelling: Na is sodium, and Nan and Null are names.
MISSING = _set(
    r"NA N/A n/a N/a n.a. N.A. NULL null (null) \N NaN nan NaT <NA> - -- --- – — —— / #N/A #DIV/0! 0000-00-00"
)
NO_FIGURE = _set("none na n/a nil null . .. ... inf -inf infinity 无")
"""These say "no value" among numbers and dates, but may be values among words."""
NOT_KNOWN = _set("unknown tbd tbc tba pending missing ? 未知 待定 暂无 暂无数据 不详")
"""These stand for a value, so a total without them is too low."""
NO_VALUE = NO_FIGURE | NOT_KNOWN
