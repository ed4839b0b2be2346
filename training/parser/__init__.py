"""Training the parser. See "Training the parser" in docs/architecture.md."""
