"""Proposing the queries that a question may mean."""
