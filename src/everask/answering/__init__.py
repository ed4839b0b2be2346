"""From a question to a reply: linking, search, ranking and confidence."""
