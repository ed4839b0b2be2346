"""Spreadsheets, delimited text and database files as typed tables in DuckDB, with a model of what they mean."""
