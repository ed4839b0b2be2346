"""Data that stays in a SPARQL server.

A workspace keeps an index of it: the schema, the names, and a sample of the facts. The search runs on that
index, filled in from the server where it has gaps. Every answer is then worked out from the server's facts.
"""
