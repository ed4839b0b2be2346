"""The algebra over the tables of a snapshot, as SQL for DuckDB."""
