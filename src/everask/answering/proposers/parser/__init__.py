"""The learned parser, from a question to relational queries. See docs/architecture.md."""
