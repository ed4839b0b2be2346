"""The stored graph: reading RDF, its schema and names, and running queries."""
