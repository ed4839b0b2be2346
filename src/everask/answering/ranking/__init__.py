"""Choosing among the answers of all proposers, and saying how sure that choice is."""
