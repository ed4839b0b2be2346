"""A graph whose index holds a sample of its large tables. The search reads that; DuckDB gives the answers."""
