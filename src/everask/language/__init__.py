"""Words, numbers and question structure. A language is one folder of data."""
