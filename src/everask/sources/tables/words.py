"""What words in headers and file names suggest, in English and Chinese. Model-written."""


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


ID = _set("id ids key code no num nr number ref uuid guid pk fk # 编号 编码 代码 代号 序号 单号 号码 号")
ID_BY_ITSELF = _set("sku isbn ean upc vin ssn 工号 学号")
NAME = _set("name 姓名 名称 名字 名")
FULL_NAME = _set("name fullname displayname 姓名 名称 名字 全名 全称")
TITLE = _set("title subject headline label 标题 题目 主题 书名 片名 品名")
GIVEN = _set("firstname givenname forename fname first 名")
FAMILY = _set("lastname familyname surname lname last 姓")
OTHER_NAME = _set("nickname alias aka shortname abbreviation abbr acronym 别名 简称 昵称 英文名 英文名称")

ABBREVIATIONS = {"nm": "name", "dt": "date", "cd": "code", "amt": "amount", "cnt": "count", "qty": "quantity"}
ABBREVIATIONS |= {"yr": "year", "yrs": "years", "fst": "first", "lst": "last", "ttl": "title", "typ": "type"}
ABBREVIATIONS |= {"addr": "address", "ht": "height", "wt": "weight", "pct": "percent", "ctry": "country"}

# Digits that are no quantity.
CODE = _set(
    "phone telephone tel mobile fax zip zipcode postcode postal isbn ean upc sku ssn iban barcode version "
    "电话 手机 手机号 邮编 身份证 身份证号 传真"
)
DATE = _set("date dob birthday birthdate born hired joined created updated 日期 生日")
PROSE = _set(
    "address street location place description comment comments note notes remark remarks summary text body "
    "message details reason 地址 住址 地点 描述 说明 备注 简介 内容 原因"
)
ATTRIBUTE = _set(
    "type kind category class status state result gender sex colour color email url role "
    "类型 类别 种类 状态 结果 性别 邮箱"
)

# Rows that record something happening have no name of their own.
EVENT = _set(
    "order trip appointment visit payment transaction invoice booking reservation shipment delivery sale "
    "purchase log entry record reading measurement line enrolment enrollment attendance loan rental expense "
    "call journey flight timesheet claim salary 记录 订单 流水 明细 日志 预约 考勤 交易 发票 工资"
)
PEOPLE = _set("employee staff person user member worker personnel agent contact 员工 职员 人员 用户 成员")
PARTIES = PEOPLE | _set("operator company firm supplier vendor customer client partner owner team department")
ROLE = _set("holder operator contact")  # those that the dictionary does not take for people first
SUPERIOR = _set(
    "manager mgr supervisor boss mentor lead leader head reportsto 上级 主管 经理 领导 导师 负责人"
)
ACTOR = _set("owner assignee assignedto author approver reporter createdby updatedby approvedby 创建人")
PARENT = _set("parent predecessor successor previous next 上级 父级 父")

FILE_NOISE = _set("tbl table data export list final copy sheet dim master")
FILE_NOISE_ENDINGS = ("信息表", "一览表", "花名册", "列表", "清单", "名单", "信息", "数据", "表")
IRREGULAR = {"people": "person", "children": "child", "men": "man", "women": "woman", "shelves": "shelf"}
IRREGULAR |= {"analyses": "analysis", "diagnoses": "diagnosis", "quizzes": "quiz", "heroes": "hero"}
UNCHANGED = _set("series species news goods premises gas alias canvas lens")
PLAIN_PLURAL = _set("movies cookies calories ties pies caches niches menus skus")

CURRENCIES = _set("$ € £ ¥ ₹ ₩ ₽ us$ hk$ a$ c$ r$ usd eur gbp cny rmb jpy chf cad aud inr sek kr 元 美元")
UNITS = CURRENCIES | _set(
    "% kg g mg lb lbs oz t km m cm mm mi miles ft l ml h hrs hours min mins days years kwh kw mb gb °c m2 km2 "
    "pcs units 公斤 千克 克 吨 公里 米 厘米 岁 天 小时 分钟 个 件 人 次"
)
