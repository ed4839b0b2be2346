"""Spreadsheets, delimited text and SQLite databases as RDF: rows become things, and columns properties."""

from everask.sources.tables.load import Tables, load_tables
from everask.sources.tables.readers import SUFFIXES

__all__ = ["SUFFIXES", "Tables", "load_tables"]
