"""Time a million-row CSV, joined to a small one, from the files to a workspace."""

import datetime
import json
import random
import resource
import tempfile
import time
from pathlib import Path

from everask import Workspace

SIZE = 1_000_000
CUSTOMERS = 5_000

with tempfile.TemporaryDirectory() as folder:
    orders, customers, draw = Path(folder, "orders.csv"), Path(folder, "customers.csv"), random.Random(0)
    customers.write_text("id,name\n" + "".join(f"{i},Customer {i}\n" for i in range(CUSTOMERS)))
    with orders.open("w") as file:
        file.write("order_no,placed,customer_id,status,items,amount,weight (kg),tags,town,note\n")
        for i in range(SIZE):
            placed = datetime.datetime(2020, 1, 1) + datetime.timedelta(minutes=2 * i)
            file.write(
                f"A-{i},{placed:%d/%m/%Y %H:%M},{draw.randrange(CUSTOMERS)},{draw.choice(['Open', 'Closed'])},"
                f'{draw.randrange(50)},"${draw.random() * 9000:,.2f}",{draw.random() * 90:.1f},'
                f"{';'.join(draw.sample(['gift', 'bulk', 'rush', 'cold'], 2))},Town {i % 900},Leave at door {i}\n"
            )
    start = time.perf_counter()
    with Workspace.create(Path(folder, "workspace"), [orders, customers]) as workspace:
        figures = {
            "seconds": round(time.perf_counter() - start),
            "triples": workspace.answerer.graph.store.triples,
        }
    print(
        json.dumps(
            figures | {"peak_gb": round(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20, 1)}
        )
    )
