"""From words to values, names and schema items."""
