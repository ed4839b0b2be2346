"""A small invented business, for the tests of relational replies."""

from everask.query.relational import Aggregate, Call, Constant, Field, Row

FILES = {
    "customers.csv": """customer_id,name,region,tags,is_member
C1,Ada,North,"retail; online",true
C2,Bo,South,retail,false
C3,=Cy,North,"trade; online",true
C4,Di,East,,false
C5,Ed,,trade,true
""",
    "orders.csv": """order_id,customer_id,order date,channel,sales,discount
O1,C1,2020-01-15,web,"$1,200.50",10%
O2,C1,2020-03-02,shop,$20.25,0%
O3,C2,2020-03-31,web,$500.00,25%
O4,C3,2021-01-04,web,$7.00,5%
O5,C5,2021-03-07,,$100.00,0%
O6,C2,2021-04-09,shop,,0%
""",
    "employees.csv": """employee_id,name,manager_id,salary
E1,Eve,,90000
E2,Fay,E1,60000
E3,Gus,E1,60000
E4,Hal,E2,70000
""",
}
ORDER, CUSTOMER = Row("orders"), Row("customers")
SALES, DATE, CHANNEL = (Field("orders", name) for name in ("sales", "order date", "channel"))
REGION = Field("customers", "region")
TOTAL = Aggregate("sum", (SALES,))


def call(function, *arguments):
    return Call(function, tuple(Constant(a) if isinstance(a, str | int | float) else a for a in arguments))
