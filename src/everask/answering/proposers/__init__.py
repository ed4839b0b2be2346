"""Each proposer gives queries for a question."""
