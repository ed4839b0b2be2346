"""Facts as tables, so that a `Select` runs on RDF and on accepted facts by the same SQL."""
